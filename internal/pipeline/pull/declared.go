package pull

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// Rename says that a column has a new name. Table is a stream's name, or the end of one after a dot.
type Rename struct{ Table, Old, New string }

var renameSyntax = regexp.MustCompile(`^([^=]+)\.([^.=]+)=(.+)$`)

// ParseRename reads TABLE.OLD=NEW.
func ParseRename(s string) (Rename, error) {
	parts := renameSyntax.FindStringSubmatch(s)
	if parts == nil || parts[2] == parts[3] {
		return Rename{}, errors.New("write TABLE.OLD=NEW")
	}
	return Rename{parts[1], parts[2], parts[3]}, nil
}

func (r Rename) fail(format string, args ...any) error {
	return NameError{fmt.Errorf("--rename %s.%s=%s: %s", r.Table, r.Old, r.New, fmt.Sprintf(format, args...))}
}

// renamesByStream finds the one stream that each rename is for.
func (f Folder) renamesByStream(items []Item) (map[string][]Rename, error) {
	renames := map[string][]Rename{}
	for _, r := range f.Renames {
		var streams []string
		for _, item := range items {
			if stream := f.streamOf(item); strings.HasSuffix("."+stream, "."+TopicName(r.Table)) {
				streams = append(streams, stream)
			}
		}
		if len(streams) != 1 {
			return nil, r.fail("the name matches %s; give that of the file, without .json", text.Count(len(streams), "stream"))
		}
		renames[streams[0]] = append(renames[streams[0]], r)
	}
	return renames, nil
}

// pullRenamed pulls an item as if its file had the new names already, so that each field keeps what people have added.
func pullRenamed(item Item, earlier *schema.Schema, cdc *schema.CDC, renames []Rename) (_ Result, err error) {
	for _, r := range renames {
		if earlier, err = r.declareIn(earlier); err != nil {
			return Result{}, err
		}
	}
	result, err := item.Pull(earlier, cdc)
	if err != nil {
		return Result{}, SchemaError{err}
	}
	for _, r := range renames {
		if _, has := result.Schema.Field(r.New); !has {
			return Result{}, r.fail("the source has no column %s", text.Quote(r.New))
		}
	}
	return result, nil
}

// declareIn returns a file's schema with the field under its new name, and the old one among its former names.
func (r Rename) declareIn(earlier *schema.Schema) (*schema.Schema, error) {
	if earlier == nil {
		return nil, r.fail("the stream has no file yet")
	}
	indexOf := func(name string) int {
		return slices.IndexFunc(earlier.Fields, func(f schema.Field) bool { return f.Name == name })
	}
	former := fieldmeta.NamesOf(earlier.Fields).Former
	old, taken := indexOf(r.Old), indexOf(r.New)
	switch {
	case old < 0 && slices.Contains(former[taken], r.Old): // the command is being repeated
		return earlier, nil
	case old < 0:
		return nil, r.fail("the file has no field %s; if a pull has taken it out, restore the file first", text.Quote(r.Old))
	case taken >= 0:
		return nil, r.fail("the file has a field %s already", text.Quote(r.New))
	}
	renamed := earlier.Clone()
	names := append(slices.DeleteFunc(former[old], func(name string) bool { return name == r.New }), r.Old)
	list, err := json.Marshal(names)
	if err != nil {
		return nil, r.fail("%v", err)
	}
	field := &renamed.Fields[old]
	field.Name = r.New
	if field.Metadata, err = fieldmeta.With(field.Metadata, fieldmeta.RenamedFrom, list); err != nil {
		return nil, r.fail("%v", err)
	}
	r.followIn(renamed)
	return renamed, nil
}

// followIn gives the key and CDC the new name, which the gate then judges.
func (r Rename) followIn(s *schema.Schema) {
	follow := func(name *string) {
		if *name == r.Old {
			*name = r.New
		}
	}
	for i := range s.KeyFieldNames {
		follow(&s.KeyFieldNames[i])
	}
	if s.CDC != nil {
		follow(&s.CDC.DeletionFieldName)
		follow(&s.CDC.OrderingFieldName)
	}
}

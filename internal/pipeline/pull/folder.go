package pull

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// Folder is where a pull writes, with a file STREAM.json for each item.
type Folder struct {
	Dir string
	// Prefix starts each stream's name. A dot follows it, unless it ends in a separator of its own.
	Prefix string
	// CDC, unless nil, is for each item with a key whose file has none.
	CDC *schema.CDC
	// Strict holds a file back if writing it would end a finding about the source.
	Strict bool
	// Renames are the columns that people say have been renamed.
	Renames []Rename
	// Accepts reports whether people have accepted a finding about a stream, which may be empty.
	Accepts func(stream string, f Finding) bool
	// ReadSchema reads a file. If there is none, its error is [fs.ErrNotExist].
	ReadSchema func(path string) (*schema.Schema, error)
	// CheckStreamName fails for a name that the registry would refuse.
	CheckStreamName func(name string) error
}

// NameError says that an item cannot have the file that its name calls for.
type NameError struct{ error }

// SchemaError says that an item makes no valid schema.
type SchemaError struct{ error }

// Status says what a pull does with a file.
type Status string

// The statuses of a file that has an item.
const (
	Created   Status = "created"
	Changed   Status = "changed"
	Unchanged Status = "unchanged"
	HeldBack  Status = "held back"
)

// File is one item's file, as the pull will leave it.
type File struct {
	Result
	Path   string
	Status Status
}

var endsInWord = regexp.MustCompile(`[A-Za-z0-9]$`)

// Separated returns a prefix as it starts a stream's name.
func Separated(prefix string) string { return endsInWord.ReplaceAllString(prefix, "$0.") }

// Plan works out each item's file, and writes none. So an error leaves the folder as it was.
func (f Folder) Plan(source Source, items []Item) (files []File, err error) {
	noun := source.Noun()
	itemOf := map[string]Item{}
	renames, err := f.renamesByStream(items)
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		stream := f.streamOf(item)
		if err := f.CheckStreamName(stream); err != nil {
			return nil, NameError{fmt.Errorf("the %s %s: its %w", noun, item, err)}
		}
		if other := itemOf[stream]; other != nil {
			return nil, NameError{fmt.Errorf("the %ss %s and %s would both be the stream %s; leave one out with --exclude", noun, other, item, stream)}
		}
		itemOf[stream] = item
		stem := filepath.Join(f.Dir, stream)
		for _, yaml := range []string{stem + ".yaml", stem + ".yml"} {
			if _, err := os.Stat(yaml); err == nil {
				return nil, NameError{fmt.Errorf("%s describes the %s %s, and pull writes JSON; convert it, or leave the %[2]s out", yaml, noun, item)}
			}
		}
		file, err := f.planFile(item, stem+".json", renames[stream])
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (f Folder) streamOf(item Item) string { return Separated(f.Prefix) + TopicName(item.String()) }

// Unaccepted returns the findings about a stream that people have not accepted.
func (f Folder) Unaccepted(stream string, findings []Finding) []Finding {
	return slices.DeleteFunc(findings, func(finding Finding) bool { return !finding.NeedsAdmins && f.Accepts(stream, finding) })
}

func (f Folder) planFile(item Item, path string, renames []Rename) (File, error) {
	earlier, err := f.ReadSchema(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return File{}, err
	}
	result, err := pullRenamed(item, earlier, f.CDC, renames)
	if err != nil {
		return File{}, err
	}
	result.Findings = f.Unaccepted(f.streamOf(item), result.Findings)
	switch {
	case f.Strict && slices.ContainsFunc(result.Findings, func(f Finding) bool { return f.IsAboutChange }):
		return File{result, path, HeldBack}, nil
	case earlier == nil:
		return File{result, path, Created}, nil
	case result.Schema.Equal(earlier):
		return File{result, path, Unchanged}, nil
	}
	return File{result, path, Changed}, nil
}

// Stream returns the name of the file's stream.
func (f File) Stream() string { return streamOf(f.Path) }

// Write writes the file's schema.
func (f File) Write() error {
	exported, _, _ := convert.Export(f.Schema, document.Foundry) // which fails only for an unknown format
	return Replace(f.Path, append(document.Indent(exported), '\n'))
}

// Replace writes a file by renaming, so that a crash cannot lose what people have added to it.
func Replace(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temporary := filepath.Join(filepath.Dir(path), fmt.Sprintf(".pull-%d", os.Getpid()))
	defer os.Remove(temporary) // which is gone if all went well
	if err := os.WriteFile(temporary, content, 0o666); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// Orphans returns the streams that the pull would have written, had their items been there. They are those
// of the folder's paths, and those that have consumers, which readers names. So deleting a file hides nothing.
func (f Folder) Orphans(source Source, pulled []File, paths []string, readers map[string]string) (orphans []File) {
	pathOf := map[string]string{}
	for stream := range readers {
		pathOf[stream] = filepath.Join(f.Dir, stream+".json")
	}
	for _, path := range paths {
		pathOf[streamOf(path)] = path
	}
	for _, file := range pulled {
		delete(pathOf, streamOf(file.Path))
	}
	for _, stream := range slices.Sorted(maps.Keys(pathOf)) {
		name, hasPrefix := strings.CutPrefix(stream, Separated(f.Prefix))
		if gone, selected := source.Gone(name); selected && hasPrefix {
			if readers[stream] != "" {
				gone.Detail, gone.NeedsAdmins = "read by "+readers[stream], true
			}
			if findings := f.Unaccepted(stream, []Finding{gone}); len(findings) > 0 {
				orphans = append(orphans, File{Result{Findings: findings}, pathOf[stream], Status("has no " + source.Noun())})
			}
		}
	}
	return orphans
}

func streamOf(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

package settings

import (
	"bytes"
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/text/document"
)

// Finding names what an entry accepts. A finding about the connector has no stream.
type Finding struct {
	Stream string `yaml:"stream,omitempty"`
	Rule   string `yaml:"rule"`
	Path   string `yaml:"path,omitempty"`
}

// Entry accepts one finding.
type Entry struct {
	Finding `yaml:",inline"`
	Reason  string `yaml:"reason"`
	// Line is where the file has it.
	Line int32 `yaml:"-"`
}

func (f *File) readEntries(list *document.Node) error {
	if list.Kind != document.Array && list.Kind != document.Null {
		return errAt(list, "expected a list, not %s; start each entry with a dash", list.Kind)
	}
	for _, item := range list.Children {
		entry, err := readEntry(&item)
		if err != nil {
			return err
		}
		f.Accept = append(f.Accept, entry)
	}
	return nil
}

func readEntry(item *document.Node) (Entry, error) {
	if err := checkObject(item, "stream", "rule", "path", "reason"); err != nil {
		return Entry{}, err
	}
	values := map[string]string{}
	for _, member := range item.Children {
		value, isText := member.AsString()
		if !isText && member.Kind != document.Null {
			return Entry{}, errAt(&member, "%s is text, not %s", member.Name, member.Kind)
		}
		values[member.Name] = value
	}
	e := Entry{Finding{values["stream"], values["rule"], values["path"]}, strings.TrimSpace(values["reason"]), item.At.Line}
	switch {
	case e.Rule == "":
		return e, errAt(item, "the entry needs a rule")
	case e.Reason == "":
		return e, errAt(item, "the entry needs a reason: say why this does no harm")
	case compat.NeedsAdmin(e.Rule):
		return e, errAt(item, "no entry lets %s through; ask the admins with: apply --propose", e.Rule)
	}
	return e, nil
}

// ToPaste returns the lines of entries for some findings. Their reasons are blank, and so must be filled in.
func ToPaste(findings []Finding) []string {
	var entries []Entry
	for _, finding := range findings {
		entries = append(entries, Entry{Finding: finding})
	}
	content, _ := encode(entries) // which has only text
	return strings.Split(strings.TrimSpace(string(content)), "\n")
}

// With returns the file's content with more entries. Its comments stay.
func (f *File) With(entries []Entry) ([]byte, error) {
	source, _ := document.Text(f.content) // which has been read
	if isBlank(source) {
		content, err := encode(map[string][]Entry{"accept": entries})
		return append([]byte(strings.TrimPrefix(strings.TrimSpace(source)+"\n", "\n")), content...), err
	}
	var file, added yaml.Node
	if err := errors.Join(yaml.Unmarshal([]byte(source), &file), added.Encode(entries)); err != nil {
		return nil, err
	}
	list := acceptList(file.Content[0])
	list.Content = append(list.Content, added.Content...)
	return encode(&file)
}

// acceptList returns the list of entries, which it starts if it is missing or left empty.
func acceptList(root *yaml.Node) *yaml.Node {
	root.Kind, root.Tag, root.Value = yaml.MappingNode, "", ""
	var list *yaml.Node
	for i := 0; i < len(root.Content); i += 2 {
		if root.Content[i].Value == "accept" {
			list = root.Content[i+1]
		}
	}
	if list == nil {
		list = new(yaml.Node)
		root.Content = append(root.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "accept"}, list)
	}
	list.Kind, list.Tag, list.Value, list.Style = yaml.SequenceNode, "", "", 0
	return list
}

func encode[T []Entry | map[string][]Entry | *yaml.Node](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(value), encoder.Close())
	return out.Bytes(), err
}

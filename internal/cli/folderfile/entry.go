package folderfile

import (
	"bytes"
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/settings"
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

func readEntry(reader *settings.File, item *document.Node) Entry {
	reader.Object(item, "stream", "rule", "path", "reason")
	e := Entry{Line: item.At.Line}
	e.Stream = reader.Optional(item, "stream", "")
	e.Rule = reader.Text(reader.Required(item, "rule"))
	e.Path = reader.Optional(item, "path", "")
	if compat.NeedsAdmin(e.Rule) {
		reader.Fail(item, "no entry lets %s through; ask the admins with: apply --propose", e.Rule)
	}
	reason, _ := item.Member("reason").AsString()
	if e.Reason = strings.TrimSpace(reason); e.Reason == "" {
		reader.Fail(item, "the entry needs a reason: say why this does no harm")
	}
	return e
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
	if list.Kind == yaml.MappingNode { // one entry needs no list around it
		*list = yaml.Node{Content: []*yaml.Node{new(*list)}}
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

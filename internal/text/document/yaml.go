package document

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/streamschema/registry/internal/text"
)

func parseYAML(source string) (*Node, *Error) {
	var content *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(source)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, yamlError(source, err)
		}
		// A stray "---" makes a document with nothing in it.
		if len(doc.Content) == 0 || doc.Content[0].Kind == yaml.ScalarNode && doc.Content[0].Value == "" {
			continue
		}
		if content != nil {
			return nil, &Error{At: placeOf(&doc), Message: "a second YAML document starts here", Hint: "keep one schema in a file"}
		}
		content = doc.Content[0]
	}
	if content == nil {
		return nil, errEmpty()
	}
	root, err := new(yamlReader).value(content, 1)
	if err != nil {
		return nil, err
	}
	return &root, nil
}

func yamlError(source string, err error) *Error {
	e := &Error{Message: err.Error(), Hint: "check the indentation, and quote text that holds a colon or a bracket"}
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		e.Message = load.Message
		e.At = Position{int32(load.Mark.Line), int32(max(load.Mark.Column, 1))}
	}
	e.Message = "not YAML: " + text.Printable(text.Shorten(e.Message, 200))
	if strings.ContainsRune(source, 0) {
		e.Hint = "check that the file is text, and save it as UTF-8"
	}
	number := int32(0)
	for line := range strings.Lines(source) {
		number++
		if number == e.At.Line && strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
			e.Message, e.Hint = "YAML does not allow tabs in indentation", "indent with spaces"
		}
	}
	return e
}

func placeOf(n *yaml.Node) Position { return Position{int32(n.Line), int32(n.Column)} }

// yamlReader expands aliases, and charges for every expansion as if it had been written out.
type yamlReader struct {
	budget
	bytes int
}

func (r *yamlReader) value(y *yaml.Node, depth int) (Node, *Error) {
	n := Node{At: placeOf(y)}
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	if err := r.spend(n.At, depth); err != nil {
		return n, err
	}
	r.bytes += len(y.Value)
	if r.bytes > MaxBytes {
		return n, &Error{
			At: n.At, OverLimit: true, Hint: "repeat less",
			Message: fmt.Sprintf("aliases expand the text past %d MiB", MaxBytes>>20),
		}
	}
	if y.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"}, y.ShortTag()) {
		return n, &Error{At: n.At, Message: "the YAML tag " + text.Quote(y.Tag) + " has no JSON counterpart", Hint: "remove the tag"}
	}
	var err *Error
	switch y.Kind {
	case yaml.MappingNode:
		n.Kind = Object
		n.Children, err = r.members(y, depth)
	case yaml.SequenceNode:
		n.Kind, n.Children = Array, make([]Node, len(y.Content))
		for i := 0; i < len(y.Content) && err == nil; i++ {
			n.Children[i], err = r.value(y.Content[i], depth+1)
		}
	default:
		n.Kind, n.Text = String, y.Value
		n.bare = y.Style == 0
		if n.bare || y.ShortTag() != "!!str" {
			n.Kind = guessKind(y.Value)
		}
	}
	return n, err
}

// guessKind types an unquoted scalar. Only what JSON would call a number is one, so that no,
// on, 007, 0x1F and 2026-01-31 all stay the text that was written.
func guessKind(scalar string) Kind {
	switch scalar {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool
	}
	if IsNumber(scalar) {
		return Number
	}
	return String
}

func (r *yamlReader) members(y *yaml.Node, depth int) ([]Node, *Error) {
	var members, merged []Node
	seen := make(map[string]bool, len(y.Content)/2)
	for pair := range slices.Chunk(y.Content, 2) {
		key, err := r.value(pair[0], depth+1)
		if err != nil {
			return nil, err
		}
		if key.Kind == Array || key.Kind == Object {
			return nil, &Error{At: key.At, Message: "a member's name is " + key.Kind.String(), Hint: "quote it, if it is text"}
		}
		r.values-- // names count towards the bytes only, as in JSON
		member, err := r.value(pair[1], depth+1)
		if err != nil {
			return nil, err
		}
		member.Name, member.At = key.Text, key.At
		switch {
		case key.bare && key.Text == "<<":
			more, err := toMerge(member)
			if err != nil {
				return nil, err
			}
			merged = append(merged, more...)
		case seen[member.Name]:
			return nil, errDuplicate(member.At, member.Name)
		default:
			seen[member.Name] = true
			members = append(members, member)
		}
	}
	for _, member := range merged {
		if !seen[member.Name] {
			seen[member.Name] = true
			members = append(members, member)
		}
	}
	return members, nil
}

// toMerge returns the members that the value of a merge key (<<) offers, in order of precedence.
func toMerge(value Node) ([]Node, *Error) {
	sources := []Node{value}
	if value.Kind == Array {
		sources = value.Children
	}
	var members []Node
	for _, source := range sources {
		if source.Kind != Object {
			return nil, &Error{At: source.At, Message: "<< merges objects, not " + source.Kind.String(), Hint: `write "<<" if it is a name`}
		}
		members = append(members, source.Children...)
	}
	return members, nil
}

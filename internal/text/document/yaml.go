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
	if err := checkYAMLSize(source); err != nil {
		return nil, err
	}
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
	if space := lookAlikeSpace(source); space != nil && space.At.Line <= e.At.Line {
		return space
	}
	return e
}

func placeOf(n *yaml.Node) Position { return Position{int32(n.Line), int32(n.Column)} }

// yamlReader expands aliases, and charges for every expansion as if it had been written out.
type yamlReader struct {
	budget
	bytes int
	// reserved counts the children of the lists and objects entered so far, whether read yet or not.
	reserved int
}

// enter charges for a value and checks its tag. If the value is an alias, it returns what that stands for.
func (r *yamlReader) enter(y *yaml.Node, depth int) (*yaml.Node, *Error) {
	at := placeOf(y)
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	if err := r.spend(at, depth); err != nil {
		return nil, err
	}
	if y.Kind == yaml.MappingNode {
		r.reserved += len(y.Content) / 2
	} else {
		r.reserved += len(y.Content)
	}
	if r.reserved > maxValues {
		return nil, errTooManyValues(at)
	}
	r.bytes += len(y.Value)
	if r.bytes > MaxBytes {
		return nil, &Error{
			At: at, OverLimit: true, Hint: "repeat less",
			Message: fmt.Sprintf("aliases expand the text past %d MiB", MaxBytes>>20),
		}
	}
	if y.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"}, y.ShortTag()) {
		return nil, &Error{At: at, Message: "the YAML tag " + text.Quote(y.Tag) + " has no JSON counterpart", Hint: "remove the tag"}
	}
	return y, nil
}

func (r *yamlReader) value(y *yaml.Node, depth int) (Node, *Error) {
	n := Node{At: placeOf(y)}
	y, err := r.enter(y, depth)
	if err != nil {
		return n, err
	}
	n.Kind = kindOf(y)
	switch y.Kind {
	case yaml.MappingNode:
		size := len(y.Content) / 2
		object := yamlObject{members: make([]Node, 0, size), lastIn: make(map[string]int, size)}
		err = r.addMembers(&object, y, depth)
		n.Children = object.members
	case yaml.SequenceNode:
		n.Children = make([]Node, len(y.Content))
		for i := 0; i < len(y.Content) && err == nil; i++ {
			n.Children[i], err = r.value(y.Content[i], depth+1)
		}
	default:
		n.Text = y.Value
		n.bare = y.Style == 0
	}
	return n, err
}

// kindOf returns the kind of a value that is not an alias.
func kindOf(y *yaml.Node) Kind {
	switch {
	case y.Kind == yaml.MappingNode:
		return Object
	case y.Kind == yaml.SequenceNode:
		return Array
	case y.Style == 0 || y.ShortTag() != "!!str":
		return guessKind(y.Value)
	}
	return String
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

// A yamlObject gathers the members of a mapping and of all that it merges, so that each is stored once
// however deep the merges nest.
type yamlObject struct {
	members []Node
	// mappings counts the mappings added so far. lastIn holds, for each name, the last one that had it.
	mappings int
	lastIn   map[string]int
}

// addMembers adds a mapping's own members and then those that it merges. The first with a name wins.
func (r *yamlReader) addMembers(object *yamlObject, y *yaml.Node, depth int) *Error {
	object.mappings++
	var merges [][]*yaml.Node
	for pair := range slices.Chunk(y.Content, 2) {
		key, err := r.value(pair[0], depth+1)
		if err != nil {
			return err
		}
		if key.Kind == Array || key.Kind == Object {
			return &Error{At: key.At, Message: "a member's name is " + key.Kind.String(), Hint: "quote it, if it is text"}
		}
		r.values-- // names count towards the bytes only, as in JSON
		if key.bare && key.Text == "<<" {
			merges = append(merges, pair)
			continue
		}
		member, err := r.value(pair[1], depth+1)
		if err != nil {
			return err
		}
		member.Name, member.At = key.Text, key.At
		lastIn, taken := object.lastIn[member.Name]
		if lastIn == object.mappings {
			return errDuplicate(member.At, member.Name)
		}
		object.lastIn[member.Name] = object.mappings
		if !taken {
			object.members = append(object.members, member)
		}
	}
	for _, pair := range merges {
		if err := r.merge(object, placeOf(pair[0]), pair[1], depth+1); err != nil {
			return err
		}
	}
	return nil
}

// merge adds what the value of a merge key (<<) offers: a mapping, or a list of them.
func (r *yamlReader) merge(object *yamlObject, at Position, value *yaml.Node, depth int) *Error {
	value, err := r.enter(value, depth)
	if err != nil {
		return err
	}
	if value.Kind != yaml.SequenceNode {
		return r.mergeOne(object, at, value, depth)
	}
	for _, item := range value.Content {
		source, err := r.enter(item, depth+1)
		if err != nil {
			return err
		}
		if err := r.mergeOne(object, placeOf(item), source, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (r *yamlReader) mergeOne(object *yamlObject, at Position, source *yaml.Node, depth int) *Error {
	if source.Kind != yaml.MappingNode {
		return &Error{At: at, Message: "<< merges objects, not " + kindOf(source).String(), Hint: `write "<<" if it is a name`}
	}
	object.members = slices.Grow(object.members, len(source.Content)/2)
	return r.addMembers(object, source, depth)
}

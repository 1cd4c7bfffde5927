// Package document reads JSON and YAML, as people save them, into one tree that keeps every
// value's place in the file and every number's digits.
package document

import (
	"fmt"
	"strings"
)

// Limits on what is read. The last two leave room for any valid schema, and stop anything else
// before it costs much.
const (
	MaxBytes  = 16 << 20
	maxDepth  = 256
	maxValues = 2_000_000
)

// Kind is the JSON type of a value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// String names the kind as a message would.
func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a string", "a list", "an object"}[k]
}

// Position is a place in a file. Both count from 1, and columns count characters.
type Position struct{ Line, Column int32 }

// Node is a value.
type Node struct {
	Kind Kind
	// bare marks an unquoted YAML scalar, whose kind is a guess that its reader may overrule.
	bare bool
	// At is where the value starts, or its name if it is an object's member.
	At   Position
	Name string
	// Text is a string's content, or another scalar as it was written.
	Text string
	// Children are a list's items or an object's members, in the file's order.
	Children []Node
}

// Member returns the member with exactly this name. It returns nil if there is none, if it is
// null, or if n is not an object.
func (n *Node) Member(name string) *Node {
	if n == nil || n.Kind != Object {
		return nil
	}
	for i := range n.Children {
		if child := &n.Children[i]; child.Name == name && child.Kind != Null {
			return child
		}
	}
	return nil
}

// Items returns a list's items. Any other value is taken for a list of one, and nil for an empty one.
func (n *Node) Items() []Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == Array:
		return n.Children
	}
	return []Node{*n}
}

// AsString returns the value for a reader that wants text. Unquoted YAML such as 404 or true is
// text to such a reader.
func (n *Node) AsString() (string, bool) {
	if n != nil && (n.Kind == String || n.bare && n.Kind != Null) {
		return n.Text, true
	}
	return "", false
}

// IsTrue reports whether the value is the boolean true.
func (n *Node) IsTrue() bool {
	return n != nil && n.Kind == Bool && strings.EqualFold(n.Text, "true")
}

// Error says why a text is not a document.
type Error struct {
	At      Position // zero when the fault has no place
	Message string
	Hint    string
	// OverLimit is set when the text was refused for its size and not for its form.
	OverLimit bool
	// MoreFollows is set when a whole JSON value was followed by more text; see [ReadSequence].
	MoreFollows bool
}

func (e *Error) Error() string {
	if e.At.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d, column %d: %s", e.At.Line, e.At.Column, e.Message)
}

// ReadJSON reads one JSON value.
func ReadJSON(data []byte) (*Node, *Error) {
	source, err := decode(data)
	if err != nil {
		return nil, err
	}
	return parseJSON(source)
}

// ReadYAML reads one YAML document.
func ReadYAML(data []byte) (*Node, *Error) {
	source, err := decode(data)
	if err != nil {
		return nil, err
	}
	// JSON is YAML in theory, but YAML parsers stumble over its tabs and surrogate pairs.
	if root, err := parseJSON(source); err == nil {
		return root, nil
	}
	return parseYAML(source)
}

// Read reads JSON if the text starts like JSON, and else YAML. It does not fall back from one to
// the other, because broken JSON would then get a YAML parser's message, or be misread as valid YAML.
func Read(data []byte) (*Node, *Error) {
	source, err := decode(data)
	if err != nil {
		return nil, err
	}
	if startsLikeJSON(source) {
		return parseJSON(source)
	}
	return parseYAML(source)
}

func startsLikeJSON(source string) bool {
	for line := range strings.Lines(source) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return strings.IndexByte("{[/`", line[0]) >= 0 || line == "null" // a dump may start with a tombstone
		}
	}
	return false
}

// budget enforces the limits while a tree is built.
type budget struct{ values int }

// spend accounts for one value at the given depth.
func (b *budget) spend(at Position, depth int) *Error {
	b.values++
	switch {
	case depth > maxDepth:
		return &Error{
			At: at, OverLimit: true, Hint: "flatten it",
			Message: fmt.Sprintf("the text nests more than %d levels deep", maxDepth),
		}
	case b.values > maxValues:
		return errTooManyValues(at)
	}
	return nil
}

func errTooManyValues(at Position) *Error {
	return &Error{
		At: at, OverLimit: true, Hint: "move bulky metadata elsewhere",
		Message: fmt.Sprintf("the text holds more than %d values", maxValues),
	}
}

package schema

import (
	"strconv"
	"strings"

	"github.com/streamschema/registry/internal/text/document"
)

// Parse reads a schema from JSON or YAML. An error is an [*InvalidError].
//
// It reads files as people save them: in UTF-8 or UTF-16, with a byte-order mark or CRLF, with
// member and type names in any letter case or in snake_case, or wrapped in a Foundry request or
// reply. An unknown member of a schema is an error, and is never skipped.
func Parse(text []byte) (*Schema, error) {
	source := Inspect(text, AnySyntax)
	if source.Schema == nil {
		return nil, &InvalidError{source.Findings}
	}
	return source.Schema, nil
}

// UnmarshalJSON implements [encoding/json.Unmarshaler], with all the checks of [Parse].
func (s *Schema) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	parsed, err := Parse(text)
	if err == nil {
		*s = *parsed
	}
	return err
}

// Syntax is the notation of a schema's text.
type Syntax uint8

// The syntaxes.
const (
	AnySyntax Syntax = iota // JSON if the text starts like JSON, and else YAML
	JSON
	YAML
)

// Source is a schema's text, read and checked.
type Source struct {
	// Schema is nil if the text is invalid.
	Schema *Schema
	// Findings holds every fault and warning, each with its line and column.
	Findings Findings

	root *document.Node
}

// Inspect is [Parse] for tools that also want the warnings, and the places of findings.
func Inspect(text []byte, syntax Syntax) *Source {
	read := document.Read
	switch syntax {
	case JSON:
		read = document.ReadJSON
	case YAML:
		read = document.ReadYAML
	case AnySyntax:
	}
	root, err := read(text)
	source := inspect(root, err)
	if source.Schema != nil || err != nil {
		return source
	}
	// YAML that has such a space may still parse, into members that were never meant.
	if space := document.LookAlikeSpace(text); space != nil {
		source.Findings = append(inspect(nil, space).Findings, source.Findings...)
	}
	return source
}

// inspect checks a document, or reports the error that came in place of one.
func inspect(root *document.Node, err *document.Error) *Source {
	var (
		d       decoder
		source  Source
		decoded *Schema
	)
	if err != nil {
		d.unreadable(err)
	} else {
		source.root = d.unwrap(root)
	}
	if source.root != nil {
		decoded = d.schema(source.root)
	}
	source.Schema, source.Findings = d.finish(decoded)
	source.Locate(source.Findings)
	return &source
}

// Locate gives a line and column to each finding that has none: those of its pointer or, if the
// text has no such part, of the nearest part around it.
func (s *Source) Locate(findings Findings) {
	if s.root == nil {
		return
	}
	for i := range findings {
		if f := &findings[i]; f.Line == 0 {
			at := follow(s.root, f.Pointer).At
			f.Line, f.Column = at.Line, at.Column
		}
	}
}

// follow returns the node at a JSON pointer, or the last one on the way that exists. It can match
// names exactly, because the decoder has corrected their spelling.
func follow(n *document.Node, pointer string) *document.Node {
	for token := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		next := n.Member(token)
		if n.Kind == document.Array {
			if i, err := strconv.Atoi(token); err == nil && 0 <= i && i < len(n.Children) {
				next = &n.Children[i]
			}
		}
		if next == nil {
			break
		}
		n = next
	}
	return n
}

package fieldmeta

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/streamschema/registry/schema"
)

// A Column is what a Postgres column has that its field's type does not show.
type Column struct {
	// Number stays the same when the column is renamed, and is never given to another.
	Number int16 `json:"number"`
	// Type is the name of the type, or of its items'. Types that differ only in their limits share one.
	// It is empty if the field's own type says all.
	Type string `json:"type,omitzero"`
	// Length is that of a type which pads its values. Digits are those that a type keeps after the point.
	Length int  `json:"length,omitzero"`
	Digits *int `json:"digits,omitzero"`
	// Labels are an enum's, in order.
	Labels []string `json:"labels,omitempty"`
	// ReliesOnDefault is set if the column came after the stream, whose older records have only the field's default for it.
	ReliesOnDefault bool `json:"reliesOnDefault,omitzero"`
}

// ColumnOf returns the column that a field was pulled from, and reports whether it was.
func ColumnOf(m schema.Metadata) (c Column, ok bool) {
	value := Get(m, SourceColumn)
	return c, value != nil && json.Unmarshal(value, &c) == nil
}

// KeepsValuesIn reports whether every value reads as it did, once the column has been altered to next.
// Postgres sends no record for a value that it rewrites.
func (c Column) KeepsValuesIn(next Column) bool {
	switch {
	case c.Type != next.Type && next.Type == "text":
		return slices.Contains([]string{"enum", "json", "jsonb", "uuid", "xml"}, c.Type)
	case c.Type != next.Type:
		return c.Type == "text" && (next.Type == "enum" || next.Type == "json")
	case next.Digits != nil && (c.Digits == nil || *next.Digits < *c.Digits):
		return false
	}
	return c.Length == next.Length && isSubsequence(c.Labels, next.Labels)
}

// isSubsequence reports whether all has each of some, in order. Postgres never reorders an enum's labels,
// so two that have changed places have been renamed.
func isSubsequence(some, all []string) bool {
	for _, label := range all {
		if len(some) > 0 && some[0] == label {
			some = some[1:]
		}
	}
	return len(some) == 0
}

func (c Column) String() string {
	switch {
	case c.Length > 0:
		return fmt.Sprintf("%s(%d)", c.Type, c.Length)
	case c.Digits != nil:
		return fmt.Sprintf("%s(%d)", c.Type, *c.Digits)
	case len(c.Labels) > 0:
		return c.Type + "(" + strings.Join(c.Labels, ", ") + ")"
	}
	return cmp.Or(c.Type, "a plain type")
}

// A Spelling is what a connector writes into the schema of a key's field, besides its type. A registry
// gives a schema a new id for any change, and the id is among the key's bytes. An empty part is unknown.
type Spelling struct {
	Field     string `json:"field,omitzero"`
	Record    string `json:"record,omitzero"`
	Converter string `json:"converter,omitzero"`
}

// SpellingOf returns a key field's spelling, which is empty unless the field was pulled from a database.
func SpellingOf(m schema.Metadata) (s Spelling) {
	if value := Get(m, KeySpelling); value == nil || json.Unmarshal(value, &s) != nil {
		return Spelling{}
	}
	return s
}

// ChangeIn returns the first part that next spells in another way, and reports whether there is one.
func (s Spelling) ChangeIn(next Spelling) (before, after string, changed bool) {
	for _, part := range [][2]string{{s.Converter, next.Converter}, {s.Record, next.Record}, {s.Field, next.Field}} {
		if before, after := part[0], part[1]; before != "" && after != "" && before != after {
			return before, after, true
		}
	}
	return "", "", false
}

// ChangesConverterIn reports whether next is known to have another converter.
func (s Spelling) ChangesConverterIn(next Spelling) bool {
	_, _, changed := Spelling{Converter: s.Converter}.ChangeIn(next)
	return changed
}

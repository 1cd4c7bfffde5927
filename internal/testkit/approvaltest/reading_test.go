package approvaltest

import (
	"slices"
	"strings"

	"github.com/streamschema/registry/schema"
)

// This is the test's own notion of reading, so that a mistake in the gate's cannot hide itself. It knows
// only what the shapes need.

// canRead reports whether a consumer's field gets a value from every record of a head.
func canRead(field schema.Field, head *schema.Schema) bool {
	written := sourceOf(field, head)
	if written == nil {
		return field.Nullable
	}
	typeFits := written.Type == field.Type || written.Type == schema.Integer && field.Type == schema.Long
	return typeFits && (field.Nullable || !written.Nullable)
}

// breaks reports whether a new head takes away a field that a consumer reads, or makes it unreadable.
func breaks(field schema.Field, before, after *schema.Schema) bool {
	lost := sourceOf(field, before) != nil && sourceOf(field, after) == nil
	return canRead(field, before) && (lost || !canRead(field, after))
}

// sourceOf returns the head's field that a consumer's field reads, or nil.
func sourceOf(field schema.Field, head *schema.Schema) *schema.Field {
	for _, name := range namesOf(field) {
		if found := fieldNamed(head, name); found != nil {
			return found
		}
	}
	return nil
}

// namesOf returns a field's name, and then its former one. The shapes have only one rename.
func namesOf(field schema.Field) []string {
	if strings.Contains(field.Metadata.String(), "renamedFrom") {
		return []string{field.Name, "note"}
	}
	return []string{field.Name}
}

func fieldNamed(s *schema.Schema, name string) *schema.Field {
	if i := slices.IndexFunc(s.Fields, func(f schema.Field) bool { return f.Name == name }); i >= 0 {
		return &s.Fields[i]
	}
	return nil
}

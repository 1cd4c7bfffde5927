package search

import (
	"iter"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// A fieldMatcher says which fields of a schema a search wants. What is empty matches all.
type fieldMatcher struct {
	field    string
	dataType typeFilter
	// A field meets every condition of metadata, and none of noMetadata.
	metadata, noMetadata []string
	// anyCase makes field and metadata match in any letter case.
	anyCase bool
}

// find yields the fields that match, each with its index among all fields, starting at the index from.
func (m fieldMatcher) find(head state.Version, from int) iter.Seq2[int, FoundField] {
	return func(yield func(int, FoundField) bool) {
		s := head.Schema.Parsed
		index := -1
		walkFields(schema.Struct{Fields: s.Fields}, nil, func(trail fieldpath.Trail, field schema.Field) bool {
			index++
			if index < from || !m.matchesName(trail, field.Name) || !m.dataType.matches(field.FieldSchema) {
				return true
			}
			metadata, ok := m.matchMetadata(field.FieldSchema)
			if !ok {
				return true
			}
			found := FoundField{
				Head: head.Ref(), Path: trail.Path(), Type: text.Shorten(field.Type.String(), longestShown), Nullable: field.Nullable, Metadata: metadata,
			}
			if topLevel := len(trail) == 1; topLevel {
				found.KeyPosition = slices.Index(s.KeyFieldNames, field.Name) + 1
				found.Deletion = s.CDC != nil && s.CDC.DeletionFieldName == field.Name
				found.Ordering = s.CDC != nil && s.CDC.OrderingFieldName == field.Name
			}
			return yield(index, found)
		})
	}
}

// walkFields visits the fields in a type at any depth, each before those inside it. It stops, and
// returns false, when visit does.
func walkFields(t schema.Type, trail fieldpath.Trail, visit func(fieldpath.Trail, schema.Field) bool) bool {
	if t, ok := t.(schema.Struct); ok {
		for i, field := range t.Fields {
			trail.EnterField(field.Name, i)
			if !visit(trail, field) || !walkFields(field.Type, trail, visit) {
				return false
			}
			trail.Leave()
		}
	}
	for _, part := range partsOf(t) {
		trail.Enter(part.suffix)
		if !walkFields(part.Type, trail, visit) {
			return false
		}
		trail.Leave()
	}
	return true
}

// A typePart is an array's items, or a map's key or value.
type typePart struct {
	suffix string
	schema.FieldSchema
}

func partsOf(t schema.Type) []typePart {
	switch t := t.(type) {
	case schema.Array:
		return []typePart{{fieldpath.Items, t.Items}}
	case schema.Map:
		return []typePart{{fieldpath.Key, t.Key}, {fieldpath.Value, t.Value}}
	}
	return nil
}

// matchMetadata is [matchAll] for a field's metadata, which it parses only if the search asks about that.
func (m fieldMatcher) matchMetadata(f schema.FieldSchema) (matched []string, ok bool) {
	if len(m.metadata)+len(m.noMetadata) == 0 {
		return nil, true
	}
	pairs := appendMetadata(nil, f)
	for _, pair := range pairs {
		if slices.ContainsFunc(m.noMetadata, pair.meets) {
			return nil, false
		}
	}
	return matchAll(m.metadata, pairs, m.anyCase)
}

func (m fieldMatcher) matchesName(trail fieldpath.Trail, name string) bool {
	if m.field == "" || m.matchesText(name) {
		return true
	}
	if !fieldpath.LooksLike(m.field) {
		return false
	}
	path := trail.Path()
	return m.matchesText(path) || m.matchesText(namesOnly(path))
}

func (m fieldMatcher) matchesText(s string) bool {
	if m.anyCase {
		return text.Matches(strings.ToLower(m.field), strings.ToLower(s))
	}
	return text.Matches(m.field, s)
}

// namesOnly returns a path without its suffixes and backticks: lines.sku for lines[].sku.
func namesOnly(path string) string {
	var names []string
	for _, step := range fieldpath.Split(path) {
		if step != fieldpath.Items && step != fieldpath.Key && step != fieldpath.Value {
			names = append(names, strings.Trim(step, "`"))
		}
	}
	return strings.Join(names, ".")
}

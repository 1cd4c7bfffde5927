package search

import (
	"maps"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

const (
	maxConditions = 16
	// longestShown bounds a type, a label or a member of metadata in a search's answer.
	longestShown = 200
)

// A keyValue is a pair: a label, or a member of a field's metadata.
type keyValue struct {
	key, value string
	// opaque is set for an object or an empty list, which only its key can match. Its value is for show.
	opaque bool
}

func (p keyValue) String() string { return p.key + "=" + p.value }

func (p keyValue) inLowerCase() keyValue {
	return keyValue{strings.ToLower(p.key), strings.ToLower(p.value), p.opaque}
}

// meets reports whether the pair meets a condition, which is KEY or KEY=VALUE.
func (p keyValue) meets(condition string) bool {
	key, value, hasValue := strings.Cut(condition, "=")
	if !hasValue {
		return text.Matches(key, p.key)
	}
	if strings.Contains(p.key, "=") && condition == p.String() {
		return true
	}
	return !p.opaque && text.Matches(key, p.key) && text.Matches(value, p.value)
}

func checkConditions(field string, conditions []string) error {
	if len(conditions) > maxConditions {
		return fault.Invalid(field, "has more than %d entries", maxConditions)
	}
	for _, condition := range conditions {
		if key, _, _ := strings.Cut(condition, "="); key == "" {
			return fault.Invalid(field, "has an empty key")
		}
		if err := argument.Text(field, condition); err != nil {
			return err
		}
	}
	return nil
}

// matchAll reports whether each condition is met by some pair, and returns the first pair that meets each.
// With anyCase, the conditions are in lower case.
func matchAll(conditions []string, pairs []keyValue, anyCase bool) (matched []string, ok bool) {
	for _, condition := range conditions {
		i := slices.IndexFunc(pairs, func(p keyValue) bool { return p.meets(condition) || anyCase && p.inLowerCase().meets(condition) })
		if i < 0 {
			return nil, false
		}
		if shown := text.Shorten(pairs[i].String(), longestShown); !slices.Contains(matched, shown) {
			matched = append(matched, shown)
		}
	}
	return matched, true
}

func labelPairs(labels map[string]string) (pairs []keyValue) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, keyValue{key: key, value: labels[key]})
	}
	return pairs
}

// appendMetadata appends a field's own metadata, and that of its array's items or its map's parts.
func appendMetadata(pairs []keyValue, f schema.FieldSchema) []keyValue {
	if !f.Metadata.IsZero() {
		if object, err := document.ReadJSON([]byte(f.Metadata.String())); err == nil { // as it is for all that is stored
			for _, member := range object.Children {
				pairs = appendValue(pairs, member.Name, member)
			}
		}
	}
	for _, part := range partsOf(f.Type) {
		pairs = appendMetadata(pairs, part.FieldSchema)
	}
	return pairs
}

// appendValue appends a pair for a value or, if that is a list, for each of its elements.
func appendValue(pairs []keyValue, key string, value document.Node) []keyValue {
	switch {
	case value.Kind == document.Object:
		return append(pairs, keyValue{key: key, value: "{…}", opaque: true})
	case value.Kind == document.Null:
		return append(pairs, keyValue{key: key, value: "null"})
	case value.Kind != document.Array:
		return append(pairs, keyValue{key: key, value: value.Text})
	case len(value.Children) == 0:
		return append(pairs, keyValue{key: key, value: "[]", opaque: true})
	}
	for _, element := range value.Children {
		pairs = appendValue(pairs, key, element)
	}
	return pairs
}

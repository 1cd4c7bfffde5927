package store

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/compat"
)

// A list that no query looks into is stored in one column: as JSON, or as empty text if it is empty.

func listColumn[T any](list []T) string {
	if len(list) == 0 {
		return ""
	}
	text, _ := json.Marshal(list) // fails only on invalid UTF-8, which is refused before
	return string(text)
}

func parseList[T any](column string, list *[]T) error {
	if column == "" {
		return nil
	}
	return json.Unmarshal([]byte(column), list)
}

// A place is stored in one column too: as JSON, or as empty text if it is all blank.

func placeColumn(place compat.Place) string {
	if place.IsZero() {
		return ""
	}
	return valueColumn(&place)
}

func parsePlace(column string, place *compat.Place) error {
	if column == "" {
		return nil
	}
	return json.Unmarshal([]byte(column), place)
}

// A value that is only ever read whole is stored in one column, in the form that a backup has.

func valueColumn[T any](value *T) string {
	text, _ := json.Marshal(value, savedForms, jsontext.AllowInvalidUTF8(true)) // which cannot fail
	return string(text)
}

func scanValue[T any](r row) (*T, error) {
	var column string
	if err := r.Scan(&column); err != nil {
		return nil, err
	}
	value := new(T)
	return value, json.Unmarshal([]byte(column), value, savedForms)
}

// each converts the items of a list. It returns nil for an empty one.
func each[From, To any](items []From, convert func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

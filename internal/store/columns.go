package store

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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

// A value that is only ever read whole is stored in one column, in the form that a backup has.

func valueColumn[Saved any](saved Saved) string {
	text, _ := json.Marshal(saved, jsontext.AllowInvalidUTF8(true)) // which cannot fail
	return string(text)
}

func scanValue[Saved any](r row) (saved Saved, err error) {
	var column string
	if err := r.Scan(&column); err != nil {
		return saved, err
	}
	err = json.Unmarshal([]byte(column), &saved)
	return saved, err
}

// each converts the items of a list. It returns nil for an empty one.
func each[From, To any](items []From, convert func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

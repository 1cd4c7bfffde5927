package store

import "github.com/go-json-experiment/json"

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

// each converts the items of a list. It returns nil for an empty one.
func each[From, To any](items []From, convert func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

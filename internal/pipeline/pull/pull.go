// Package pull writes a folder of schema files from where the schemas are kept today. Each kind of
// [Source] is a package below this one.
package pull

import (
	"context"
	"regexp"
	"slices"

	"github.com/streamschema/registry/schema"
)

// Source is a place that has schemas, such as a database.
type Source interface {
	// Noun is what messages call one of its items, such as "table".
	Noun() string
	// Read returns the items, and a finding for each thing that it has skipped.
	Read(ctx context.Context) (items []Item, skipped []Finding, err error)
	// Gone returns the warning for a file whose item was not read. It reports whether Read would have
	// returned an item of this name, had there been one.
	Gone(name string) (warning Finding, selected bool)
}

// Item is what becomes one stream: a table or a topic.
type Item interface {
	// String returns the name from which the stream's is made.
	String() string
	// Pull returns the item's schema. earlier is the one in its file, or nil; what people have added to
	// that is kept. cdc, which may be nil, is for an item with a key whose file has no CDC.
	Pull(earlier *schema.Schema, cdc *schema.CDC) (Result, error)
}

// Result is an item's schema, with the findings about it.
type Result struct {
	Schema   *schema.Schema
	Findings []Finding
}

var notInTopic = regexp.MustCompile(`[^A-Za-z0-9._-]`)

// TopicName replaces what the name of a topic cannot have, as Debezium does.
func TopicName(name string) string { return notInTopic.ReplaceAllString(name, "_") }

// IsSelected reports whether a name matches one of the wanted patterns, or there are none, and none of the excluded.
func IsSelected(wanted, excluded []string, isMatch func(pattern string) bool) bool {
	return (len(wanted) == 0 || slices.ContainsFunc(wanted, isMatch)) && !slices.ContainsFunc(excluded, isMatch)
}

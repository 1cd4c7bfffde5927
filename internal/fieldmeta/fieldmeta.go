// Package fieldmeta reads the members of a field's customMetadata that mean something to the
// registry. To the format they are plain metadata, and an earlier release stored any value there, so
// what cannot be used is passed over here. Validation reports it.
package fieldmeta

import (
	"bytes"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/schema"
)

// The names of the members.
const (
	// Default is the value that a reader gives a required field in records that lack it.
	Default = "streamschema.default"
	// RenamedFrom lists a field's former names.
	RenamedFrom = "streamschema.renamedFrom"
	// SourceType says how the system that a schema was converted from encodes the field.
	SourceType = "streamschema.sourceType"
	// ColumnID is the id that the field has in that system, which stays the same when the field is renamed.
	ColumnID = "streamschema.columnId"
	// SourceColumn holds a [Column], and KeySpelling a [Spelling].
	SourceColumn = "streamschema.column"
	KeySpelling  = "streamschema.keySpelling"
	// RecordFormat, on CDC's deletion field, says how a connector writes the stream's values.
	RecordFormat = "streamschema.recordFormat"
	// deltaColumnID is Delta's own member for [ColumnID]. A Delta table's metadata is converted as it is.
	deltaColumnID = "delta.columnMapping.id"
)

// FilledByConnector is the source type of a CDC field that is not a column. A name that starts with __ needs none.
const FilledByConnector = "connector"

// IsFilledByConnector reports whether a field is one that a connector adds to a table's columns.
func IsFilledByConnector(f schema.Field) bool {
	return strings.HasPrefix(f.Name, "__") || string(Get(f.Metadata, SourceType)) == strconv.Quote(FilledByConnector)
}

// HasMeaning reports whether a member is one of those above.
func HasMeaning(name string) bool {
	return slices.Contains([]string{Default, RenamedFrom, SourceType, ColumnID, SourceColumn, KeySpelling, RecordFormat, deltaColumnID}, name)
}

// ColumnIDOf returns the JSON of a field's id in its source, or nil if it has none.
func ColumnIDOf(m schema.Metadata) jsontext.Value {
	if id := Get(m, ColumnID); id != nil {
		return id
	}
	return Get(m, deltaColumnID)
}

// Members yields the name and the JSON of each of the metadata's own members. The JSON is valid only
// until the next one.
func Members(m schema.Metadata) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		// Canonical metadata is a valid object with no repeated name, so no read can fail.
		decoder := jsontext.NewDecoder(bytes.NewBufferString(m.String()), jsontext.AllowDuplicateNames(true))
		_, _ = decoder.ReadToken()
		for decoder.PeekKind() == '"' {
			token, _ := decoder.ReadToken()
			name := token.String()
			value, _ := decoder.ReadValue()
			if !yield(name, value) {
				return
			}
		}
	}
}

// Get returns the JSON of a member, or nil if there is none. The name must be one that JSON writes
// without escapes.
func Get(m schema.Metadata, name string) jsontext.Value {
	if !strings.Contains(m.String(), name) { // most fields end here, without being decoded
		return nil
	}
	for found, value := range Members(m) {
		if found == name {
			return value
		}
	}
	return nil
}

// MayEvolve reports whether a schema's canonical form may hold a default or a former name.
func MayEvolve(canonical []byte) bool { return mentions(canonical, Default, RenamedFrom) }

// MayBeIn reports whether a schema's canonical form may hold any of the members.
func MayBeIn(canonical []byte) bool { return mentions(canonical, Default, RenamedFrom, SourceType) }

// mentions skips to the first customMetadata, by a letter that is rare in a schema and so is quickly found.
func mentions(canonical []byte, members ...string) bool {
	_, rest, _ := bytes.Cut(canonical, []byte(`Metadata":`))
	return slices.ContainsFunc(members, func(member string) bool { return bytes.Contains(rest, []byte(member)) })
}

// With returns metadata in which a member has a value or, if that is nil, is left out. If the result
// would be past a schema's limits, it fails and returns m as it is.
func With(m schema.Metadata, name string, value jsontext.Value) (schema.Metadata, error) {
	members := map[string]jsontext.Value{}
	for other, value := range Members(m) {
		members[other] = value.Clone()
	}
	members[name] = value
	if value == nil {
		delete(members, name)
	}
	object, err := json.Marshal(members)
	if err != nil {
		return m, err
	}
	with, err := schema.ParseMetadata(string(object))
	if err != nil {
		return m, err
	}
	return with, nil
}

// Without returns metadata that lacks a member.
func Without(m schema.Metadata, name string) schema.Metadata {
	if Get(m, name) == nil {
		return m
	}
	rest, _ := With(m, name, nil) // a part of valid metadata is valid
	return rest
}

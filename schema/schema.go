// Package schema models a stream's schema: its columns, its partition key and its change data
// capture (CDC) settings, in Palantir Foundry's StreamSchema format.
//
// [Parse] reads a schema from a file's bytes, and [FromProto] from protobuf. [Schema.Canonical] and
// [Schema.Proto] go the other way, and nothing is lost in either direction. A schema built in Go
// should pass [Schema.Validate] before it is put to any other use.
package schema

import (
	"bytes"
	"slices"
)

// Schema is a stream's schema. The zero value is valid, and has no fields.
type Schema struct {
	Fields []Field
	// KeyFieldNames are the top-level fields whose values pick a record's partition, in key order.
	KeyFieldNames []string
	// CDC is nil when the stream is a plain log.
	CDC *CDC
}

// Field is a column, or a member of a [Struct]. Its name may be any non-empty text.
type Field struct {
	Name string
	FieldSchema
}

// FieldSchema is what a field, an array's item or a map's key or value holds.
type FieldSchema struct {
	Type     Type
	Nullable bool
	Metadata Metadata
}

// CDC is full-row change data capture: every record is its row's whole new state.
type CDC struct {
	// DeletionFieldName is a top-level boolean field that is true when the row is deleted.
	DeletionFieldName string
	// OrderingFieldName is a top-level field. Of a key's records, the largest value wins.
	OrderingFieldName string
}

// Field returns the top-level field with exactly this name.
func (s *Schema) Field(name string) (Field, bool) {
	i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name })
	if i < 0 {
		return Field{}, false
	}
	return s.Fields[i], true
}

// KeySchema returns the key fields alone, in key order and without metadata, or nil if there is
// no key.
func (s *Schema) KeySchema() *Schema {
	if len(s.KeyFieldNames) == 0 {
		return nil
	}
	place := make(map[string]int, len(s.KeyFieldNames))
	for i, name := range s.KeyFieldNames {
		place[name] = i
	}
	key := &Schema{Fields: make([]Field, len(s.KeyFieldNames))}
	for _, field := range s.Fields {
		if i, ok := place[field.Name]; ok {
			field.Metadata = Metadata{}
			key.Fields[i] = field
		}
	}
	return key
}

// Clone returns a copy that can be changed without changing s.
func (s *Schema) Clone() *Schema {
	clone := &Schema{Fields: cloneFields(s.Fields), KeyFieldNames: slices.Clone(s.KeyFieldNames)}
	if s.CDC != nil {
		clone.CDC = new(*s.CDC)
	}
	return clone
}

func cloneFields(fields []Field) []Field {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].FieldSchema = fields[i].clone()
	}
	return fields
}

func (f FieldSchema) clone() FieldSchema {
	switch t := f.Type.(type) {
	case Decimal:
		f.Type = Decimal{convertPointer[int](t.Precision), convertPointer[int](t.Scale)}
	case Struct:
		f.Type = Struct{cloneFields(t.Fields)}
	case Array:
		f.Type = Array{t.Items.clone()}
	case Map:
		f.Type = Map{t.Key.clone(), t.Value.clone()}
	}
	return f
}

// Equal reports whether s and other have the same canonical form.
func (s *Schema) Equal(other *Schema) bool {
	if s == nil || other == nil {
		return s == other
	}
	return bytes.Equal(s.Canonical(), other.Canonical())
}

package connect

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// This file has the ways in which the schema that Debezium sends differs from a stream's. A pull, a
// conversion and the proxy all go by it, and so give one table one schema.

// DeletionField is the field in which flattening marks a delete.
const DeletionField = "__deleted"

// IsFlattened reports whether a row has been taken out of its envelope, and marks its deletes.
func IsFlattened(fields []schema.Field) bool {
	return slices.ContainsFunc(fields, func(f schema.Field) bool { return f.Name == DeletionField })
}

// UsualCDCFields returns the deletion and ordering fields for a row that has no such columns.
func UsualCDCFields(cdc *schema.CDC) []schema.Field {
	return []schema.Field{
		{Name: cdc.DeletionFieldName, FieldSchema: schema.FieldSchema{Type: schema.Boolean}},
		{Name: cdc.OrderingFieldName, FieldSchema: schema.FieldSchema{Type: schema.Long}},
	}
}

// InCDC returns a field that CDC names as a stream has it. Flattening declares all the fields that it adds
// as nullable, though it fills them, and writes the deletion flag as "true" or "false".
func InCDC(sent schema.Field, cdc *schema.CDC) schema.Field {
	if sent.Name == cdc.DeletionFieldName && sent.Type == schema.String {
		sent = WithoutDefault(sent)
		sent.Type = schema.Boolean
	}
	if fieldmeta.IsFilledByConnector(sent) {
		sent.Nullable = false
	}
	return sent
}

// IsLogPosition reports whether a flattened field, or a path in the envelope, has a record's place in Postgres's log.
func IsLogPosition(name string) bool {
	return slices.Contains([]string{"__lsn", "__source_lsn", "source.lsn"}, name)
}

// The harm of ordering by a log position, and what to do.
const (
	LogPositionHarm = "a log position does not put a row's records in order: a snapshot's rows can outrank later changes, and an incremental snapshot's have none, " +
		"so stale and deleted rows come back"
	LogPositionAdvice = "have flattening add ts_ns, and order by __ts_ns; a stream that exists needs a reset for that"
)

// ownDocs are those that Debezium gives its types.
var ownDocs = []string{"Variable scaled decimal", "Sparse double vector", "Geometry", "Geography", "Geometry (POINT)", "Geometry (LINE)", "Geometry (CIRCLE)"}

// ColumnDoc returns a type's doc, or nil if that describes one of Debezium's types and not the column.
func ColumnDoc(semantic, doc *document.Node) *document.Node {
	name, _ := semantic.AsString()
	if written, _ := doc.AsString(); strings.HasPrefix(name, "io.debezium.") && slices.Contains(ownDocs, written) {
		return nil
	}
	return doc
}

// For a default that is computed, such as a sequence's next number or now(), Debezium makes up the zero of its type.

// DropMadeUpDefaults drops those that hardly any table has. Older records would be read with them.
func DropMadeUpDefaults(r *mapping.Reader, s *schema.Schema) {
	for i, f := range s.Fields {
		value := string(fieldmeta.Get(f.Metadata, fieldmeta.Default))
		isEpoch := f.Type == schema.Timestamp && value == "0" || strings.HasPrefix(value, `"1970-01-01`)
		if isEpoch || value == `"00000000-0000-0000-0000-000000000000"` {
			s.Fields[i] = WithoutDefault(f)
			r.ReportAtPath(mapping.Loss, fieldpath.Name(f.Name), "the default value is dropped, as Debezium makes it up for one that is computed, such as now()", "")
		}
	}
}

// MayHaveMadeUpDefault reports whether a field's default is one that Debezium makes up, and many tables have.
// It estimates any interval's, since a month has no fixed length.
func MayHaveMadeUpDefault(f schema.FieldSchema) bool {
	value := string(fieldmeta.Get(f.Metadata, fieldmeta.Default))
	if number, err := strconv.ParseFloat(value, 64); err == nil {
		return number == 0 || strings.HasPrefix(mapping.EncodingOf(f), "duration")
	}
	return value == "false" || value == `""` || value == `"{}"`
}

// WithoutDefault returns a field that has no default.
func WithoutDefault(f schema.Field) schema.Field {
	f.Metadata = fieldmeta.Without(f.Metadata, fieldmeta.Default)
	return f
}

// usualKeyTypes names the Postgres type behind each plain type that a stream's key cannot have.
var usualKeyTypes = map[schema.Primitive]string{schema.Binary: "bytea", schema.Float: "float4", schema.Double: "float8"}

// CanKey reports whether a stream's key may have a type.
func CanKey(t schema.Type) bool {
	keyed := schema.Schema{Fields: []schema.Field{{Name: "k", FieldSchema: schema.FieldSchema{Type: t}}}, KeyFieldNames: []string{"k"}}
	return keyed.Validate().Allowed()
}

// CarryInKey makes a string of a key field whose type a stream's key cannot have. The source type has the
// name of its Postgres type, so that a change to that is still gated.
func CarryInKey(f schema.Field, postgresType string) schema.Field {
	f = WithoutDefault(f)
	f.Type = schema.String
	f.Metadata, _ = fieldmeta.With(f.Metadata, fieldmeta.SourceType, []byte(strconv.Quote(carriedPrefix+postgresType+")"))) // which always fits
	return f
}

const carriedPrefix = mapping.OpaquePrefix + "postgres "

// InKey returns a field of a key as a stream has it. kept is the stream's own field of that name, or nil.
func InKey(sent schema.Field, kept *schema.Field) schema.Field {
	if CanKey(sent.Type) || kept != nil && kept.Type.String() == sent.Type.String() {
		return sent
	}
	if kept != nil {
		name, isCarried := strings.CutPrefix(strings.TrimSuffix(mapping.EncodingOf(kept.FieldSchema), ")"), carriedPrefix)
		if isCarried && !slices.Contains(slices.Collect(maps.Values(usualKeyTypes)), name) { // such as an array, which does not say what it was
			return CarryInKey(sent, name)
		}
	}
	if plain, ok := sent.Type.(schema.Primitive); ok {
		return CarryInKey(sent, usualKeyTypes[plain])
	}
	return sent
}

package convert

import (
	"bytes"
	"slices"

	"github.com/streamschema/registry/internal/convert/connect"
	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// Value is the Avro that a Kafka producer has registered for its messages' values.
type Value struct {
	row                   *schema.Schema
	enveloped, byDebezium bool
	// formerColumns has the names of the columns of the topic's earlier values.
	formerColumns map[string]bool
}

// ImportValue reads a value's Avro, with opaque columns. It returns nil if a finding refuses it.
func ImportValue(text []byte, references []mapping.Included) (*Value, schema.Findings) {
	return importValue(text, Options{Format: document.Avro, Opaque: true, Include: references})
}

// ImportConnectValue is [ImportValue] for the schema that Kafka Connect puts into a JSON value.
func ImportConnectValue(text []byte) (*Value, schema.Findings) {
	return importValue(text, Options{Format: document.Debezium, Opaque: true})
}

func importValue(text []byte, options Options) (*Value, schema.Findings) {
	row, r := importWith(text, options, false)
	if row == nil {
		return nil, r.Findings
	}
	return &Value{row: row, enveloped: r.Origin.IsEnvelope, byDebezium: r.Origin.IsByDebezium(), formerColumns: map[string]bool{}}, r.Findings
}

// First returns the schema of a new stream with this value. The key may be nil. It becomes the stream's
// key only if the value has the same fields, of the same types.
func (v *Value) First(key *Key) *schema.Schema {
	s := v.row.Clone()
	if key == nil {
		return s
	}
	keyed := &schema.Schema{Fields: slices.Clone(s.Fields), KeyFieldNames: key.schema.KeyFieldNames, CDC: s.CDC}
	if key.byDebezium {
		carryKey(keyed.Fields, &schema.Schema{KeyFieldNames: keyed.KeyFieldNames})
	}
	if key.IsAmong(s) && key.Fits(keyed) && keyed.Validate().Allowed() {
		return keyed
	}
	return s
}

// Start is [Value.First] for a stream that is known to be new. That has no older records to need a default,
// so it gets none that a pull from the table might take away again.
func (v *Value) Start(key *Key) *schema.Schema {
	s := v.First(key)
	for i, f := range s.Fields {
		if v.byDebezium && connect.MayHaveMadeUpDefault(f.FieldSchema) {
			s.Fields[i] = connect.WithoutDefault(f)
		}
	}
	return s
}

// After returns a stream's next schema: the value's fields, with the earlier key, CDC and added metadata.
// A key or CDC that the new fields do not allow is dropped, so that the gate reports that change.
func (v *Value) After(earlier *schema.Schema) *schema.Schema {
	fields := slices.Clone(v.row.Fields)
	if v.byDebezium {
		carryKey(fields, earlier)
		dropLateDefaults(fields, earlier)
	}
	s := &schema.Schema{Fields: KeepAdditions(fields, earlier.Fields), KeyFieldNames: earlier.KeyFieldNames, CDC: earlier.CDC}
	for _, name := range s.KeyFieldNames {
		if kept, _ := earlier.Field(name); connect.IsAddedByDebezium(name) && indexOf(s, name) < 0 { // a router adds it to the key alone
			s.Fields = append(s.Fields, kept)
		}
	}
	if s.CDC != nil {
		v.keepCDCFields(s, earlier)
	}
	return withValidSettings(s)
}

// carryKey gives the fields that are in a stream's key the types that they have there.
func carryKey(fields []schema.Field, stream *schema.Schema) {
	kept := mapping.ByName(stream.Fields)
	for i, f := range fields {
		if slices.Contains(stream.KeyFieldNames, f.Name) {
			fields[i] = connect.InKey(f, kept[f.Name])
		}
	}
}

// dropLateDefaults takes Debezium's defaults from the fields that a stream has already. Only a new field
// needs one, for the records that lack it, and Debezium's may be made up.
func dropLateDefaults(fields []schema.Field, stream *schema.Schema) {
	known := mapping.ByName(stream.Fields)
	for i, f := range fields {
		if known[f.Name] != nil {
			fields[i] = connect.WithoutDefault(f)
		}
	}
}

// Matches reports whether registering the value would leave a schema unchanged.
func (v *Value) Matches(s *schema.Schema) bool {
	// A stream may have a thousand versions to try, and most differ in their fields' names.
	hasNames := len(s.Fields) >= len(v.row.Fields) && slices.EqualFunc(v.row.Fields, s.Fields[:len(v.row.Fields)], func(a, b schema.Field) bool { return a.Name == b.Name })
	const cdcFields = 2
	return hasNames && len(s.Fields) <= len(v.row.Fields)+len(s.KeyFieldNames)+cdcFields && v.After(s).Equal(s)
}

// HasFormatOf reports whether a schema records that its values are in an envelope or out of one, as this is.
func (v *Value) HasFormatOf(s *schema.Schema) bool {
	return slices.ContainsFunc(s.Fields, func(f schema.Field) bool {
		format := fieldmeta.Get(f.Metadata, fieldmeta.RecordFormat)
		return format != nil && bytes.Contains(format, []byte("envelope")) == v.enveloped
	})
}

// IsEnvelope reports whether the value wraps its row, as Debezium's does.
func (v *Value) IsEnvelope() bool { return v.enveloped }

// MayHaveDropped reports whether an envelope's row lacks a CDC field of s that may once have been a column.
// [Value.After] assumes that flattening adds such a field, unless [Value.NoteEarlier] has seen it as a column.
func (v *Value) MayHaveDropped(s *schema.Schema) bool {
	lacks := func(name string) bool { return indexOf(v.row, name) < 0 && !connect.IsAddedByDebezium(name) }
	return v.enveloped && s.CDC != nil && (lacks(s.CDC.DeletionFieldName) || lacks(s.CDC.OrderingFieldName))
}

// NoteEarlier notes the columns of an earlier value of the topic.
func (v *Value) NoteEarlier(earlier *Value) {
	for _, field := range earlier.row.Fields {
		if !connect.IsAddedByDebezium(field.Name) {
			v.formerColumns[field.Name] = true
		}
	}
}

// keepCDCFields takes a CDC field from the earlier schema where flattening adds it, or would.
func (v *Value) keepCDCFields(s, earlier *schema.Schema) {
	for _, name := range []string{s.CDC.DeletionFieldName, s.CDC.OrderingFieldName} {
		kept, had := earlier.Field(name)
		switch i := indexOf(s, name); {
		case !had:
		case i < 0 && v.enveloped && !v.formerColumns[name]:
			s.Fields = append(s.Fields, kept)
		case i < 0:
		case name == s.CDC.DeletionFieldName && s.Fields[i].Type == schema.String,
			fieldmeta.IsFilledByConnector(kept) && s.Fields[i].Type == kept.Type:
			s.Fields[i] = kept
		}
	}
}

func indexOf(s *schema.Schema, name string) int {
	return slices.IndexFunc(s.Fields, func(f schema.Field) bool { return f.Name == name })
}

// withValidSettings drops CDC if the fields do not allow it, and then the key likewise.
func withValidSettings(s *schema.Schema) *schema.Schema {
	if s.CDC != nil && !s.Validate().Allowed() {
		s.CDC = nil
	}
	if s.KeyFieldNames != nil && !s.Validate().Allowed() {
		s.KeyFieldNames = nil
	}
	return s
}

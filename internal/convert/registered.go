package convert

import (
	"crypto/sha256"
	"slices"

	"github.com/streamschema/registry/internal/compat"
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
	row, r := importWith(text, Options{Format: document.Avro, Opaque: true, Include: references}, false)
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
func (v *Value) Matches(s *schema.Schema) bool { return v.After(s).Equal(s) }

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

// Key is the Avro that a Kafka producer has registered for its messages' keys.
type Key struct {
	// schema has the key's fields, all of which are its key.
	schema *schema.Schema
	layout [sha256.Size]byte
	// cannotKey is set if a field has a type, such as bytes, that a stream's key cannot have. Such a stream
	// has no key, so [Key.Against] compares these fields as if they were its key.
	cannotKey  bool
	byDebezium bool
}

// ImportKey reads a key's Avro. It returns nil unless that is a record with fields.
func ImportKey(text []byte, references []mapping.Included) *Key {
	s, r := importWith(text, Options{Format: document.Avro, Opaque: true, Include: references, NoCDC: true}, true)
	if s == nil || len(s.Fields) == 0 {
		return nil
	}
	s.KeyFieldNames = mapping.Names(s.Fields)
	return &Key{schema: s, layout: r.Origin.Layout, cannotKey: !s.Validate().Allowed(), byDebezium: r.Origin.IsByDebezium()}
}

// Same reports whether two keys have the same bytes and meaning. They may differ in docs, defaults,
// properties and records' names. The other may be nil.
func (k *Key) Same(other *Key) bool {
	return other != nil && k.layout == other.layout && k.Fits(other.schema) && other.Fits(k.schema)
}

// IsAmong reports whether a schema has a field for each of the key's names.
func (k *Key) IsAmong(s *schema.Schema) bool { return hasFields(s, k.schema.Fields) }

// Fits reports whether the gate finds no difference between the key and a schema's own.
func (k *Key) Fits(s *schema.Schema) bool { return len(k.Against(s)) == 0 }

// Against returns what the gate finds if the key takes the place of a schema's.
func (k *Key) Against(s *schema.Schema) schema.Findings {
	if k.cannotKey && len(s.KeyFieldNames) == 0 && k.IsAmong(s) {
		s = &schema.Schema{Fields: s.Fields, KeyFieldNames: k.schema.KeyFieldNames}
	}
	return compat.Gate(k.putIn(s), compat.Version{Schema: s})
}

// In returns s with the key's fields added or replaced. They become its key, if their types allow that.
func (k *Key) In(s *schema.Schema) *schema.Schema { return withValidSettings(k.putIn(s)) }

func (k *Key) putIn(s *schema.Schema) *schema.Schema {
	with := &schema.Schema{Fields: slices.Clone(s.Fields), KeyFieldNames: k.schema.KeyFieldNames, CDC: s.CDC}
	present := mapping.ByName(with.Fields)
	fields := slices.Clone(k.schema.Fields)
	if k.byDebezium {
		carryKey(fields, s)
		for i, f := range fields { // no record lacks its key
			fields[i] = connect.WithoutDefault(f)
		}
	}
	var added []schema.Field
	for _, field := range KeepAdditions(fields, s.Fields) {
		if old := present[field.Name]; old != nil {
			*old = field
		} else {
			added = append(added, field)
		}
	}
	with.Fields = append(with.Fields, added...)
	return with
}

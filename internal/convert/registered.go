package convert

import (
	"crypto/sha256"
	"slices"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// Value is the Avro that a Kafka producer has registered for its messages' values.
type Value struct {
	row       *schema.Schema
	enveloped bool
	// formerColumns has the names of the columns of the topic's earlier values.
	formerColumns map[string]bool
}

// ImportValue reads a value's Avro, with opaque columns. It returns nil if a finding refuses it.
func ImportValue(avro []byte, references []Included) (*Value, schema.Findings) {
	row, r := importFitting(avro, Options{Format: document.Avro, Opaque: true, Include: references})
	if row == nil {
		return nil, r.findings
	}
	return &Value{row: row, enveloped: r.enveloped, formerColumns: map[string]bool{}}, r.findings
}

// First returns the schema that starts a stream with the value. The key may be nil, and is left out unless
// its fields are the value's.
func (v *Value) First(key *Key) *schema.Schema {
	s := v.row.Clone()
	if key == nil {
		return s
	}
	keyed := &schema.Schema{Fields: s.Fields, KeyFieldNames: key.schema.KeyFieldNames, CDC: s.CDC}
	if key.IsAmong(s) && key.Fits(keyed) && keyed.Validate().Allowed() {
		return keyed
	}
	return s
}

// After returns the schema that follows an earlier one with the value. It keeps the key, the CDC settings
// and what people have added. A setting that the value cannot have is left out, for the gate to see.
func (v *Value) After(earlier *schema.Schema) *schema.Schema {
	s := &schema.Schema{Fields: KeepAdditions(v.row.Fields, earlier.Fields), KeyFieldNames: earlier.KeyFieldNames, CDC: earlier.CDC}
	if s.CDC != nil {
		v.keepCDCFields(s, earlier)
	}
	return withValidSettings(s)
}

// Leaves reports whether the value would leave a schema as it is.
func (v *Value) Leaves(s *schema.Schema) bool { return v.After(s).Equal(s) }

// IsEnvelope reports whether the value wraps its row, as Debezium's does.
func (v *Value) IsEnvelope() bool { return v.enveloped }

// MayHaveDropped reports whether an envelope's row lacks a CDC field of a schema that could have been a column.
// Such a field counts as one that flattening fills, unless [Value.Follows] is given a value that had it.
func (v *Value) MayHaveDropped(s *schema.Schema) bool {
	lacks := func(name string) bool { return indexOf(v.row, name) < 0 && !IsAddedByDebezium(name) }
	return v.enveloped && s.CDC != nil && (lacks(s.CDC.DeletionFieldName) || lacks(s.CDC.OrderingFieldName))
}

// Follows notes the columns of an earlier value of the topic.
func (v *Value) Follows(earlier *Value) {
	for _, field := range earlier.row.Fields {
		if !IsAddedByDebezium(field.Name) {
			v.formerColumns[field.Name] = true
		}
	}
}

// keepCDCFields gives s the CDC fields as they are once the records have been flattened.
func (v *Value) keepCDCFields(s, earlier *schema.Schema) {
	for _, name := range []string{s.CDC.DeletionFieldName, s.CDC.OrderingFieldName} {
		kept, had := earlier.Field(name)
		switch i := indexOf(s, name); {
		case !had:
		case i < 0 && v.enveloped && !v.formerColumns[name]:
			s.Fields = append(s.Fields, kept)
		case i >= 0 && name == s.CDC.DeletionFieldName && s.Fields[i].Type == schema.String:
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
	// unfit is set if a stream's key cannot have such fields, as it cannot have bytes. The stream then has no
	// key, and the fields are compared as if it had.
	unfit bool
}

// ImportKey reads a key's Avro. It returns nil unless that is a record with fields.
func ImportKey(avro []byte, references []Included) *Key {
	s, r := importFitting(avro, Options{Format: document.Avro, Opaque: true, Include: references, NoCDC: true, wantsLayout: true})
	if s == nil || len(s.Fields) == 0 {
		return nil
	}
	s.KeyFieldNames = nil
	for _, field := range s.Fields {
		s.KeyFieldNames = append(s.KeyFieldNames, field.Name)
	}
	return &Key{schema: s, layout: r.layout, unfit: !s.Validate().Allowed()}
}

// Same reports whether two keys differ only in what leaves their bytes and their meaning alone: docs,
// defaults, properties and records' names. The other may be nil.
func (k *Key) Same(other *Key) bool {
	return other != nil && k.layout == other.layout && k.Fits(other.schema) && other.Fits(k.schema)
}

// IsAmong reports whether a schema has a field for each of the key's names.
func (k *Key) IsAmong(s *schema.Schema) bool {
	names := make(map[string]bool, len(s.Fields))
	for _, field := range s.Fields {
		names[field.Name] = true
	}
	return !slices.ContainsFunc(k.schema.Fields, func(f schema.Field) bool { return !names[f.Name] })
}

// Fits reports whether the gate would take the key for that of a schema.
func (k *Key) Fits(s *schema.Schema) bool { return len(k.Against(s)) == 0 }

// Against returns what the gate finds if the key takes the place of a schema's.
func (k *Key) Against(s *schema.Schema) schema.Findings {
	if k.unfit && len(s.KeyFieldNames) == 0 && k.IsAmong(s) {
		s = &schema.Schema{Fields: s.Fields, KeyFieldNames: k.schema.KeyFieldNames}
	}
	return compat.Gate(k.putIn(s), compat.Version{Schema: s})
}

// In returns a schema with the key's fields put in, and as its key if they can be.
func (k *Key) In(s *schema.Schema) *schema.Schema { return withValidSettings(k.putIn(s)) }

func (k *Key) putIn(s *schema.Schema) *schema.Schema {
	with := &schema.Schema{Fields: slices.Clone(s.Fields), KeyFieldNames: k.schema.KeyFieldNames, CDC: s.CDC}
	place := make(map[string]int, len(s.Fields))
	for i, field := range s.Fields {
		place[field.Name] = i
	}
	for _, field := range KeepAdditions(k.schema.Fields, s.Fields) {
		if i, there := place[field.Name]; there {
			with.Fields[i] = field
		} else {
			with.Fields = append(with.Fields, field)
		}
	}
	return with
}

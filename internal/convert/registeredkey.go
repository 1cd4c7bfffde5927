package convert

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/convert/connect"
	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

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

// Digest returns a text that two keys share just if they have the same bytes and meaning. They may differ in
// docs, defaults, properties and records' names.
func (k *Key) Digest() string {
	described := k.layout[:]
	for _, f := range k.schema.Fields {
		described = fmt.Appendf(described, "%q %v %t %q\n", f.Name, f.Type, f.Nullable, mapping.EncodingOf(f.FieldSchema))
	}
	return fmt.Sprintf("%x", sha256.Sum256(described))
}

// IsAmong reports whether a schema has a field for each of the key's names.
func (k *Key) IsAmong(s *schema.Schema) bool { return hasFields(s, k.schema.Fields) }

// Fits reports whether the gate finds no difference between the key and a schema's own.
func (k *Key) Fits(s *schema.Schema) bool { return len(k.Against(s)) == 0 }

// IsKeyOf is [Key.Fits], except that a field may be nullable in one and not the other, as it often is in hand-written Avro.
func (k *Key) IsKeyOf(s *schema.Schema) bool {
	return !slices.ContainsFunc(k.Against(s), func(f schema.Finding) bool { return f.Rule != compat.KeyNullabilityChanged })
}

// Against returns what the gate finds if the key takes the place of a schema's.
func (k *Key) Against(s *schema.Schema) schema.Findings {
	if k.cannotKey && len(s.KeyFieldNames) == 0 && k.IsAmong(s) {
		s = &schema.Schema{Fields: s.Fields, KeyFieldNames: k.schema.KeyFieldNames}
	}
	return compat.Gate(k.putIn(s), compat.Version{Schema: s})
}

// In returns s with the key's fields added or replaced. They become its key, if their types allow that. A new
// field that has an old one's place in the key is taken for that one, renamed.
func (k *Key) In(s *schema.Schema) *schema.Schema {
	renamed := s.Clone()
	for i, old := range s.KeyFieldNames {
		if len(s.KeyFieldNames) == len(k.schema.Fields) && indexOf(s, k.schema.Fields[i].Name) < 0 && indexOf(k.schema, old) < 0 {
			renamed.Fields[indexOf(s, old)].Name = k.schema.Fields[i].Name
		}
	}
	return withValidSettings(k.putIn(renamed))
}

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

package convert

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// The Avro text of a schema is frozen: clients cache it by id, and post it back to find the id.

// avroProperty starts the names of the properties that hold what Avro cannot say.
const avroProperty = "streamschema."

// avroSchema returns s as an Avro record. The record's name is constant, because streams with equal
// schemas share a schema id.
func avroSchema(s *schema.Schema) document.Node {
	root := object(pair("type", "record"), pair("name", "Record"), pair("namespace", "streamschema"), member("fields", avroPlace{}.fields(s.Fields)))
	if len(s.KeyFieldNames) > 0 {
		root.Children = append(root.Children, member(avroProperty+"keyFieldNames", strs(s.KeyFieldNames)))
	}
	if s.CDC != nil {
		root.Children = append(root.Children,
			pair(avroProperty+"deletionFieldName", s.CDC.DeletionFieldName), pair(avroProperty+"orderingFieldName", s.CDC.OrderingFieldName))
	}
	return root
}

// An avroPlace names a nested record by its path alone. Avro resolves records by name, so the name
// must not change when anything else in the schema does.
type avroPlace struct {
	// field is the nearest field's name, for people.
	field string
	path  [sha256.Size]byte
}

func (p avroPlace) enter(step string) avroPlace {
	p.path = sha256.Sum256(append(p.path[:], step...))
	return p
}

func (p avroPlace) record(fields document.Node) document.Node {
	const longest = 40
	return object(pair("type", "record"), pair("name", fmt.Sprintf("%.*s_%x", longest, p.field, p.path[:8])), member("fields", fields))
}

func (p avroPlace) fields(fields []schema.Field) document.Node {
	nodes := make([]document.Node, len(fields))
	for i, field := range fields {
		place := p.enter("." + field.Name)
		place.field = avroName(field.Name)
		n := object(pair("name", place.field), member("type", place.fieldSchema(field.FieldSchema)))
		if field.Nullable {
			n.Children = append(n.Children, member("default", document.Node{}))
		}
		if doc, ok := docOf(field.Metadata); ok {
			n.Children = append(n.Children, pair("doc", doc))
		}
		if place.field != field.Name {
			n.Children = append(n.Children, pair(avroProperty+"name", field.Name))
		}
		nodes[i] = withMetadata(n, "metadata", field.Metadata)
	}
	return list(nodes...)
}

// withMetadata adds metadata as a string, so that no Avro library can round its numbers.
func withMetadata(n document.Node, property string, m schema.Metadata) document.Node {
	if !m.IsZero() {
		n.Children = append(n.Children, pair(avroProperty+property, m.String()))
	}
	return n
}

var looksEscaped = regexp.MustCompile(`^_x[0-9A-F]{4}`)

// avroName writes each character that Avro does not allow as _xHHHH_. To keep names distinct, an
// underscore that seems to start such an escape is escaped too.
func avroName(name string) string {
	if name == "__proto__" { // which JavaScript libraries would take for the record's prototype
		return "_x005F__proto__"
	}
	var b strings.Builder
	for i, r := range name {
		letter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		laterDigit := '0' <= r && r <= '9' && i > 0
		plainUnderscore := r == '_' && !looksEscaped.MatchString(name[i:])
		if letter || laterDigit || plainUnderscore {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "_x%04X_", r)
		}
	}
	return b.String()
}

func (p avroPlace) fieldSchema(f schema.FieldSchema) document.Node {
	if f.Nullable {
		return list(str("null"), p.dataType(f.Type))
	}
	return p.dataType(f.Type)
}

func (p avroPlace) dataType(t schema.Type) document.Node {
	switch t := t.(type) {
	case schema.Decimal:
		precision, scale := t.Digits()
		n := object(pair("type", "bytes"), pair("logicalType", "decimal"), member("precision", integer(precision)), member("scale", integer(scale)))
		if t.Precision == nil {
			n.Children = append(n.Children, member(avroProperty+"precisionOmitted", boolean(true)))
		}
		if t.Scale == nil {
			n.Children = append(n.Children, member(avroProperty+"scaleOmitted", boolean(true)))
		}
		return n
	case schema.Struct:
		return p.record(p.fields(t.Fields))
	case schema.Array:
		return withMetadata(object(pair("type", "array"), member("items", p.enter(fieldpath.Items).fieldSchema(t.Items))), "itemsMetadata", t.Items.Metadata)
	case schema.Map:
		if t.Key.Type == schema.String && !t.Key.Nullable {
			n := object(pair("type", "map"), member("values", p.enter(fieldpath.Value).fieldSchema(t.Value)))
			return withMetadata(withMetadata(n, "keyMetadata", t.Key.Metadata), "valueMetadata", t.Value.Metadata)
		}
		// Avro's maps take only strings as keys.
		entry := p.enter(fieldpath.Key)
		entries := entry.record(entry.fields([]schema.Field{{Name: "key", FieldSchema: t.Key}, {Name: "value", FieldSchema: t.Value}}))
		return object(pair("type", "array"), member("items", entries), pair(avroProperty+"type", "map"))
	}
	switch t {
	case schema.Byte, schema.Short:
		return object(pair("type", "int"), pair(avroProperty+"type", t.String()))
	case schema.Integer:
		return str("int")
	case schema.Binary:
		return str("bytes")
	case schema.Date:
		return object(pair("type", "int"), pair("logicalType", "date"))
	case schema.Timestamp:
		return object(pair("type", "long"), pair("logicalType", "timestamp-millis"))
	}
	return str(t.String())
}

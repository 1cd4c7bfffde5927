package convert

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

func (r *reader) spark(root *document.Node) *schema.Schema {
	if !r.expectStruct(root) {
		return nil
	}
	r.reportOtherRootMembers(root, "type", "fields")
	return &schema.Schema{Fields: r.sparkFields(root)}
}

func (r *reader) sparkFields(n *document.Node) []schema.Field {
	return r.fields(r.required(n, "fields"), "name", func(field *document.Node) schema.FieldSchema {
		r.reportOtherMembers(field, "name", "type", "nullable", "metadata")
		return schema.FieldSchema{
			Type: r.sparkType(r.required(field, "type")), Nullable: r.flag(field.Member("nullable"), true), Metadata: r.metadata(field.Member("metadata")),
		}
	})
}

var (
	decimalName = regexp.MustCompile(`^decimal\(\s*(\d{1,4})\s*,\s*(-?\d{1,4})\s*\)$`)
	sparkText   = regexp.MustCompile(`^((var)?char\(\s*\d+\s*\)|string collate .*)$`)
	// sparkOnly matches the types of Spark's that have no counterpart.
	sparkOnly = regexp.MustCompile(`^(variant|void|null|calendarinterval|interval( .*)?|(time|geometry|geography)(\(.*\))?)$`)
)

// parseDecimal reads a name such as decimal(9,2), as Spark and Iceberg write it.
func parseDecimal(name string) (schema.Decimal, bool) {
	digits := decimalName.FindStringSubmatch(name)
	if digits == nil {
		return schema.Decimal{}, false
	}
	precision, _ := strconv.Atoi(digits[1])
	scale, _ := strconv.Atoi(digits[2])
	return schema.NewDecimal(precision, scale), true
}

func (r *reader) sparkType(n *document.Node) schema.Type {
	if n == nil {
		return nil
	}
	inner := func(suffix, member string, nullable bool) schema.FieldSchema {
		return r.inner(suffix, r.required(n, member), func(n *document.Node) schema.FieldSchema {
			return schema.FieldSchema{Type: r.sparkType(n), Nullable: nullable}
		})
	}
	kind := n
	if n.Kind == document.Object {
		kind = r.required(n, "type")
	}
	name := r.text(kind)
	switch name {
	case "struct":
		r.reportOtherMembers(n, "type", "fields")
		return schema.Struct{Fields: r.sparkFields(n)}
	case "array":
		r.reportOtherMembers(n, "type", "elementType", "containsNull")
		return schema.Array{Items: inner(fieldpath.Items, "elementType", r.flag(n.Member("containsNull"), true))}
	case "map":
		r.reportOtherMembers(n, "type", "keyType", "valueType", "valueContainsNull")
		return schema.Map{Key: inner(fieldpath.Key, "keyType", false), Value: inner(fieldpath.Value, "valueType", r.flag(n.Member("valueContainsNull"), true))}
	case "udt":
		return r.carry(n, "a user-defined type", string(appendSparkIdentity(nil, n)), "cast it to its sqlType")
	}
	r.reportOtherMembers(n, "type")
	return r.sparkPrimitive(n, name)
}

func (r *reader) sparkPrimitive(n *document.Node, name string) schema.Type {
	const hint = "cast it to a struct, a string or a number"
	if d, ok := parseDecimal(name); ok {
		return r.decimal(n, d)
	}
	switch {
	case name == "decimal":
		return schema.NewDecimal(10, 0) // Spark's default
	case name == "timestamp", name == "timestamp_ltz":
		return r.encoded(r.lossy(n, "Spark's timestamp, in microseconds,", schema.Timestamp, "digits past the millisecond are lost"), inMicros)
	case name == "timestamp_ntz":
		return r.encoded(r.lossy(n, name, schema.Timestamp, lostZone+"; digits past the millisecond are lost"), inMicros)
	case sparkText.MatchString(name):
		return r.lossy(n, text.Quote(name), schema.String, "its length or collation is dropped")
	case primitiveNamed(name) != nil:
		return primitiveNamed(name)
	case sparkOnly.MatchString(name):
		return r.carry(n, "the type "+text.Quote(name), name, hint)
	}
	return r.refuse(n, "the type "+text.Quote(name), hint)
}

// appendSparkIdentity appends what decides how a type's values are encoded. That leaves out its fields'
// metadata, where comments are, and the order of members. Stored digests depend on this text.
func appendSparkIdentity(out []byte, n *document.Node) []byte {
	switch n.Kind {
	case document.Object:
		out = append(out, '{')
		for _, name := range []string{"type", "name", "nullable", "sqlType", "fields", "elementType", "containsNull", "keyType", "valueType", "valueContainsNull"} {
			if value := n.Member(name); value != nil {
				out = append(out, name+":"...)
				out = appendSparkIdentity(out, value)
			}
		}
		return append(out, '}')
	case document.Array:
		for i := range n.Children {
			out = appendSparkIdentity(out, &n.Children[i])
		}
		return out
	default:
		return n.AppendJSON(out)
	}
}

func (w *writer) spark(s *schema.Schema) document.Node {
	if len(s.KeyFieldNames) > 0 {
		w.reportAtPath(loss, keyPath, "the key is dropped, as Spark's schema has none", "to convert back, give --key")
	}
	if s.CDC != nil {
		w.reportAtPath(loss, cdcPath, "CDC is dropped, as Spark's schema has none", "to convert back, give --deletion-field and --ordering-field")
	}
	return w.sparkType(schema.Struct{Fields: s.Fields})
}

func (w *writer) sparkType(t schema.Type) document.Node {
	inner := func(f schema.FieldSchema) document.Node {
		if !f.Metadata.IsZero() {
			w.report(loss, nil, "the metadata is dropped, as Spark has it on fields only", "")
		}
		return w.sparkType(f.Type)
	}
	switch t := t.(type) {
	case schema.Decimal:
		precision, scale := w.digits(t)
		return str(fmt.Sprintf("decimal(%d,%d)", precision, scale))
	case schema.Struct:
		return object(pair("type", "struct"), member("fields", w.fields(t.Fields, func(f schema.Field) document.Node {
			return object(pair("name", f.Name), member("type", w.sparkType(f.Type)), member("nullable", boolean(f.Nullable)), member("metadata", w.sparkMetadata(f.Metadata)))
		})))
	case schema.Array:
		return object(pair("type", "array"), member("elementType", w.inner(fieldpath.Items, t.Items, inner)), member("containsNull", boolean(t.Items.Nullable)))
	case schema.Map:
		key := w.inner(fieldpath.Key, t.Key, func(f schema.FieldSchema) document.Node {
			if f.Nullable {
				w.report(loss, nil, "the key becomes required, as a Spark map has no null key", "")
			}
			return inner(f)
		})
		return object(pair("type", "map"), member("keyType", key),
			member("valueType", w.inner(fieldpath.Value, t.Value, inner)), member("valueContainsNull", boolean(t.Value.Nullable)))
	}
	return str(t.String())
}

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
	return &schema.Schema{Fields: r.sparkFields(root)}
}

func (r *reader) sparkFields(n *document.Node) []schema.Field {
	return r.fields(r.required(n, "fields"), "name", func(field *document.Node) schema.FieldSchema {
		return schema.FieldSchema{
			Type: r.sparkType(r.required(field, "type")), Nullable: r.flag(field.Member("nullable"), true), Metadata: r.metadata(field.Member("metadata")),
		}
	})
}

var (
	sparkDecimal = regexp.MustCompile(`^decimal\(\s*(\d{1,4})\s*,\s*(-?\d{1,4})\s*\)$`)
	sparkText    = regexp.MustCompile(`^((var)?char\(\s*\d+\s*\)|string collate .*)$`)
)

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
	if digits := sparkDecimal.FindStringSubmatch(name); digits != nil {
		precision, _ := strconv.Atoi(digits[1])
		scale, _ := strconv.Atoi(digits[2])
		return r.decimal(n, schema.NewDecimal(precision, scale))
	}
	switch {
	case name == "struct":
		return schema.Struct{Fields: r.sparkFields(n)}
	case name == "array":
		return schema.Array{Items: inner(fieldpath.Items, "elementType", r.flag(n.Member("containsNull"), true))}
	case name == "map":
		return schema.Map{Key: inner(fieldpath.Key, "keyType", false), Value: inner(fieldpath.Value, "valueType", r.flag(n.Member("valueContainsNull"), true))}
	case name == "decimal":
		return schema.NewDecimal(10, 0) // Spark's default
	case name == "timestamp":
		return r.lossy(n, "Spark's timestamp, in microseconds,", schema.Timestamp, "digits past the millisecond are lost")
	case name == "timestamp_ntz":
		return r.lossy(n, name, schema.Timestamp, lostZone+"; digits past the millisecond are lost")
	case sparkText.MatchString(name):
		return r.lossy(n, text.Quote(name), schema.String, "its length or collation is dropped")
	case primitiveNamed(name) != nil:
		return primitiveNamed(name)
	}
	return r.refuse(n, "the type "+text.Quote(name), "cast it to a struct, a string or a number")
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

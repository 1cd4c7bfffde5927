package convert

import (
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

func (r *reader) debezium(root *document.Node) *schema.Schema {
	r.changeLog = true
	if after := connectMember(root, "after"); after != nil && connectMember(root, "before") != nil && connectMember(root, "op") != nil {
		r.report(loss, root, "the envelope is dropped, and the fields are those of the row after a change",
			"flatten the records likewise, as Debezium's ExtractNewRecordState does")
		root, r.enveloped = after, true
	}
	return &schema.Schema{Fields: r.connectFields(root)}
}

// connectMember returns a field of a Kafka Connect struct, or nil.
func connectMember(n *document.Node, name string) *document.Node {
	if fields := n.Member("fields"); fields != nil {
		for i := range fields.Children {
			if field, _ := fields.Children[i].Member("field").AsString(); field == name {
				return &fields.Children[i]
			}
		}
	}
	return nil
}

func (r *reader) connectFields(n *document.Node) []schema.Field {
	return r.fields(r.required(n, "fields"), "field", r.connectField)
}

func (r *reader) connectField(n *document.Node) schema.FieldSchema {
	f := schema.FieldSchema{Type: r.connectType(n), Nullable: r.flag(n.Member("optional"), false), Metadata: r.docMetadata(n)}
	r.reportDropped(n, f.Metadata)
	return f
}

func (r *reader) connectType(n *document.Node) schema.Type {
	kind, semantic := r.text(r.required(n, "type")), r.text(n.Member("name"))
	var base schema.Type
	switch kind {
	case "struct":
		if semantic == "io.debezium.data.VariableScaleDecimal" {
			return r.refuse(n, "a decimal with no fixed scale", "give the column a scale, or set decimal.handling.mode to string")
		}
		if strings.HasPrefix(semantic, "io.debezium.data.") {
			r.lossy(n, semantic, schema.Struct{}, "its meaning is dropped")
		}
		return schema.Struct{Fields: r.connectFields(n)}
	case "array":
		return schema.Array{Items: r.inner(fieldpath.Items, r.required(n, "items"), r.connectField)}
	case "map":
		return schema.Map{Key: r.inner(fieldpath.Key, r.required(n, "keys"), r.connectField), Value: r.inner(fieldpath.Value, r.required(n, "values"), r.connectField)}
	case "int8":
		base = schema.Byte
	case "int16":
		base = schema.Short
	case "int32":
		base = schema.Integer
	case "int64":
		base = schema.Long
	case "bytes":
		base = schema.Binary
	case "float", "float32":
		base = schema.Float
	case "double", "float64":
		base = schema.Double
	case "boolean", "string":
		base = primitiveNamed(kind)
	default:
		return r.refuse(n, "the type "+text.Quote(kind), "")
	}
	return r.connectSemantic(n, semantic, base)
}

func (r *reader) connectSemantic(n *document.Node, semantic string, base schema.Type) schema.Type {
	name := strings.TrimPrefix(strings.TrimPrefix(semantic, "io.debezium."), "org.apache.kafka.connect.")
	// Debezium writes zoned times as text and the others as numbers. Any other time counts as unknown.
	isTime := strings.HasPrefix(name, "time.") || name == "data.Date" || name == "data.Timestamp"
	isText, shouldBeText := base == schema.String, strings.HasPrefix(name, "time.Zoned")
	if isTime && isText != shouldBeText {
		name = semantic
	}
	switch name {
	case "":
		return base
	case "data.Date", "time.Date":
		return schema.Date
	case "data.Timestamp":
		return schema.Timestamp
	case "time.Timestamp":
		return r.lossy(n, semantic, schema.Timestamp, lostZone)
	case "time.MicroTimestamp", "time.NanoTimestamp":
		return r.lossy(n, semantic, schema.Timestamp, lostZone+"; "+lostMicros)
	case "time.ZonedTimestamp":
		return r.lossy(n, semantic, schema.Timestamp, "its values are text that must be parsed; their offset, and digits past the millisecond, are lost")
	case "data.Time", "time.Time", "time.MicroTime", "time.NanoTime":
		return r.lossy(n, semantic, base, lostTime)
	case "data.Enum", "data.EnumSet":
		return r.lossy(n, semantic, base, lostValues)
	case "data.Decimal":
		parameters := r.required(n, "parameters")
		d := schema.Decimal{Precision: r.number(r.member(parameters, "connect.decimal.precision")), Scale: r.number(r.required(parameters, "scale"))}
		if d.Precision == nil {
			d.Precision = new(38)
			r.lossy(n, "a decimal with no precision", d, "longer values will not fit")
		}
		return r.decimal(n, d)
	}
	return r.lossy(n, text.Quote(semantic), base, "its meaning is dropped")
}

// fitDebezium gives a row the CDC fields that the user has named. An envelope holds those outside
// the row, and flattening may write the deletion flag as text.
func (r *reader) fitDebezium(s *schema.Schema) {
	for _, want := range []schema.Field{
		{Name: s.CDC.DeletionFieldName, FieldSchema: schema.FieldSchema{Type: schema.Boolean}},
		{Name: s.CDC.OrderingFieldName, FieldSchema: schema.FieldSchema{Type: schema.Long}},
	} {
		path := fieldpath.Name(want.Name)
		switch i := slices.IndexFunc(s.Fields, func(f schema.Field) bool { return f.Name == want.Name }); {
		case i < 0 && r.enveloped:
			s.Fields = append(s.Fields, want)
			r.reportAtPath(loss, path, "the row has no such field, so a "+want.Type.String()+" is added", "fill it from the envelope when you flatten the records")
		case i >= 0 && want.Type == schema.Boolean && s.Fields[i].Type == schema.String:
			s.Fields[i].Type = schema.Boolean
			r.reportAtPath(loss, path, "string becomes boolean, as a deletion field must be", `cast its values "true" and "false"`)
		}
	}
}

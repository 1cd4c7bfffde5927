// Package connect reads Kafka Connect's schemas, and knows what Debezium sends. Package avro maps
// Connect's types through it, so a table gets the same schema from either of Connect's converters.
package connect

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// The names of Connect's own semantic types start with Prefix.
const (
	Prefix             = "org.apache.kafka.connect."
	DecimalName        = Prefix + "data.Decimal"
	PrecisionParameter = "connect.decimal.precision"
)

// Read reads a schema as Connect's JSON converter writes it. Of an envelope, it returns the row.
func Read(r *mapping.Reader, root *document.Node) *schema.Schema {
	if !r.ExpectStruct(root, membersOf("struct")...) {
		return nil
	}
	r.Origin.IsChangeLog = true
	name, _ := root.Member("name").AsString()
	NoteName(r, name)
	field := func(name string) *document.Node { return FieldNamed(root, "field", name) }
	after := field("after")
	sourceKind, _ := field("source").Member("type").AsString()
	signs := Signs{Name: name, ByConnect: true, HasOp: field("op") != nil, HasBefore: field("before") != nil, HasSourceStruct: sourceKind == "struct"}
	if after != nil && signs.MeanEnvelope() {
		if kind, _ := after.Member("type").AsString(); kind == "struct" {
			OpenEnvelope(r, root, func(aside *mapping.Reader) schema.Type { return readType(aside, field("source")) })
			root = after
		} else if semantic, _ := after.Member("name").AsString(); RefuseDocuments(r, root, semantic) {
			return nil
		}
	}
	return &schema.Schema{Fields: readFields(r, root)}
}

// innerMembers hold the types inside a type of each kind.
var innerMembers = map[string][]string{"struct": {"fields"}, "array": {"items"}, "map": {"keys", "values"}}

// membersOf returns the members that Kafka Connect's JSON has for a type of this kind.
func membersOf(kind string) []string {
	return append([]string{"type", "field", "optional", "name", "version", "doc", "parameters", "default"}, innerMembers[kind]...)
}

func readFields(r *mapping.Reader, n *document.Node) []schema.Field {
	return r.Fields(r.Required(n, "fields"), "field", func(r *mapping.Reader, n *document.Node) schema.FieldSchema {
		return r.ReadDefault(r.WithEncoding(readValue(r, n)), n.Member("default"), base64.StdEncoding.DecodeString)
	})
}

// readValue reads a field, or what an array or a map holds.
func readValue(r *mapping.Reader, n *document.Node) schema.FieldSchema {
	doc := ColumnDoc(n.Member("name"), n.Member("doc"))
	return schema.FieldSchema{Type: readType(r, n), Nullable: r.Flag(n.Member("optional"), false), Metadata: r.DocMetadata(doc)}
}

// Struct maps a struct by its semantic name. It calls read only if the result has fields.
func Struct(r *mapping.Reader, n *document.Node, semantic string, read func() []schema.Field) schema.Type {
	if semantic == "io.debezium.data.VariableScaleDecimal" {
		return r.Carry(n, "a decimal with no fixed scale", semantic, "give the column a scale, set decimal.handling.mode to string")
	}
	if strings.HasPrefix(semantic, "io.debezium.data.") {
		r.Lossy(n, text.Quote(semantic), schema.Struct{}, "its meaning is dropped")
	}
	return schema.Struct{Fields: read()}
}

// ReportCollectionName warns of an array or a map to which Debezium gives a meaning, such as a vector.
func ReportCollectionName(r *mapping.Reader, n *document.Node, semantic string) {
	if strings.HasPrefix(semantic, "io.debezium.") {
		r.Report(mapping.Loss, n, text.Quote(semantic)+" becomes a plain array or map: its meaning is dropped", "")
	}
}

var primitives = map[string]schema.Type{
	"int8": schema.Byte, "int16": schema.Short, "int32": schema.Integer, "int64": schema.Long,
	"float": schema.Float, "float32": schema.Float, "double": schema.Double, "float64": schema.Double,
	"boolean": schema.Boolean, "string": schema.String, "bytes": schema.Binary,
}

func readType(r *mapping.Reader, n *document.Node) schema.Type {
	kind, semantic := r.Text(r.Required(n, "type")), r.Text(n.Member("name"))
	r.ReportOtherMembers(n, membersOf(kind)...)
	switch kind {
	case "struct":
		return Struct(r, n, semantic, func() []schema.Field { return readFields(r, n) })
	case "array":
		ReportCollectionName(r, n, semantic)
		return schema.Array{Items: r.Inner(fieldpath.Items, r.Required(n, "items"), readValue)}
	case "map":
		ReportCollectionName(r, n, semantic)
		return schema.Map{Key: r.Inner(fieldpath.Key, r.Required(n, "keys"), readValue), Value: r.Inner(fieldpath.Value, r.Required(n, "values"), readValue)}
	}
	base := primitives[kind]
	if base == nil {
		return r.Refuse(n, "the type "+text.Quote(kind), "Kafka Connect has no such type; check its spelling, which is in lower case")
	}
	return Semantic(r, n, semantic, n.Member("parameters"), base)
}

// Semantic maps a primitive type, base, by its semantic name, which may be empty.
func Semantic(r *mapping.Reader, n *document.Node, semantic string, parameters *document.Node, base schema.Type) schema.Type {
	name := strings.TrimPrefix(strings.TrimPrefix(semantic, "io.debezium."), Prefix)
	// Debezium writes zoned times as text and the others as numbers. Any other time counts as unknown.
	isTime := strings.HasPrefix(name, "time.") || name == "data.Date" || name == "data.Timestamp"
	fits := base == schema.Integer || base == schema.Long
	if strings.HasPrefix(name, "time.Zoned") {
		fits = base == schema.String
	}
	if isTime && !fits {
		name = semantic
	}
	switch name {
	case "":
		return base
	case "data.Date", "time.Date":
		return schema.Date
	case "data.Timestamp":
		return r.Encoded(schema.Timestamp, mapping.InMillis)
	case "time.Timestamp":
		return r.Encoded(r.Lossy(n, semantic, schema.Timestamp, mapping.LostZone), mapping.InMillis)
	case "time.MicroTimestamp":
		return r.Encoded(r.Lossy(n, semantic, schema.Timestamp, mapping.LostZone+"; "+mapping.LostMicros), mapping.InMicros)
	case "time.NanoTimestamp":
		return r.Encoded(r.Lossy(n, semantic, schema.Timestamp, mapping.LostZone+"; "+mapping.LostMicros), mapping.InNanos)
	case "time.ZonedTimestamp":
		const lost = "its values are text that must be parsed; their offset, and digits past the millisecond, are lost"
		return r.Encoded(r.Lossy(n, semantic, schema.Timestamp, lost), mapping.AsText)
	case "data.Time", "time.Time":
		return r.Encoded(r.Lossy(n, semantic, base, mapping.LostTime), "time-millis")
	case "time.MicroTime":
		return r.Encoded(r.Lossy(n, semantic, base, mapping.LostTime), "time-micros")
	case "time.NanoTime":
		return r.Encoded(r.Lossy(n, semantic, base, mapping.LostTime), "time-nanos")
	case "time.MicroDuration":
		return r.Encoded(r.Lossy(n, semantic, base, mapping.LostDuration), "duration-micros")
	case "time.NanoDuration":
		return r.Encoded(r.Lossy(n, semantic, base, mapping.LostDuration), "duration-nanos")
	case "data.Enum", "data.EnumSet":
		return r.Lossy(n, semantic, base, mapping.LostValues)
	case "data.Decimal":
		if parameters == nil {
			r.Required(n, "parameters")
		}
		return Decimal(r, n, r.Number(r.Member(parameters, PrecisionParameter)), r.Number(r.Required(parameters, "scale")))
	}
	return r.Lossy(n, text.Quote(semantic), base, "its meaning is dropped")
}

// Decimal maps a decimal, whose precision may be nil for unknown.
func Decimal(r *mapping.Reader, n *document.Node, precision, scale *int) schema.Type {
	d := schema.Decimal{Precision: precision, Scale: scale}
	if precision == nil {
		d.Precision = new(38 + min(*cmp.Or(scale, new(0)), 0))
		r.Lossy(n, "a decimal with no precision", d, "longer values will not fit")
	}
	return r.Decimal(n, d)
}

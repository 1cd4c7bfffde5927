package convert

import (
	"cmp"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

func (r *reader) avroScalar(n *document.Node, name string) schema.Type {
	base := primitiveNamed(name)
	switch narrow, _ := cmp.Or(r.member(n, avroProperty+"type"), r.member(n, "connect.type")).AsString(); {
	case name == "int" && (narrow == "byte" || narrow == "int8"):
		base = schema.Byte
	case name == "int" && (narrow == "short" || narrow == "int16"):
		base = schema.Short
	case name == "int":
		base = schema.Integer
	case name == "bytes", name == "fixed":
		base = schema.Binary
	}
	const longest = 200 // more than a message shows
	logical := text.Shorten(r.logicalTypeOf(n), longest)
	semantic := text.Shorten(r.text(r.member(n, "connect.name")), longest)
	parameters := r.member(n, "connect.parameters")
	// Where Kafka Connect's converter has left a meaning of its own, that maps as it does in JSON.
	byConnect := logical == "" || strings.HasPrefix(semantic, "io.debezium.") || strings.HasPrefix(semantic, connectPrefix)
	switch {
	case name == "fixed":
		t := r.avroFixed(n, logical)
		size := "fixed(" + text.Shorten(cmp.Or(r.member(n, "size"), new(document.Node)).Text, longest) + ")"
		switch {
		case r.encoding == "":
			return r.encoded(t, size)
		case strings.HasPrefix(r.encoding, opaquePrefix):
			return r.encoded(t, opaqueEncoding(r.encoding+size))
		}
		return t // a default needs the scale that this encoding has
	case logical == "" && semantic == connectPrefix+"data.Decimal" && !isWholeNumber(r.member(parameters, "scale")):
		return r.lossy(n, "Kafka Connect's decimal without a scale", base, "its meaning is dropped")
	case byConnect && (logical != "decimal" || r.member(parameters, precisionParameter) != nil || r.member(n, "precision") == nil && parameters != nil):
		t := r.connectSemantic(n, semantic, parameters, base)
		if unit := strings.TrimPrefix(logical, "local-"); strings.HasPrefix(unit, "time") && r.encoding != "" && r.encoding != unit {
			r.report(loss, n, "the logicalType "+text.Quote(logical)+" and the connect.name "+text.Quote(semantic)+" disagree, and the logicalType is recorded",
				"mend the one that is wrong")
			return r.encoded(t, unit)
		}
		return t
	}
	return r.avroLogical(n, logical, name, base)
}

// logicalTypeOf returns a type's logical type, or "". Avro ignores one that is not valid.
func (r *reader) logicalTypeOf(n *document.Node) string {
	given := r.member(n, "logicalType")
	logical, ok := given.AsString()
	if given != nil && !ok {
		r.report(loss, given, "a logicalType that is not a string means nothing to Avro, and is dropped", "")
	}
	return logical
}

func (r *reader) avroFixed(n *document.Node, logical string) schema.Type {
	if logical == "" {
		return r.lossy(n, "fixed", schema.Binary, "its length is no longer fixed")
	}
	return r.avroLogical(n, logical, "fixed", schema.Binary)
}

func (r *reader) avroLogical(n *document.Node, logical, name string, base schema.Type) schema.Type {
	unit := strings.TrimPrefix(logical, "local-")
	switch logical + " " + name {
	case "date int":
		return schema.Date
	case "timestamp-millis long":
		if r.ours {
			return schema.Timestamp
		}
		return r.encoded(schema.Timestamp, unit)
	case "timestamp-micros long", "timestamp-nanos long":
		return r.encoded(r.lossy(n, logical, schema.Timestamp, lostMicros), unit)
	case "local-timestamp-millis long":
		return r.encoded(r.lossy(n, logical, schema.Timestamp, lostZone), unit)
	case "local-timestamp-micros long", "local-timestamp-nanos long":
		return r.encoded(r.lossy(n, logical, schema.Timestamp, lostZone+"; "+lostMicros), unit)
	case "time-millis int", "time-micros long":
		return r.encoded(r.lossy(n, logical, base, lostTime), logical)
	case "big-decimal bytes":
		return r.carry(n, "big-decimal, which has no fixed scale,", logical, "use a decimal with a precision and a scale")
	case "decimal bytes", "decimal fixed":
		if scale := r.member(n, "scale"); !isWholeNumber(r.member(n, "precision")) || scale != nil && !isWholeNumber(scale) {
			return r.lossy(n, "a decimal without whole numbers for its precision and scale", base, "Avro ignores such a logical type")
		}
		return r.avroDecimal(n)
	}
	return r.lossy(n, "the logical type "+text.Quote(logical), base, "its meaning is dropped")
}

func (r *reader) avroDecimal(n *document.Node) schema.Type {
	d := schema.Decimal{Precision: r.number(r.member(n, "precision")), Scale: cmp.Or(r.number(r.member(n, "scale")), new(0))}
	if semantic, _ := r.member(n, "connect.name").AsString(); semantic == connectPrefix+"data.Decimal" && d.Precision != nil && *d.Precision == unknownPrecision {
		return r.connectDecimal(n, nil, d.Scale)
	}
	if r.member(n, avroProperty+"precisionOmitted").IsTrue() {
		d.Precision = nil
	}
	if r.member(n, avroProperty+"scaleOmitted").IsTrue() {
		d.Scale = nil
	}
	return r.decimal(n, d)
}

package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/convert/connect"
	"github.com/streamschema/registry/internal/pipeline/pull/debezium"
)

// A connectType is a column's type as Debezium describes it. The converter takes it from there, so a
// table gets the same schema from its catalog as from its connector.
type connectType struct {
	Field      string            `json:"field,omitzero"`
	Type       string            `json:"type"`
	Name       string            `json:"name,omitzero"`
	Optional   bool              `json:"optional"`
	Doc        string            `json:"doc,omitzero"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Items      *connectType      `json:"items,omitzero"`
	Keys       *connectType      `json:"keys,omitzero"`
	Values     *connectType      `json:"values,omitzero"`
	Fields     []connectType     `json:"fields,omitzero"`
}

// named returns a type with one of Debezium's semantic names.
func named(kind, name string) connectType {
	return connectType{Type: kind, Name: "io.debezium." + name}
}

var (
	wellKnownBinary = connectType{Field: "wkb", Type: "bytes"}
	referenceSystem = connectType{Field: "srid", Type: "int32", Optional: true}
	pointFields     = []connectType{{Field: "x", Type: "double"}, {Field: "y", Type: "double"}, {Field: "wkb", Type: "bytes", Optional: true}, referenceSystem}
	// A geometry is optional even in a NOT NULL column, as are a circle and a line.
	geometry = connectType{Type: "struct", Optional: true, Fields: []connectType{
		wellKnownBinary, referenceSystem,
		{Field: "extensions", Type: "map", Optional: true, Keys: &connectType{Type: "string"}, Values: &connectType{Type: "string"}},
	}}
)

// plainTypes are those that depend on no modifier and no mode, by name.
var plainTypes = map[string]connectType{
	"bool": {Type: "boolean"},
	"int2": {Type: "int16"}, "int4": {Type: "int32"}, "int8": {Type: "int64"}, "oid": {Type: "int64"},
	"float4": {Type: "float"}, "float8": {Type: "double"},
	"uuid": named("string", "data.Uuid"), "json": named("string", "data.Json"), "jsonb": named("string", "data.Json"),
	"xml": named("string", "data.Xml"), "ltree": named("string", "data.Ltree"), "tsvector": named("string", "data.Tsvector"),
	"timestamptz": named("string", "time.ZonedTimestamp"), "timetz": named("string", "time.ZonedTime"),
	"vector":  {Type: "array", Items: &connectType{Type: "double"}},
	"halfvec": {Type: "array", Items: &connectType{Type: "float"}},
	"sparsevec": {Type: "struct", Fields: []connectType{
		{Field: "dimensions", Type: "int16"}, {Field: "vector", Type: "map", Keys: &connectType{Type: "int16"}, Values: &connectType{Type: "double"}},
	}},
	"geometry": geometry, "box": geometry, "lseg": geometry, "path": geometry, "polygon": geometry,
	"geography": {Type: "struct", Fields: []connectType{wellKnownBinary, referenceSystem}},
	"point":     {Type: "struct", Fields: pointFields},
	"circle":    {Type: "struct", Optional: true, Fields: []connectType{{Field: "center", Type: "struct", Fields: pointFields}, {Field: "radius", Type: "double"}}},
	"line":      {Type: "struct", Optional: true, Fields: []connectType{{Field: "a", Type: "double"}, {Field: "b", Type: "double"}, {Field: "c", Type: "double"}}},
}

// textTypes are sent as strings with no semantic name.
var textTypes = []string{
	"text", "varchar", "bpchar", "char", "name", "citext", "inet", "cidr", "macaddr", "macaddr8", "isbn",
	"int4range", "int8range", "numrange", "tsrange", "tstzrange", "daterange",
}

var (
	// notInArrays are the types whose arrays Debezium leaves out, though it knows them.
	notInArrays = []string{"money", "name", "interval", "varbit", "xml", "point"}
	// requiredInArrays are the items that cannot be null. Nor can enums.
	requiredInArrays = []string{"tsvector", "isbn", "vector", "halfvec", "sparsevec"}
)

// A typeMapper maps a database's types in a connector's modes.
type typeMapper struct {
	types map[uint32]*dataType
	modes debezium.Modes
}

// connectType maps a type with its modifier, which is -1 for none. It reports whether Debezium sends the type.
func (m typeMapper) connectType(oid uint32, modifier int32) (_ connectType, isSent bool) {
	t, modifier := m.base(oid, modifier)
	if t.isArray() {
		return m.arrayType(m.types[t.Element], modifier)
	}
	if known := m.knownType(t, modifier); known.Type != "" {
		return known, true
	}
	return m.binaryType(), m.modes.SendsUnknownTypes
}

// knownType returns the zero value for a type that Debezium does not know.
func (m typeMapper) knownType(t *dataType, modifier int32) connectType {
	switch name := t.Name; {
	case t.Kind == "e":
		enum := named("string", "data.Enum")
		enum.Parameters = map[string]string{"allowed": strings.Join(t.Labels, ",")}
		return enum
	case (t.Kind == "b" || t.Kind == "r") && slices.Contains(textTypes, name):
		return connectType{Type: "string"}
	case t.Kind != "b":
		return connectType{}
	case (name == "bit" || name == "varbit") && modifier == 1:
		return connectType{Type: "boolean"}
	case name == "bit" || name == "varbit":
		bits := named("bytes", "data.Bits")
		bits.Parameters = map[string]string{"length": fmt.Sprint(modifier)}
		return bits
	case name == "bytea":
		return m.binaryType()
	case name == "numeric" || name == "money":
		return m.decimalType(name, modifier)
	case name == "date" || name == "time" || name == "timestamp":
		return m.timeType(name, modifier)
	case name == "interval" && m.modes.Interval == "string":
		return named("string", "time.Interval")
	case name == "interval":
		return named("int64", "time.MicroDuration")
	case name == "hstore" && m.modes.Hstore == "map":
		return connectType{Type: "map", Keys: &connectType{Type: "string"}, Values: &connectType{Type: "string", Optional: true}}
	case name == "hstore":
		return plainTypes["json"]
	}
	return plainTypes[t.Name]
}

func (m typeMapper) arrayType(element *dataType, modifier int32) (_ connectType, isSent bool) {
	if base, _ := m.base(element.OID, modifier); base.Kind == "e" { // the one kind that it knows behind a domain here
		element = base
	}
	items := m.knownType(element, modifier)
	switch {
	case items.Type == "":
		return connectType{Type: "array", Items: new(m.binaryType())}, m.modes.SendsUnknownTypes
	case element.Kind == "b" && slices.Contains(notInArrays, element.Name):
		return connectType{}, false
	case element.Kind == "b" && element.Name == "bit": // which Debezium describes as if it were no array
		return items, true
	}
	items.Optional = element.Kind != "e" && !slices.Contains(requiredInArrays, element.Name)
	return connectType{Type: "array", Items: &items}, true
}

func (m typeMapper) binaryType() connectType {
	if m.modes.Binary == "bytes" {
		return connectType{Type: "bytes"}
	}
	return connectType{Type: "string"}
}

func (m typeMapper) decimalType(name string, modifier int32) connectType {
	switch {
	case m.modes.Decimal != "precise":
		return connectType{Type: m.modes.Decimal}
	case name == "money":
		return connectType{Type: "bytes", Name: connect.DecimalName, Parameters: map[string]string{"scale": fmt.Sprint(m.modes.MoneyDigits)}}
	case modifier < 0:
		return named("struct", "data.VariableScaleDecimal")
	}
	precision, scale := numericDigits(modifier)
	parameters := map[string]string{"scale": fmt.Sprint(scale), connect.PrecisionParameter: fmt.Sprint(precision)}
	return connectType{Type: "bytes", Name: connect.DecimalName, Parameters: parameters}
}

// numericDigits reads a modifier that holds, after a header of 4, the precision and the scale. Like
// Debezium, it takes a negative scale for a large one: -2 for 2046.
func numericDigits(modifier int32) (precision, scale int) {
	packed := int(modifier) - 4
	return packed >> 16, packed & 0xFFFF
}

// timeTypes has each mode's types for a date, a time and a timestamp. The adaptive modes go by the column's digits.
var timeTypes = map[string]map[string]connectType{
	"milliseconds": {"date": named("int32", "time.Date"), "time": named("int32", "time.Time"), "timestamp": named("int64", "time.Timestamp")},
	"microseconds": {"date": named("int32", "time.Date"), "time": named("int64", "time.MicroTime"), "timestamp": named("int64", "time.MicroTimestamp")},
	"nanoseconds":  {"date": named("int32", "time.Date"), "time": named("int64", "time.NanoTime"), "timestamp": named("int64", "time.NanoTimestamp")},
	"isostring":    {"date": named("string", "time.IsoDate"), "time": named("string", "time.IsoTime"), "timestamp": named("string", "time.IsoTimestamp")},
	"connect": {
		"date":      {Type: "int32", Name: connect.Prefix + "data.Date"},
		"time":      {Type: "int32", Name: connect.Prefix + "data.Time"},
		"timestamp": {Type: "int64", Name: connect.Prefix + "data.Timestamp"},
	},
}

func (m typeMapper) timeType(name string, digits int32) connectType {
	switch mode := m.modes.Time; {
	case !strings.HasPrefix(mode, "adaptive"):
		return timeTypes[mode][name]
	case digits < 0 || digits > 3 || name == "time" && mode == "adaptive_time_microseconds":
		return timeTypes["microseconds"][name]
	}
	return timeTypes["milliseconds"][name]
}

// base returns a type past any domains, with its modifier.
func (m typeMapper) base(oid uint32, modifier int32) (*dataType, int32) {
	t := m.types[oid]
	if t.Kind == "d" {
		return m.base(t.Base, t.Modifier)
	}
	return t, modifier
}

// scalar returns the type of a column or of its items, past any domains, with its modifier.
func (m typeMapper) scalar(oid uint32, modifier int32) (*dataType, int32) {
	t, modifier := m.base(oid, modifier)
	if t.isArray() {
		return m.scalar(t.Element, modifier)
	}
	return t, modifier
}

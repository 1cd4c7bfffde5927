package codec

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/twmb/avro"

	"github.com/streamschema/registry/internal/convert/connect"
)

// An encoding is how Avro writes a type.
type encoding uint8

const (
	asNothing encoding = iota
	asByte
	asVarint
	asFloat
	asDouble
	asBytes
	asFixed
	asEnum
	asUnion
	asRecord
	asArray
	asMap
)

// An avroType is a schema, as it is needed to decode.
type avroType struct {
	encoding encoding
	Type
	name string
	// parts are a union's branches, a record's fields, or the one type of an array's items or a map's values.
	parts   []*avroType
	fields  []avro.SchemaField
	symbols [][]byte
	size    int
	node    *avro.SchemaNode
}

// An avroField says what to do with a field of a record: keep it as a column, open it as a record, or skip it.
type avroField struct {
	*avroType
	// column is -1 unless it is kept.
	column int
	inner  []avroField
}

func (f *Form) compileAvro(references []string) error {
	parsed, err := parseAvro(f.Schema.Text, references)
	if err != nil {
		return err
	}
	root := avroCompiler{}.compile(parsed.Root(), "")
	if root == nil {
		return errors.New("it uses a type that it does not define")
	}
	f.RecordName = root.name
	if root.encoding != asRecord || root.Kind != Composite {
		f.avro = []avroField{f.keep("", root, Value{})}
		return nil
	}
	if f.IsEnvelope = root.isEnvelope(); f.IsEnvelope {
		f.avro = f.openEnvelope(root)
	} else {
		f.avro = f.keepFields("", root)
	}
	return nil
}

// parseAvro parses a schema after those that it refers to. They may refer to each other, in any order.
func parseAvro(text string, references []string) (*avro.Schema, error) {
	var cache avro.SchemaCache
	anyName := avro.WithLaxNames(nil)
	for left := len(references) + 1; len(references) < left; {
		left = len(references)
		references = slices.DeleteFunc(references, func(reference string) bool {
			_, err := cache.Parse(reference, anyName)
			return err == nil
		})
	}
	return cache.Parse(text, anyName)
}

func (f *Form) keep(name string, t *avroType, byDefault Value) avroField {
	f.Columns = append(f.Columns, Column{Name: name, TypeName: t.unlessNull().name, Default: byDefault, Type: t.unlessNull().Type, avro: t})
	return avroField{avroType: t, column: len(f.Columns) - 1}
}

func (f *Form) keepFields(prefix string, record *avroType) (kept []avroField) {
	for i, field := range record.fields {
		t := record.parts[i]
		kept = append(kept, f.keep(prefix+field.Name, t, avroDefault(&field, t.unlessNull().Type)))
	}
	return kept
}

// openEnvelope gives "before" and "after" the same columns. So a delete has the old row, and any other change the new.
func (f *Form) openEnvelope(envelope *avroType) (fields []avroField) {
	rowType := envelope.field("after")
	row := f.keepFields("", rowType)
	hasPassedAfter := false
	for i, field := range envelope.fields {
		t := envelope.parts[i]
		switch {
		case field.Name == "after", field.Name == "before" && t.unlessNull() == rowType && !hasPassedAfter:
			fields = append(fields, avroField{t, -1, row})
			hasPassedAfter = field.Name == "after"
		case field.Name == "source" && t.unlessNull().encoding == asRecord:
			fields = append(fields, avroField{t, -1, f.keepFields(sourcePrefix, t.unlessNull())})
		default:
			fields = append(fields, f.keep(envelopePrefix+field.Name, t, Value{}))
		}
	}
	return fields
}

func (t *avroType) isEnvelope() bool {
	isRecord := func(name string) bool { return t.field(name) != nil && t.field(name).encoding == asRecord }
	signs := connect.Signs{Name: t.name, HasOp: t.field("op") != nil, HasBefore: t.field("before") != nil, HasSourceStruct: isRecord("source")}
	return isRecord("after") && signs.MeanEnvelope()
}

// field returns the type of a record's field when it is not null, or nil if there is no such field.
func (t *avroType) field(name string) *avroType {
	if i := slices.IndexFunc(t.fields, func(f avro.SchemaField) bool { return f.Name == name }); i >= 0 {
		return t.parts[i].unlessNull()
	}
	return nil
}

// unlessNull returns the other branch of a union with null, or else the type itself.
func (t *avroType) unlessNull() *avroType {
	if t.encoding == asUnion && len(t.parts) == 2 {
		if i := slices.IndexFunc(t.parts, func(branch *avroType) bool { return branch.encoding == asNothing }); i >= 0 {
			return t.parts[1-i]
		}
	}
	return t
}

func avroDefault(field *avro.SchemaField, t Type) Value {
	switch value := field.Default.(type) {
	case bool:
		return boolean(value)
	case int32:
		return Value{Type: t, Number: int64(value)}
	case int64:
		return Value{Type: t, Number: value}
	case float32:
		return Value{Type: t, Number: int64(math.Float64bits(float64(value)))}
	case float64:
		return Value{Type: t, Number: int64(math.Float64bits(value))}
	case string:
		return Value{Type: t, Bytes: []byte(value)}
	case []byte:
		return Value{Type: t, Bytes: value}
	}
	return Value{}
}

func boolean(isTrue bool) Value {
	if isTrue {
		return Value{Type: Type{Kind: Boolean}, Number: 1}
	}
	return Value{Type: Type{Kind: Boolean}}
}

// An avroCompiler has the named types that it has met.
type avroCompiler map[string]*avroType

// compile returns nil if the schema names a type that it lacks.
func (named avroCompiler) compile(n *avro.SchemaNode, namespace string) *avroType {
	t := &avroType{name: n.Type, Type: Type{Kind: Composite}, size: n.Size, node: n}
	if slices.Contains([]string{"record", "error", "enum", "fixed"}, n.Type) {
		t.name, namespace = n.Name, n.Namespace
		if namespace != "" && !strings.Contains(n.Name, ".") {
			t.name = namespace + "." + n.Name
		}
		named[t.name] = t
	}
	var parts []avro.SchemaNode
	switch n.Type {
	case "null":
		t.encoding, t.Kind = asNothing, Null
	case "boolean":
		t.encoding, t.Kind = asByte, Boolean
	case "int", "long":
		connectName, _ := n.Props["connect.name"].(string)
		t.encoding, t.Type = asVarint, wholeType(connectName, n.LogicalType)
	case "float":
		t.encoding, t.Kind = asFloat, Float32
	case "double":
		t.encoding, t.Kind = asDouble, Float64
	case "string":
		t.encoding, t.Kind = asBytes, Text
	case "bytes":
		t.encoding, t.Type = asBytes, bytesType(n)
	case "fixed":
		t.encoding, t.Type = asFixed, bytesType(n)
	case "enum":
		t.encoding, t.Kind = asEnum, Text
		for _, symbol := range n.Symbols {
			t.symbols = append(t.symbols, []byte(symbol))
		}
	case "union":
		t.encoding, t.Kind, parts = asUnion, Null, n.Branches
	case "array":
		t.encoding, parts = asArray, []avro.SchemaNode{*n.Items}
	case "map":
		t.encoding, parts = asMap, []avro.SchemaNode{*n.Values}
	case "record", "error":
		t.encoding, t.fields = asRecord, n.Fields
		for _, field := range n.Fields {
			parts = append(parts, field.Type)
		}
	default:
		if inNamespace := named[namespace+"."+n.Type]; inNamespace != nil {
			return inNamespace
		}
		return named[n.Type]
	}
	for i := range parts {
		t.parts = append(t.parts, named.compile(&parts[i], namespace))
	}
	if slices.Contains(t.parts, nil) {
		return nil
	}
	if t.name == variableDecimal && len(t.parts) == 2 && t.parts[0].encoding == asVarint && t.parts[1].encoding == asBytes {
		t.Kind = Decimal
	}
	return t
}

func bytesType(n *avro.SchemaNode) Type {
	if n.LogicalType == "decimal" {
		return Type{Decimal, int32(n.Scale)}
	}
	return Type{Kind: Binary}
}

package schema

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/text/document"
)

const (
	// maxMessageLevels is where stock Java, Python and C++ runtimes give up.
	maxMessageLevels = 100
	// schemaLevel is how deep a StreamSchema lies in a reply, at most: reply, version, schema.
	schemaLevel = 3
	// maxProtoBytes leaves room in a stock client's 4 MiB for the rest of a reply.
	maxProtoBytes = 4<<20 - 128<<10
)

// A Struct takes up to 80 times the memory of its JSON. These are the bytes that its parts take, and
// the most that one schema's Structs may take in all.
const (
	valueMemory     = 80
	listMemory      = 64  // besides that of a value
	objectMemory    = 320 // besides that of a value
	memberMemory    = 48  // besides that of its value
	maxStructMemory = 32 << 20
)

// Proto returns a valid schema as a message. Metadata is a Struct, except where that would lose
// digits, take a reply past a stock client's limits or take over 32 MiB of memory; there it is JSON text.
func (s *Schema) Proto() *pb.StreamSchema {
	var e protoEncoder
	m := e.schema(s)
	if e.textOnly || e.structMemory > 0 && proto.Size(m) > maxProtoBytes {
		e.textOnly = true
		m = e.schema(s)
	}
	return m
}

// In a protoEncoder's methods, level is the message level of what they return.
type protoEncoder struct {
	textOnly bool
	// structMemory estimates the memory of the Structs so far.
	structMemory int
	// metadata reads the current field's metadata.
	metadata jsontext.Decoder
}

func (e *protoEncoder) schema(s *Schema) *pb.StreamSchema {
	m := &pb.StreamSchema{Fields: e.fields(s.Fields, schemaLevel+1), KeyFieldNames: append([]string(nil), s.KeyFieldNames...)}
	if s.CDC != nil {
		m.ChangeDataCapture = &pb.ChangeDataCapture{Type: &pb.ChangeDataCapture_FullRow{FullRow: &pb.FullRowChangeDataCapture{
			DeletionFieldName: s.CDC.DeletionFieldName,
			OrderingFieldName: s.CDC.OrderingFieldName,
		}}}
	}
	return m
}

func (e *protoEncoder) fields(fields []Field, level int) []*pb.Field {
	messages := make([]*pb.Field, len(fields))
	for i, field := range fields {
		messages[i] = &pb.Field{Name: field.Name, Schema: e.fieldSchema(field.FieldSchema, level+1)}
	}
	return messages
}

func (e *protoEncoder) fieldSchema(f FieldSchema, level int) *pb.FieldSchema {
	m := &pb.FieldSchema{Nullable: new(f.Nullable), DataType: e.dataType(f.Type, level+1)}
	if f.Metadata.IsZero() {
		return m
	}
	if !e.textOnly {
		e.metadata.Reset(strings.NewReader(f.Metadata.canonical), jsontext.AllowDuplicateNames(true)) // it has none to look for
		if value, ok := e.exactValue(level); ok {
			m.Metadata = &pb.FieldSchema_CustomMetadata{CustomMetadata: value.GetStructValue()}
			return m
		}
	}
	m.Metadata = &pb.FieldSchema_CustomMetadataJson{CustomMetadataJson: f.Metadata.canonical}
	return m
}

func (e *protoEncoder) dataType(t Type, level int) *pb.DataType {
	m := new(pb.DataType)
	switch t := t.(type) {
	case Primitive:
		setPrimitive(m, t)
	case Decimal:
		m.Type = &pb.DataType_Decimal{Decimal: &pb.DecimalType{Precision: convertPointer[int32](t.Precision), Scale: convertPointer[int32](t.Scale)}}
	case Struct:
		m.Type = &pb.DataType_Struct{Struct: &pb.StructType{SubFields: e.fields(t.Fields, level+2)}}
	case Array:
		m.Type = &pb.DataType_Array{Array: &pb.ArrayType{ItemsSchema: e.fieldSchema(t.Items, level+2)}}
	case Map:
		m.Type = &pb.DataType_Map{Map: &pb.MapType{KeySchema: e.fieldSchema(t.Key, level+2), ValueSchema: e.fieldSchema(t.Value, level+2)}}
	}
	return m
}

func setPrimitive(m *pb.DataType, p Primitive) {
	switch p {
	case Boolean:
		m.Type = &pb.DataType_Boolean{Boolean: &pb.BooleanType{}}
	case Byte:
		m.Type = &pb.DataType_Byte{Byte: &pb.ByteType{}}
	case Short:
		m.Type = &pb.DataType_Short{Short: &pb.ShortType{}}
	case Integer:
		m.Type = &pb.DataType_Integer{Integer: &pb.IntegerType{}}
	case Long:
		m.Type = &pb.DataType_Long{Long: &pb.LongType{}}
	case Float:
		m.Type = &pb.DataType_Float{Float: &pb.FloatType{}}
	case Double:
		m.Type = &pb.DataType_Double{Double: &pb.DoubleType{}}
	case String:
		m.Type = &pb.DataType_String_{String_: &pb.StringType{}}
	case Binary:
		m.Type = &pb.DataType_Binary{Binary: &pb.BinaryType{}}
	case Date:
		m.Type = &pb.DataType_Date{Date: &pb.DateType{}}
	case Timestamp:
		m.Type = &pb.DataType_Timestamp{Timestamp: &pb.TimestampType{}}
	}
}

// exactValue reads the metadata's next value as a Value at the given message level, unless a number
// would change, a message would lie too deep, or the Structs have grown too large.
func (e *protoEncoder) exactValue(level int) (*structpb.Value, bool) {
	e.structMemory += valueMemory
	e.textOnly = e.structMemory > maxStructMemory
	if e.textOnly || level >= maxMessageLevels {
		return nil, false
	}
	token, err := e.metadata.ReadToken()
	if err != nil {
		return nil, false
	}
	switch token.Kind() {
	case 't', 'f':
		return structpb.NewBoolValue(token.Bool()), true
	case '"':
		return structpb.NewStringValue(token.String()), true
	case '0':
		return exactNumber(token.String())
	case '[':
		return e.exactList(level)
	case '{':
		return e.exactObject(level)
	default:
		return structpb.NewNullValue(), true
	}
}

func exactNumber(canonical string) (*structpb.Value, bool) {
	f, err := strconv.ParseFloat(canonical, 64)
	if err != nil {
		return nil, false
	}
	back, err := document.CanonicalNumber(spellFloat(f))
	return structpb.NewNumberValue(f), err == nil && back == canonical
}

// exactList reads the rest of a list whose bracket has been read.
func (e *protoEncoder) exactList(level int) (*structpb.Value, bool) {
	e.structMemory += listMemory
	list := new(structpb.ListValue)
	for e.metadata.PeekKind() != ']' {
		item, ok := e.exactValue(level + 2) // ListValue, Value
		if !ok {
			return nil, false
		}
		list.Values = append(list.Values, item)
	}
	_, err := e.metadata.ReadToken()
	return structpb.NewListValue(list), err == nil
}

// exactObject reads the rest of an object whose brace has been read.
func (e *protoEncoder) exactObject(level int) (*structpb.Value, bool) {
	e.structMemory += objectMemory
	object := &structpb.Struct{Fields: map[string]*structpb.Value{}}
	for e.metadata.PeekKind() != '}' {
		e.structMemory += memberMemory
		token, err := e.metadata.ReadToken()
		if err != nil {
			return nil, false
		}
		name := token.String()
		member, ok := e.exactValue(level + 3) // Struct, its entry, Value
		if !ok {
			return nil, false
		}
		object.Fields[name] = member
	}
	_, err := e.metadata.ReadToken()
	return structpb.NewStructValue(object), err == nil
}

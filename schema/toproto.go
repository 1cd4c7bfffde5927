package schema

import (
	"strconv"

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

// Proto returns a valid schema as a message. Metadata is a Struct, except where that would lose
// digits or take a reply past a stock client's limits; there it is JSON text.
func (s *Schema) Proto() *pb.StreamSchema {
	var e protoEncoder
	m := e.schema(s)
	if e.textOnly || e.structBytes > 0 && proto.Size(m) > maxProtoBytes {
		e.textOnly = true
		m = e.schema(s)
	}
	return m
}

// In a protoEncoder's methods, level is the message level of what they return.
type protoEncoder struct {
	textOnly bool
	// structBytes is at most the size of the Structs so far.
	structBytes int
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
		if root, err := document.ReadJSON([]byte(f.Metadata.canonical)); err == nil {
			if value, ok := e.exactValue(root, level); ok {
				m.Metadata = &pb.FieldSchema_CustomMetadata{CustomMetadata: value.GetStructValue()}
				return m
			}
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

// exactValue returns canonical JSON as a Value at the given message level, unless a number would
// change, a message would lie too deep, or the Structs have grown too large.
func (e *protoEncoder) exactValue(n *document.Node, level int) (*structpb.Value, bool) {
	const smallestValue, restOfNumber = 4, 7
	e.structBytes += smallestValue
	if n.Kind == document.Number {
		e.structBytes += restOfNumber
	}
	e.textOnly = e.structBytes > maxProtoBytes
	if e.textOnly || level >= maxMessageLevels {
		return nil, false
	}
	switch n.Kind {
	case document.Bool:
		return structpb.NewBoolValue(n.IsTrue()), true
	case document.String:
		return structpb.NewStringValue(n.Text), true
	case document.Number:
		f, err := strconv.ParseFloat(n.Text, 64)
		if err != nil {
			return nil, false
		}
		back, err := document.CanonicalNumber(spellFloat(f))
		return structpb.NewNumberValue(f), err == nil && back == n.Text
	case document.Array:
		list := &structpb.ListValue{Values: make([]*structpb.Value, len(n.Children))}
		for i := range n.Children {
			var ok bool
			if list.Values[i], ok = e.exactValue(&n.Children[i], level+2); !ok { // ListValue, Value
				return nil, false
			}
		}
		return structpb.NewListValue(list), true
	case document.Object:
		object := &structpb.Struct{Fields: make(map[string]*structpb.Value, len(n.Children))}
		for i := range n.Children {
			var ok bool
			if object.Fields[n.Children[i].Name], ok = e.exactValue(&n.Children[i], level+3); !ok { // Struct, its entry, Value
				return nil, false
			}
		}
		return structpb.NewStructValue(object), true
	case document.Null:
	}
	return structpb.NewNullValue(), true
}

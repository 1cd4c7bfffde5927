package schema

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
)

// FromProto returns the schema in a message, or nil if it is invalid, and all findings. Their
// paths point into the format's JSON, so they are the same however a schema was sent.
func FromProto(m *pb.StreamSchema) (*Schema, Findings) {
	var d protoDecoder
	d.refuseUnknown(m)
	s := &Schema{Fields: d.fieldList("fields", m.GetFields())}
	if d.keyFits(len(m.GetKeyFieldNames())) {
		s.KeyFieldNames = slices.Clone(m.GetKeyFieldNames())
	}
	if cdc := m.GetChangeDataCapture(); cdc != nil {
		d.enter("changeDataCapture")
		s.CDC = d.cdc(cdc)
		d.leave()
	}
	return d.finish(s)
}

// A protoDecoder builds a schema from protobuf.
type protoDecoder struct {
	checker
	// structBytes is a lower bound on the canonical size of the Structs so far.
	structBytes int
}

// refuseUnknown reports a field that m's type does not have. A newer client may have sent it, and
// dropping it would store a different schema from the one that was sent.
func (d *protoDecoder) refuseUnknown(m proto.Message) {
	if unknown := m.ProtoReflect().GetUnknown(); len(unknown) > 0 {
		number, _, _ := protowire.ConsumeTag(unknown)
		d.report(unknownMember, fmt.Sprintf("%s has no field number %d", m.ProtoReflect().Descriptor().Name(), number),
			"the sender's protobuf definitions may be newer than the reader's")
	}
}

func (d *protoDecoder) cdc(m *pb.ChangeDataCapture) *CDC {
	d.refuseUnknown(m)
	fullRow := m.GetFullRow()
	if fullRow == nil {
		d.reportOn("type", requiredMissing, "the kind of CDC is not set", "set full_row, or leave change_data_capture out")
		return nil
	}
	d.refuseUnknown(fullRow)
	if fullRow.GetDeletionFieldName() == "" {
		d.missing("deletionFieldName")
	}
	if fullRow.GetOrderingFieldName() == "" {
		d.missing("orderingFieldName")
	}
	return &CDC{DeletionFieldName: fullRow.GetDeletionFieldName(), OrderingFieldName: fullRow.GetOrderingFieldName()}
}

func (d *protoDecoder) fieldList(member string, messages []*pb.Field) []Field {
	if len(messages) == 0 || !d.countFields(len(messages)) {
		return nil
	}
	d.enter(member)
	defer d.leave()
	fields := make([]Field, len(messages))
	for i, m := range messages {
		d.enterItem(i)
		d.refuseUnknown(m)
		fields[i] = Field{m.GetName(), d.fieldSchema("schema", m.GetSchema())}
		d.leave()
	}
	return fields
}

func (d *protoDecoder) fieldSchema(member string, m *pb.FieldSchema) FieldSchema {
	if m == nil {
		d.missing(member)
		return FieldSchema{}
	}
	d.enter(member)
	defer d.leave()
	d.refuseUnknown(m)
	if m.Nullable == nil {
		d.missing("nullable")
	}
	f := FieldSchema{Nullable: m.GetNullable()}
	if m.GetDataType() != nil { // else validation reports it
		d.enter("dataType")
		f.Type = d.dataType(m.GetDataType())
		if f.Type == nil {
			d.markHole()
		}
		d.leave()
	}
	d.enter("customMetadata")
	defer d.leave()
	if object := m.GetCustomMetadata(); object != nil {
		f.Metadata = d.metadata(new(d.value(structpb.NewStructValue(object), 1)))
	} else if json := m.GetCustomMetadataJson(); json != "" {
		f.Metadata = d.metadataJSON(json)
	}
	return f
}

func (d *protoDecoder) dataType(m *pb.DataType) Type {
	d.refuseUnknown(m)
	if primitive, variant := primitiveOf(m); variant != nil {
		d.refuseUnknown(variant)
		return primitive
	}
	if m.GetType() == nil {
		d.reportOn("type", requiredMissing, "the data type is not set", `set one of its fields, as in {"string": {}}`)
		return nil
	}
	if decimal, ok := m.GetType().(*pb.DataType_Decimal); ok {
		d.refuseUnknown(decimal.Decimal)
		if decimal.Decimal == nil {
			return Decimal{}
		}
		return Decimal{convertPointer[int](decimal.Decimal.Precision), convertPointer[int](decimal.Decimal.Scale)}
	}
	if !d.descend() {
		return nil
	}
	defer d.ascend()
	switch t := m.GetType().(type) {
	case *pb.DataType_Struct:
		d.refuseUnknown(t.Struct)
		return Struct{d.fieldList("subFields", t.Struct.GetSubFields())}
	case *pb.DataType_Array:
		d.refuseUnknown(t.Array)
		return Array{d.fieldSchema("itemsSchema", t.Array.GetItemsSchema())}
	default:
		d.refuseUnknown(m.GetMap())
		return Map{d.fieldSchema("keySchema", m.GetMap().GetKeySchema()), d.fieldSchema("valueSchema", m.GetMap().GetValueSchema())}
	}
}

// primitiveOf returns m's type and the message that stands for it, or nil unless it is primitive.
func primitiveOf(m *pb.DataType) (Primitive, proto.Message) {
	switch t := m.GetType().(type) {
	case *pb.DataType_Boolean:
		return Boolean, t.Boolean
	case *pb.DataType_Byte:
		return Byte, t.Byte
	case *pb.DataType_Short:
		return Short, t.Short
	case *pb.DataType_Integer:
		return Integer, t.Integer
	case *pb.DataType_Long:
		return Long, t.Long
	case *pb.DataType_Float:
		return Float, t.Float
	case *pb.DataType_Double:
		return Double, t.Double
	case *pb.DataType_String_:
		return String, t.String_
	case *pb.DataType_Binary:
		return Binary, t.Binary
	case *pb.DataType_Date:
		return Date, t.Date
	case *pb.DataType_Timestamp:
		return Timestamp, t.Timestamp
	}
	return 0, nil
}

func convertPointer[To, From int | int32](p *From) *To {
	if p == nil {
		return nil
	}
	return new(To(*p))
}

// value turns part of a Struct into the document that the same JSON would have given.
func (d *protoDecoder) value(v *structpb.Value, level int) (n document.Node) {
	if level > maxMetadataDepth+1 || d.stopped {
		return n // appendValue reports that its parent is too deep
	}
	d.refuseUnknown(v)
	switch kind := v.GetKind().(type) {
	case *structpb.Value_NullValue:
	case *structpb.Value_BoolValue:
		n.Kind, n.Text = document.Bool, strconv.FormatBool(kind.BoolValue)
	case *structpb.Value_StringValue:
		n.Kind, n.Text = document.String, d.utf8(kind.StringValue)
	case *structpb.Value_NumberValue:
		if math.IsNaN(kind.NumberValue) || math.IsInf(kind.NumberValue, 0) {
			d.report(malformed, fmt.Sprintf("JSON has no number %v", kind.NumberValue), "write it as a string")
			break
		}
		n.Kind, n.Text = document.Number, spellFloat(kind.NumberValue)
	case *structpb.Value_ListValue:
		d.refuseUnknown(kind.ListValue)
		n.Kind = document.Array
		n.Children = d.roomFor(len(kind.ListValue.GetValues()), shortestItem)
		if d.stopped {
			break
		}
		for i, item := range kind.ListValue.GetValues() {
			d.enterItem(i)
			n.Children = append(n.Children, d.value(item, level+1))
			d.leave()
		}
	case *structpb.Value_StructValue:
		d.refuseUnknown(kind.StructValue)
		n.Kind = document.Object
		members := kind.StructValue.GetFields()
		n.Children = d.roomFor(len(members), shortestMember)
		if d.stopped {
			break
		}
		for _, name := range slices.Sorted(maps.Keys(members)) {
			d.enter(name)
			member := d.value(members[name], level+1)
			member.Name = d.utf8(name)
			n.Children = append(n.Children, member)
			d.leave()
		}
	default:
		d.report(malformed, "the value's kind is not set", "set null_value for a null")
	}
	return n
}

// roomFor returns an empty slice that fits a list's or an object's children, or ends the check if they
// are sure to make the schema too large.
func (d *protoDecoder) roomFor(children, bytesEach int) []document.Node {
	d.structBytes += children * bytesEach
	if d.structBytes > maxCanonicalBytes {
		d.stopForSize()
		return nil
	}
	return make([]document.Node, 0, children)
}

func (d *protoDecoder) utf8(s string) string {
	if !utf8.ValidString(s) {
		d.report(malformed, text.Quote(s)+" is not UTF-8", "re-encode it")
	}
	return s
}

// spellFloat returns the shortest JSON number that reads back as f.
func spellFloat(f float64) string { return strconv.FormatFloat(f, 'g', -1, 64) }

package grpcapi_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"pgregory.net/rapid"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

func TestBadArguments(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		unknown := &pb.CreateStreamRequest{}
		unknown.ProtoReflect().SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 99, protowire.VarintType), 1))
		for phrase, req := range map[string]*pb.CreateStreamRequest{
			`"a\x00b" may hold only`:         {Stream: "a\x00b"},
			"longer than 249":                {Stream: strings.Repeat("s", 250)},
			`may not be ".."`:                {Stream: ".."},
			`branch "a b"`:                   {Branch: "a b"},
			"message may not hold a NUL":     {Message: "\x00"},
			"description is longer":          {Description: strings.Repeat("d", 4097)},
			`labels["k"] may not hold a NUL`: {Labels: map[string]string{"k": "\x00"}},
			`mode "42"`:                      {Mode: 42},
			"field number 99":                unknown,
			"the text is empty":              {Body: &pb.CreateStreamRequest_SchemaJson{}},
			"larger than 16 MiB":             {Body: &pb.CreateStreamRequest_SchemaJson{SchemaJson: strings.Repeat(" ", 16<<20+1)}},
			"REQUIRED_MISSING":               {Body: &pb.CreateStreamRequest_Schema{Schema: &pb.StreamSchema{Fields: []*pb.Field{{Name: "a"}}}}},
		} {
			req = with(&pb.CreateStreamRequest{Stream: "s", Body: &pb.CreateStreamRequest_SchemaJson{SchemaJson: "{}"}}, req)
			fails(t, errOf(f.CreateStream(t.Context(), req)), codes.InvalidArgument, phrase)
		}
		fails(t, errOf(f.CreateStream(t.Context(), &pb.CreateStreamRequest{Stream: "s"})), codes.InvalidArgument, "schema or schema_json is required")
		equal(t, len(f.events()), 0)
	})
}

func TestARequestThatDoesNotDecodeIsTheCallersFault(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		for phrase, raw := range map[string]string{"invalid UTF-8": "\x0a\x01\xff", "cannot parse": "\x0a\x05ab"} {
			req := new(pb.RegisterSchemaRequest)
			req.ProtoReflect().SetUnknown([]byte(raw))
			fails(t, errOf(f.RegisterSchema(t.Context(), req)), codes.InvalidArgument, "is not a streamschema.v1.RegisterSchemaRequest", phrase)
			watch := new(pb.WatchRequest)
			watch.ProtoReflect().SetUnknown([]byte(raw))
			fails(t, errOf(must.Get(f.Watch(t.Context(), watch))(t).Recv()), codes.InvalidArgument, phrase)
		}
	})
}

// Whatever is sent to whichever call, the answer is a success or the caller's fault.
func TestNoRequestIsAnInternalError(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", orders)
		must.Get(f.branch("s@dev"))(t)
		schematest.Check(t, func(rt *rapid.T) {
			for i := range service.Methods().Len() {
				method := service.Methods().Get(i)
				if method.IsStreamingServer() {
					continue
				}
				req := arbitrary(rt, method.Input(), 5)
				err := f.Conn.Invoke(t.Context(), fmt.Sprintf("/%s/%s", service.FullName(), method.Name()), req, dynamicpb.NewMessage(method.Output()))
				if !slices.Contains([]codes.Code{
					codes.OK, codes.InvalidArgument, codes.NotFound, codes.AlreadyExists, codes.FailedPrecondition, codes.Aborted,
				}, status.Code(err)) {
					rt.Fatalf("%s(%v): %v", method.Name(), req, err)
				}
			}
		})
	})
}

func arbitrary(t *rapid.T, descriptor protoreflect.MessageDescriptor, depth int) *dynamicpb.Message {
	m := dynamicpb.NewMessage(descriptor)
	for i := range descriptor.Fields().Len() {
		field := descriptor.Fields().Get(i)
		if field.Name() == "stream" {
			m.Set(field, protoreflect.ValueOfString(rapid.SampledFrom([]string{"s", "s", "s", "t", "\x00"}).Draw(t, "stream")))
			continue
		}
		if depth == 0 || rapid.IntRange(0, 2).Draw(t, "set") != 1 {
			continue
		}
		switch {
		case field.IsMap():
			m.Mutable(field).Map().Set(arbitraryValue(t, field.MapKey(), depth).MapKey(), arbitraryValue(t, field.MapValue(), depth))
		case field.IsList():
			m.Mutable(field).List().Append(arbitraryValue(t, field, depth))
		default:
			m.Set(field, arbitraryValue(t, field, depth))
		}
	}
	return m
}

func arbitraryValue(t *rapid.T, field protoreflect.FieldDescriptor, depth int) protoreflect.Value {
	number := rapid.SampledFrom([]int32{1, 2, 0, -1, 1<<31 - 1}).Draw(t, "number")
	switch field.Kind() {
	case protoreflect.MessageKind:
		return protoreflect.ValueOfMessage(arbitrary(t, field.Message(), depth-1))
	case protoreflect.StringKind:
		return protoreflect.ValueOfString(rapid.SampledFrom([]string{"dev", "master", "{}", "\x00", "'; --", "%", "*", "KEY_FIELDS_CHANGED"}).Draw(t, "text"))
	case protoreflect.BoolKind:
		return protoreflect.ValueOfBool(true)
	case protoreflect.EnumKind:
		return protoreflect.ValueOfEnum(protoreflect.EnumNumber(number))
	case protoreflect.DoubleKind:
		return protoreflect.ValueOfFloat64(float64(number))
	case protoreflect.Int64Kind:
		return protoreflect.ValueOfInt64(int64(number))
	default:
		return protoreflect.ValueOfInt32(number)
	}
}

// The test's client has the stock limits: 4 MiB for a reply, and 8 KiB for trailers.
func TestHugeAnswersFitAStockClient(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", "k:long key(k)")
		var wide schema.Schema
		for i := range 20_000 {
			name := fmt.Sprint(strings.Repeat("주", 20), i)
			wide.Fields = append(wide.Fields, schema.Field{Name: name, FieldSchema: schema.FieldSchema{Type: schema.Decimal{}}})
		}
		body := wide.Proto()
		_, err := f.RegisterSchema(t.Context(), &pb.RegisterSchemaRequest{Stream: "s", Body: &pb.RegisterSchemaRequest_Schema{Schema: body}})
		fails(t, err, codes.FailedPrecondition, "KEY_FIELDS_CHANGED, REQUIRED_FIELD_ADDED, FIELD_REMOVED", "CheckSchema", "ResetBranch")
		const all = 40_002
		equal(t, len(refusalOf(err))+int(detail[*pb.Refusal](err).GetOmittedFindings()), all)

		check := must.Get(f.CheckSchema(t.Context(), &pb.CheckSchemaRequest{Stream: "s", Body: &pb.CheckSchemaRequest_Schema{Schema: body}}))(t)
		equal(t, len(check.GetFindings())+int(check.GetOmittedFindings()), all)
		made := must.Get(f.CreateStream(t.Context(), &pb.CreateStreamRequest{Stream: "wide", Body: &pb.CreateStreamRequest_Schema{Schema: body}}))(t)
		equal(t, len(made.GetVersion().GetSchema().GetFields()), 20_000)
	})
}

package grpcapi_test

import (
	"bytes"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/memtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

func TestAStrangerCannotSendALargeRequest(t *testing.T) {
	health := grpc_health_v1.NewHealthClient(start(t, dbtest.SQLite(t)).Conn)
	large := &grpc_health_v1.HealthCheckRequest{Service: strings.Repeat("s", 1<<20)}
	equal(t, status.Code(errOf(health.Check(t.Context(), large))), codes.ResourceExhausted)
	equal(t, status.Code(errOf(must.Get(health.Watch(t.Context(), large))(t).Recv())), codes.ResourceExhausted)
}

// nested returns content inside fields with these numbers, the outermost first.
func nested(content []byte, numbers ...protowire.Number) []byte {
	if len(numbers) == 0 {
		return content
	}
	return protowire.AppendBytes(protowire.AppendTag(nil, numbers[0], protowire.BytesType), nested(content, numbers[1:]...))
}

func TestMillionsOfEmptyPartsAreRefusedBeforeTheyAreDecoded(t *testing.T) {
	const parts = 2_000_000
	f := start(t, dbtest.SQLite(t))
	many := func(number protowire.Number) []byte { return bytes.Repeat(nested(nil, number), parts) }
	for name, raw := range map[string][]byte{
		"fields":           nested(many(1), 3),
		"key names":        nested(many(2), 3),
		"metadata members": nested(many(1), 3, 1, 2, 3),
		"metadata values":  nested(many(1), 3, 1, 2, 3, 1, 2, 6),
	} {
		req := new(pb.CheckSchemaRequest)
		req.ProtoReflect().SetUnknown(raw)
		allocated := memtest.Allocated(func() {
			fails(t, errOf(f.CheckSchema(t.Context(), req)), codes.InvalidArgument, "LIMIT_EXCEEDED")
		})
		if allocated > 8*len(raw) {
			t.Errorf("%s: %d bytes allocated for a request of %d", name, allocated, len(raw))
		}
	}
}

func TestTheMostValuesThatFitASchemaPassTheCount(t *testing.T) {
	values := make([]*structpb.Value, 3<<20/len("0,")-100)
	zero := structpb.NewNumberValue(0)
	for i := range values {
		values[i] = zero
	}
	body := message("a:long")
	body.Fields[0].Schema.Metadata = &pb.FieldSchema_CustomMetadata{CustomMetadata: &structpb.Struct{
		Fields: map[string]*structpb.Value{"k": structpb.NewListValue(&structpb.ListValue{Values: values})},
	}}
	req := &pb.CheckSchemaRequest{Stream: "s", AllowMissing: true, Body: &pb.CheckSchemaRequest_Schema{Schema: body}}
	equal(t, must.Get(start(t, dbtest.SQLite(t)).CheckSchema(t.Context(), req))(t).GetAllowed(), true)
}

func TestSilentCallsAreDroppedAndKeepNobodyOut(t *testing.T) {
	const moreThanAreKept = 1100
	f := start(t, dbtest.SQLite(t))
	ended := make(chan error, moreThanAreKept)
	for range moreThanAreKept {
		silent := must.Get(f.Conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true}, pb.RegistryService_CheckSchema_FullMethodName))(t)
		go func() { ended <- silent.RecvMsg(new(pb.CheckSchemaResponse)) }()
	}
	fails(t, <-ended, codes.Unavailable, "busy")
	f.create("s", orders)
}

func TestAUnaryCallTakesExactlyOneMessage(t *testing.T) {
	f := start(t, dbtest.SQLite(t))
	for messages, want := range []codes.Code{codes.Internal, codes.OK, codes.Internal} {
		call := must.Get(f.Conn.NewStream(t.Context(), &grpc.StreamDesc{ClientStreams: true}, pb.RegistryService_ListStreams_FullMethodName))(t)
		for range messages {
			_ = call.SendMsg(&pb.ListStreamsRequest{}) // RecvMsg has the cause of any failure
		}
		must.Do(t, call.CloseSend())
		equal(t, status.Code(call.RecvMsg(new(pb.ListStreamsResponse))), want)
	}
}

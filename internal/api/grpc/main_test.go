package grpcapi_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/testkit/servertest"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

const orders = schematest.Orders

// A fixture is a server with shorthand for the usual calls. Schemas are in schematest's notation.
type fixture struct {
	*servertest.Server
	t        *testing.T
	database string
}

func start(t *testing.T, database string) *fixture {
	t.Helper()
	return &fixture{servertest.Start(t, database), t, database}
}

// onEach runs a test against a server on each kind of database.
func onEach(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	dbtest.Each(t, func(t *testing.T, database string) { test(t, start(t, database)) })
}

// restart returns a new server on the same database, with nothing in memory.
func (f *fixture) restart() *fixture {
	f.Stop()
	return start(f.t, f.database)
}

func errOf[T any](_ T, err error) error { return err }

func message(notation string) *pb.StreamSchema { return schematest.Of(notation).Proto() }

// split takes "stream@branch" apart.
func split(ref string) (stream, branch string) {
	stream, branch, _ = strings.Cut(ref, "@")
	return stream, branch
}

func (f *fixture) create(stream, notation string) *pb.Version {
	return must.Get(f.CreateStream(f.t.Context(), &pb.CreateStreamRequest{Stream: stream, Body: &pb.CreateStreamRequest_Schema{Schema: message(notation)}}))(f.t).GetVersion()
}

func registration(ref, notation string) *pb.RegisterSchemaRequest {
	stream, branch := split(ref)
	return &pb.RegisterSchemaRequest{Stream: stream, Branch: branch, Body: &pb.RegisterSchemaRequest_Schema{Schema: message(notation)}}
}

// with returns req with the fields of options set too.
func with[M proto.Message](req, options M) M {
	proto.Merge(req, options)
	return req
}

func (f *fixture) register(ref, notation string) (*pb.RegisterSchemaResponse, error) {
	return f.RegisterSchema(f.t.Context(), registration(ref, notation))
}

func (f *fixture) reset(ref, notation string, acknowledge ...string) (*pb.ResetBranchResponse, error) {
	stream, branch := split(ref)
	return f.ResetBranch(f.t.Context(), &pb.ResetBranchRequest{
		Stream: stream, Branch: branch, Body: &pb.ResetBranchRequest_Schema{Schema: message(notation)},
		Acknowledge: acknowledge, Reason: "test", ExpectedVersion: f.head(ref).GetNumber(),
	})
}

func (f *fixture) branch(ref string) (*pb.CreateBranchResponse, error) {
	stream, branch := split(ref)
	return f.CreateBranch(f.t.Context(), &pb.CreateBranchRequest{Stream: stream, Branch: branch})
}

func (f *fixture) get(ref string, number int32) (*pb.GetVersionResponse, error) {
	stream, branch := split(ref)
	return f.GetVersion(f.t.Context(), &pb.GetVersionRequest{Stream: stream, Branch: branch, Number: number})
}

func (f *fixture) head(ref string) *pb.Version { return must.Get(f.get(ref, 0))(f.t).GetVersion() }

func (f *fixture) setMode(ref string, mode pb.CompatibilityMode) *pb.UpdateBranchResponse {
	stream, branch := split(ref)
	return must.Get(f.UpdateBranch(f.t.Context(), &pb.UpdateBranchRequest{Stream: stream, Branch: branch, Mode: mode}))(f.t)
}

func (f *fixture) events() []*pb.Event {
	return must.Get(f.ListEvents(f.t.Context(), &pb.ListEventsRequest{PageSize: 1000}))(f.t).GetEvents()
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, protocmp.Transform()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// place returns a version's number, epoch, schema id and key schema id.
func place(v *pb.Version) [4]int32 {
	return [4]int32{v.GetNumber(), v.GetEpoch(), v.GetSchemaId(), v.GetKeySchemaId()}
}

func detail[T proto.Message](err error) (found T) {
	for _, d := range status.Convert(err).Details() {
		if m, ok := d.(T); ok {
			return m
		}
	}
	return found
}

func refusalOf(err error) schema.Findings {
	return wire.FromFindings(detail[*pb.Refusal](err).GetFindings())
}

// fails checks an error's code, its ErrorInfo, and that its message has all the phrases.
func fails(t *testing.T, err error, code codes.Code, phrases ...string) {
	t.Helper()
	st := status.Convert(err)
	if st.Code() != code || slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(st.Message(), phrase) }) {
		t.Errorf("got %v\nwant %s, saying %q", err, code, phrases)
	} else if detail[*errdetails.ErrorInfo](err).GetReason() == "" {
		t.Errorf("no ErrorInfo in %v", err)
	}
}

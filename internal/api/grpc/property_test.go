package grpcapi_test

import (
	"fmt"
	"reflect"
	"testing"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

func TestTheStoreLosesNothing(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		sent := map[string]*schema.Schema{}
		schematest.Check(t, func(rt *rapid.T) {
			stream, s := fmt.Sprint("s", len(sent)), schematest.Schemas().Draw(rt, "schema")
			sent[stream] = s
			must.Get(f.CreateStream(t.Context(), &pb.CreateStreamRequest{Stream: stream, Body: &pb.CreateStreamRequest_Schema{Schema: s.Proto()}}))(rt)
		})
		f = f.restart()
		for stream, want := range sent {
			version := f.head(stream)
			if got, _ := schema.FromProto(version.GetSchema()); !reflect.DeepEqual(got, want) || version.GetFingerprint() != want.Fingerprint().String() {
				t.Errorf("sent %s\ngot %v", want.Canonical(), version)
			}
			equal(t, must.Get(f.GetSchema(t.Context(), &pb.GetSchemaRequest{SchemaId: version.GetSchemaId(), AsJson: true}))(t).GetSchemaJson(), string(want.Canonical()))
			equal(t, must.Get(f.GetSchema(t.Context(), &pb.GetSchemaRequest{SchemaId: version.GetSchemaId()}))(t).GetSchema(), version.GetSchema())
			equal(t, must.Get(f.GetVersion(t.Context(), &pb.GetVersionRequest{Stream: stream, AsJson: true}))(t).GetVersion().GetSchemaJson(), string(want.Canonical()))
		}
	})
}

// A rehearsal is a call's outcome, for comparing a dry run with the real call.
type rehearsal struct {
	Failure       string
	Number, Epoch int32
	Fingerprint   string
	Findings      schema.Findings
}

func outcome(reply interface {
	GetVersion() *pb.Version
	GetFindings() []*pb.Finding
}, err error,
) rehearsal {
	v := reply.GetVersion()
	return rehearsal{status.Convert(err).String(), v.GetNumber(), v.GetEpoch(), v.GetFingerprint(), wire.FromFindings(reply.GetFindings())}
}

func TestADryRunAgreesWithTheRealCall(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		streams, allowed, refused := 0, 0, 0
		schematest.Check(t, func(rt *rapid.T) {
			streams++
			stream, head := fmt.Sprint("s", streams), schematest.Schemas().Draw(rt, "schema")
			revision := func() int64 {
				return must.Get(f.ListEvents(t.Context(), &pb.ListEventsRequest{PageSize: 1, NewestFirst: true}))(rt).GetEvents()[0].GetRevision()
			}
			// both makes a call dry, and then for real.
			both := func(call func(dry bool) rehearsal) bool {
				before, dry := revision(), call(true)
				if revision() != before {
					rt.Fatal("the dry run wrote")
				}
				if wet := call(false); !reflect.DeepEqual(dry, wet) {
					rt.Fatalf("dry  %+v\nreal %+v", dry, wet)
				}
				return dry.Number > 0
			}
			must.Get(f.CreateStream(t.Context(), &pb.CreateStreamRequest{
				Stream: stream, Mode: wire.Mode(rapid.SampledFrom(compat.Modes()).Draw(rt, "mode")), Body: &pb.CreateStreamRequest_Schema{Schema: head.Proto()},
			}))(rt)
			for step := range 4 {
				candidate, allowRemoval := schematest.Edit(rt, head), rapid.Bool().Draw(rt, "allow removal")
				body := candidate.Proto()
				check := must.Get(f.CheckSchema(t.Context(), &pb.CheckSchemaRequest{Stream: stream, AllowRemoval: allowRemoval, Body: &pb.CheckSchemaRequest_Schema{Schema: body}}))(rt)
				reply, err := f.RegisterSchema(t.Context(), &pb.RegisterSchemaRequest{Stream: stream, AllowRemoval: allowRemoval, Body: &pb.RegisterSchemaRequest_Schema{Schema: body}})
				if check.GetAllowed() != (err == nil) || err == nil && (reply.GetCreated() != (len(check.GetChanges()) > 0) ||
					!proto.Equal(&pb.Refusal{Findings: check.GetFindings()}, &pb.Refusal{Findings: reply.GetFindings()})) {
					rt.Fatalf("check: %v\nregister: %v, %v", check, reply, err)
				}
				if err == nil {
					head, allowed = candidate, allowed+1
					continue
				}
				refused++
				var acknowledge []string
				if rapid.Bool().Draw(rt, "acknowledge") {
					acknowledge = wire.FromFindings(check.GetFindings()).Rules(schema.Gated)
				}
				both(func(dry bool) rehearsal {
					return outcome(f.CreateBranch(t.Context(), &pb.CreateBranchRequest{
						Stream: stream, Branch: fmt.Sprint("b", step), Body: &pb.CreateBranchRequest_Schema{Schema: body}, Acknowledge: acknowledge, Reason: "x", ValidateOnly: dry,
					}))
				})
				if both(func(dry bool) rehearsal {
					return outcome(f.ResetBranch(t.Context(), &pb.ResetBranchRequest{
						Stream: stream, Body: &pb.ResetBranchRequest_Schema{Schema: body}, Acknowledge: acknowledge, Reason: "x",
						ExpectedVersion: check.GetHeadVersion(), ValidateOnly: dry,
					}))
				}) {
					head = candidate
				}
			}
		})
		if allowed == 0 || refused == 0 {
			t.Errorf("%d changes were allowed and %d refused; the test needs both", allowed, refused)
		}
	})
}

package grpcapi_test

import (
	"fmt"
	"testing"

	"google.golang.org/grpc/codes"
	"pgregory.net/rapid"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

func (f *fixture) merge(source, target string, options *pb.MergeBranchRequest) (*pb.MergeBranchResponse, error) {
	stream, branch := split(source)
	return f.MergeBranch(f.t.Context(), with(&pb.MergeBranchRequest{Stream: stream, Source: branch, Target: target}, options))
}

func TestColleaguesMerge(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", "a:long")
		must.Get(f.branch("s@one"))(t)
		must.Get(f.branch("s@two"))(t)
		must.Get(f.register("s@one", "a:long x:long?"))(t)
		must.Get(f.register("s@two", "a:long y:long?"))(t)
		must.Get(f.merge("s@one", "", nil))(t)
		merged := must.Get(f.merge("s@two", "", nil))(t).GetVersion()
		equal(t, merged.GetSchema(), message("a:long x:long? y:long?"))
		equal(t, fmt.Sprint(merged.GetSourceBranch(), merged.GetSourceVersion()), "two2")

		// Nothing is new, and so nothing is written. The base outlives a restart.
		f = f.restart()
		events := len(f.events())
		equal(t, must.Get(f.merge("s@two", "", &pb.MergeBranchRequest{ExpectedVersion: 2}))(t).GetCreated(), false)
		equal(t, must.Get(f.merge("s@two", "", &pb.MergeBranchRequest{SourceVersion: 1}))(t).GetCreated(), false)
		equal(t, len(f.events()), events)

		// The branch is stale, and drops nothing even where removals are allowed.
		must.Get(f.register("s@two", "a:long y:long? z:long?"))(t)
		equal(t, must.Get(f.merge("s@two", "", &pb.MergeBranchRequest{AllowRemoval: true}))(t).GetVersion().GetSchema(), message("a:long x:long? y:long? z:long?"))

		must.Get(f.register("s@one", "a:long x:long? w:long?"))(t)
		equal(t, must.Get(f.merge("s@master", "one", nil))(t).GetVersion().GetSchema(), message("a:long x:long? w:long? y:long? z:long?"))
		fails(t, errOf(f.merge("s@one", "", &pb.MergeBranchRequest{SourceVersion: 3, AllowRemoval: true})), codes.FailedPrecondition, "merge version 4")
		fails(t, errOf(f.merge("s@one", "", &pb.MergeBranchRequest{ExpectedVersion: 1})), codes.Aborted)
		equal(t, must.Get(f.merge("s@one", "", nil))(t).GetVersion().GetSchema(), message("a:long x:long? y:long? z:long? w:long?"))

		fails(t, errOf(f.merge("s@one", "two", nil)), codes.FailedPrecondition, "its parent")
		fails(t, errOf(f.merge("s@master", "", nil)), codes.FailedPrecondition, "no parent")
	})
}

func TestAMergeThatChangesNothingStillMovesTheBase(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", "a:byte")
		must.Get(f.branch("s@dev"))(t)
		must.Get(f.register("s", "a:short"))(t)
		must.Get(f.register("s@dev", "a:integer"))(t)
		events := len(f.events())
		_, err := f.merge("s@dev", "", nil)
		fails(t, err, codes.FailedPrecondition, "the source has integer, and the target short")
		equal(t, schematest.Brief(refusalOf(err)), []string{"MERGE_CONFLICT a"})
		equal(t, len(f.events()), events)

		must.Get(f.register("s", "a:integer"))(t)
		equal(t, must.Get(f.merge("s@dev", "", nil))(t).GetCreated(), false)
		must.Get(f.register("s@dev", "a:long"))(t)
		equal(t, must.Get(f.merge("s@dev", "", nil))(t).GetVersion().GetSchema(), message("a:long"))
	})
}

func TestAResetDoesNotCarryOver(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("orders", orders)
		must.Get(f.branch("orders@dev"))(t)
		must.Get(f.reset("orders@dev", longKey, "KEY_TYPE_CHANGED"))(t)
		fails(t, errOf(f.merge("orders@dev", "", nil)), codes.FailedPrecondition, "KEY_TYPE_CHANGED", "source_version 2 and expected_version 1")
		acknowledgement := &pb.MergeBranchRequest{Acknowledge: []string{"KEY_TYPE_CHANGED"}, Reason: "x", ExpectedVersion: 1}
		fails(t, errOf(f.merge("orders@dev", "", acknowledgement)), codes.InvalidArgument, "source_version")
		acknowledgement.SourceVersion = 2
		equal(t, must.Get(f.merge("orders@dev", "", acknowledgement))(t).GetVersion().GetEpoch(), 2)

		// A reset to the parent makes that the base.
		must.Get(f.register("orders", longKey+" x:byte?"))(t)
		must.Get(f.ResetBranch(t.Context(), &pb.ResetBranchRequest{Stream: "orders", Branch: "dev", FromParent: true, Reason: "x", ExpectedVersion: 2}))(t)
		must.Get(f.register("orders@dev", longKey+" x:long?"))(t)
		equal(t, must.Get(f.merge("orders@dev", "", nil))(t).GetVersion().GetSchema(), message(longKey+" x:long?"))
	})
}

func TestNoMergeGetsPastTheGate(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		streams, merged, refused := 0, 0, 0
		schematest.Check(t, func(rt *rapid.T) {
			streams++
			stream, first := fmt.Sprint("s", streams), schematest.Schemas().Draw(rt, "schema")
			must.Get(f.CreateStream(t.Context(), &pb.CreateStreamRequest{Stream: stream, Body: &pb.CreateStreamRequest_Schema{Schema: first.Proto()}}))(rt)
			must.Get(f.branch(stream + "@dev"))(rt)
			history, dev := []*schema.Schema{first}, first
			for range 3 {
				// Anything goes on the branch, by resets. Master takes what its gate allows.
				dev = schematest.Edit(rt, dev)
				head := f.head(stream + "@dev")
				old, _ := schema.FromProto(head.GetSchema())
				must.Get(f.ResetBranch(t.Context(), &pb.ResetBranchRequest{
					Stream: stream, Branch: "dev", Body: &pb.ResetBranchRequest_Schema{Schema: dev.Proto()}, Reason: "x", ExpectedVersion: head.GetNumber(),
					Acknowledge: compat.Gate(dev, compat.Version{Schema: old}).Rules(schema.Gated),
				}))(rt)
				own := schematest.Edit(rt, history[len(history)-1])
				if reply, _ := f.RegisterSchema(t.Context(), &pb.RegisterSchemaRequest{Stream: stream, AllowRemoval: true, Body: &pb.RegisterSchemaRequest_Schema{Schema: own.Proto()}}); reply.GetCreated() {
					history = append(history, own)
				}

				check := must.Get(f.CheckMerge(t.Context(), &pb.CheckMergeRequest{Stream: stream, Source: "dev"}))(rt)
				dry := outcome(f.merge(stream+"@dev", "", &pb.MergeBranchRequest{ValidateOnly: true}))
				reply, err := f.merge(stream+"@dev", "", nil)
				equal(t, dry, outcome(reply, err))
				if check.GetAllowed() != (err == nil) {
					rt.Fatalf("check: %v\nmerge: %v", check, err)
				}
				if err != nil {
					refused++
				} else if reply.GetCreated() {
					merged++
					result, _ := schema.FromProto(reply.GetVersion().GetSchema())
					if findings, _ := compat.Check(result, compat.HistoryOf(history...), compat.Policy{Mode: compat.DefaultMode}); !findings.Allowed() {
						rt.Fatalf("a merge got past %v", findings)
					}
					history = append(history, result)
				}
				equal(t, f.head(stream).GetNumber(), int32(len(history)))
			}
		})
		if merged == 0 || refused == 0 {
			t.Errorf("%d merges landed and %d were refused; the test needs both", merged, refused)
		}
	})
}

func TestARevertedChangeStaysReverted(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", "")
		must.Get(f.branch("s@dev"))(t)
		must.Get(f.merge("s@dev", "", nil))(t)
		equal(t, len(f.events()), 2)
		must.Get(f.register("s@dev", "x:long?"))(t)
		must.Get(f.reset("s@dev", ""))(t)
		must.Get(f.merge("s@dev", "", nil))(t)
		equal(t, must.Get(f.merge("s@dev", "", &pb.MergeBranchRequest{SourceVersion: 2}))(t).GetCreated(), false)
	})
}

func TestAParentThatWasMadeAgainIsAStranger(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", "")
		must.Get(f.branch("s@dev"))(t)
		must.Get(f.CreateBranch(t.Context(), &pb.CreateBranchRequest{Stream: "s", Branch: "f", Parent: "dev"}))(t)
		must.Get(f.DeleteBranch(t.Context(), &pb.DeleteBranchRequest{Stream: "s", Branch: "dev"}))(t)
		must.Get(f.branch("s@dev"))(t)
		f = f.restart()
		fails(t, errOf(f.merge("s@f", "", nil)), codes.FailedPrecondition, "made again")
		reset := &pb.ResetBranchRequest{Stream: "s", Branch: "f", FromParent: true, Reason: "x", ExpectedVersion: 1, ExpectedParentVersion: 1}
		fails(t, errOf(f.ResetBranch(t.Context(), reset)), codes.Aborted)
		reset.ExpectedParentVersion = 2
		must.Get(f.ResetBranch(t.Context(), reset))(t)
		must.Get(f.merge("s@f", "", nil))(t)
	})
}

package grpcapi_test

import (
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/wire"
)

// waive registers a schema on the stream s.
func (f *fixture) waive(notation string, findings ...string) (*pb.RegisterSchemaResponse, error) {
	return f.RegisterSchema(f.t.Context(), with(registration("s", notation), &pb.RegisterSchemaRequest{Waive: findings, Reason: "test"}))
}

// revert takes the stream s back to a version.
func (f *fixture) revert(to int32, waive ...string) (*pb.RevertBranchResponse, error) {
	return f.RevertBranch(f.t.Context(), &pb.RevertBranchRequest{
		Stream: "s", Version: to, Waive: waive, Reason: "test", ExpectedVersion: f.head("s").GetNumber(),
	})
}

func (f *fixture) lookUp(notation string) (int32, error) {
	reply, err := f.LookupSchema(f.t.Context(), &pb.LookupSchemaRequest{Stream: "s", Body: &pb.LookupSchemaRequest_Schema{Schema: message(notation)}})
	return reply.GetVersion().GetNumber(), err
}

func (f *fixture) retracted(ref string) (numbers []int32) {
	stream, branch := split(ref)
	for _, v := range must.Get(f.ListVersions(f.t.Context(), &pb.ListVersionsRequest{Stream: stream, Branch: branch}))(f.t).GetVersions() {
		equal(f.t, must.Get(f.get(ref, v.GetNumber()))(f.t).GetVersion().GetRetracted(), v.GetRetracted())
		if v.GetRetracted() {
			numbers = append(numbers, v.GetNumber())
		}
	}
	return numbers
}

func TestAWaiverLastsForItsEpoch(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", "k:long key(k) a:string b:string")
		fails(t, errOf(f.waive("k:long key(k) a:long b:long", "TYPE_CHANGED:a")), codes.FailedPrecondition, "TYPE_CHANGED at b")
		fails(t, errOf(f.waive("k:string key(k) a:string b:string", "TYPE_CHANGED:k", "KEY_TYPE_CHANGED:k")), codes.FailedPrecondition, "KEY_TYPE_CHANGED")
		fails(t, errOf(f.waive("k:long key(k) a:string b:string c:long?", "TYPE_CHANGED:a")), codes.InvalidArgument, "not a BREAKING finding")

		made := must.Get(f.waive("k:long key(k) a:long b:string", "TYPE_CHANGED:a", "TYPE_CHANGED:a"))(t).GetVersion()
		equal(t, made.GetEpoch(), 1)
		f = f.restart()
		equal(t, f.events()[1].GetWaived(), []string{"TYPE_CHANGED:a"})
		must.Get(f.register("s", "k:long key(k) a:long b:string c:long?"))(t)
		equal(t, len(f.setMode("s", pb.CompatibilityMode_COMPATIBILITY_MODE_FULL_TRANSITIVE).GetFindings()), 0)
		_, err := f.register("s", "k:long key(k) a:string b:string c:long?")
		equal(t, schematest.Brief(refusalOf(err)), []string{"TYPE_CHANGED a"})
	})
}

func TestOneWaiverMendsASpellInModeNone(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", "a:string")
		f.setMode("s", pb.CompatibilityMode_COMPATIBILITY_MODE_NONE)
		must.Get(f.register("s", "a:long"))(t)
		f.setMode("s", pb.CompatibilityMode_COMPATIBILITY_MODE_BACKWARD_TRANSITIVE)
		fails(t, errOf(f.register("s", "a:long b:long?")), codes.FailedPrecondition, "waive it once")
		fails(t, errOf(f.waive("a:long", "TYPE_CHANGED:a")), codes.InvalidArgument, "give it with the next one")
		must.Get(f.waive("a:long b:long?", "TYPE_CHANGED:a"))(t)
		must.Get(f.register("s", "a:long b:long? c:long?"))(t)

		// The waiver goes with its version.
		fails(t, errOf(f.revert(2)), codes.FailedPrecondition, "TYPE_CHANGED")
		must.Get(f.revert(2, "TYPE_CHANGED:a"))(t)
		must.Get(f.register("s", "a:long b:date?"))(t)
	})
}

func TestARevertRetractsTheVersionsSince(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", "a:long")
		for _, notation := range []string{"a:long b:long?", "a:long b:long? c:string?", "a:long b:long? c:string? d:long?"} {
			must.Get(f.register("s", notation))(t)
		}
		equal(t, f.retracted("s"), nil) // which also fills the cache of replies
		fails(t, errOf(f.revert(4)), codes.FailedPrecondition, "the head already")
		fails(t, errOf(f.revert(9)), codes.NotFound)
		equal(t, place(must.Get(f.revert(2))(t).GetVersion()), [4]int32{5, 1, 2, 0})
		equal(t, f.retracted("s"), []int32{3, 4})
		fails(t, errOf(f.revert(2)), codes.FailedPrecondition, "already")
		fails(t, errOf(f.CreateBranch(t.Context(), &pb.CreateBranchRequest{Stream: "s", Branch: "b", ParentVersion: 3})), codes.FailedPrecondition, "retracted")
		fails(t, errOf(f.revert(3)), codes.FailedPrecondition, "retracted")
		must.Get(f.GetSchema(t.Context(), &pb.GetSchemaRequest{SchemaId: 3}))(t)

		fails(t, errOf(f.lookUp("a:long b:long? c:string?")), codes.FailedPrecondition, "s@master:3", "retracted")
		reuse := with(registration("s", "a:long b:long? c:string?"), &pb.RegisterSchemaRequest{Reuse: true})
		fails(t, errOf(f.RegisterSchema(t.Context(), reuse)), codes.FailedPrecondition, "retracted")
		must.Get(f.register("s", "a:long b:long? c:date?"))(t)

		must.Get(f.revert(1))(t)
		must.Get(f.reset("s", "x:long"))(t)
		f = f.restart()
		equal(t, f.retracted("s"), []int32{2, 3, 4, 5, 6})
		fails(t, errOf(f.revert(7)), codes.FailedPrecondition, "epoch 1")
	})
}

func TestALookUpFindsOnlyLiveVersionsOfTheEpoch(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", "k:long key(k)")
		must.Get(f.reset("s", "k:string key(k)", "KEY_TYPE_CHANGED"))(t)
		must.Get(f.register("s", "k:string key(k) a:long?"))(t)
		must.Get(f.waive("k:string key(k)", "FIELD_REMOVED:a"))(t)
		must.Get(f.revert(3))(t)
		equal(t, must.Get(f.lookUp("k:string key(k)"))(t), 2) // though version 4 is newer
		equal(t, must.Get(f.lookUp("k:string key(k) a:long?"))(t), 5)
		fails(t, errOf(f.lookUp("k:long key(k)")), codes.NotFound, "this is version 1, from epoch 1: update your copy")
		fails(t, errOf(f.lookUp("z:long")), codes.NotFound, "register it first")

		_, err := f.register("s", "k:long key(k)")
		fails(t, err, codes.FailedPrecondition, "KEY_TYPE_CHANGED", "this is version 1, from epoch 1: update your copy")
		if strings.Contains(strings.ToLower(err.Error()), "reset") {
			t.Errorf("a reset is offered: %v", err)
		}
		must.Get(f.branch("s@dev"))(t)
		fails(t, errOf(f.register("s@dev", "k:long key(k)")), codes.FailedPrecondition, "on master, this is version 1, from epoch 1")
	})
}

func TestAMergeWhoseBaseWasRetractedMustBeResolved(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", "a:long")
		must.Get(f.register("s", "a:long wrong:string?"))(t)
		must.Get(f.branch("s@dev"))(t)
		must.Get(f.register("s@dev", "a:long wrong:string? b:long?"))(t)
		must.Get(f.revert(1))(t)
		merge := func(resolution string) (*pb.MergeBranchResponse, error) {
			req := &pb.MergeBranchRequest{Stream: "s", Source: "dev"}
			if resolution != "" {
				req.Body = &pb.MergeBranchRequest_Schema{Schema: message(resolution)}
			}
			return f.MergeBranch(t.Context(), req)
		}
		fails(t, errOf(merge("")), codes.FailedPrecondition, "master:2, which was retracted", "--resolve")
		fails(t, errOf(merge("a:long b:long? key(a)")), codes.FailedPrecondition, "KEY_FIELDS_CHANGED")
		equal(t, must.Get(merge("a:long b:long?"))(t).GetCreated(), true)
		equal(t, must.Get(merge("a:long b:long?"))(t).GetCreated(), false)
		fails(t, errOf(merge("a:long b:long? c:long?")), codes.FailedPrecondition, "nothing to resolve")

		// The base is recorded, so the next merge brings only what is new.
		must.Get(f.register("s@dev", "a:long wrong:string? b:long? c:long?"))(t)
		equal(t, must.Get(merge(""))(t).GetVersion().GetSchema(), message("a:long b:long? c:long?"))
	})
}

func TestInvalidDefaultsAndNamesAreRefusedOnEveryWayIn(t *testing.T) {
	const bad = `a:long'{"streamschema.default":"x"}'`
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", "a:long b:long")
		for _, err := range []error{
			errOf(f.register("s", bad)),
			errOf(f.reset("s", bad)),
			errOf(f.CreateStream(t.Context(), &pb.CreateStreamRequest{Stream: "t", Body: &pb.CreateStreamRequest_Schema{Schema: message(bad)}})),
			errOf(f.CreateBranch(t.Context(), &pb.CreateBranchRequest{Stream: "s", Branch: "b", Body: &pb.CreateBranchRequest_Schema{Schema: message(bad)}})),
		} {
			fails(t, err, codes.InvalidArgument, "DEFAULT_INVALID")
		}
		const twoIntoOne = `b:long'{"streamschema.renamedFrom":["a"]}'`
		fails(t, errOf(f.waive(twoIntoOne, "RENAME_INVALID:b", "FIELD_REMOVED:a")), codes.FailedPrecondition, "RENAME_INVALID")
		must.Get(f.reset("s", twoIntoOne))(t)
	})
}

func TestADefaultThatAvroCannotCarryWarnsOnce(t *testing.T) {
	const ratio = `a:long ratio:double'{"streamschema.default":"NaN"}'`
	f := start(t, dbtest.SQLite(t))
	f.create("s", "a:long")
	equal(t, schematest.Brief(wire.FromFindings(must.Get(f.register("s", ratio))(t).GetFindings())), []string{"CONVERSION_LOSS ratio"})
	equal(t, len(must.Get(f.register("s", ratio+" b:long?"))(t).GetFindings()), 0)
}

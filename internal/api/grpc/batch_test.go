package grpcapi_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

func registering(ref, notation string) *pb.BatchItem {
	req := registration(ref, notation)
	req.AllowMissing = true
	return &pb.BatchItem{Change: &pb.BatchItem_RegisterSchema{RegisterSchema: req}}
}

func branching(ref, parent string) *pb.BatchItem {
	stream, branch := split(ref)
	return &pb.BatchItem{Change: &pb.BatchItem_CreateBranch{CreateBranch: &pb.CreateBranchRequest{Stream: stream, Branch: branch, Parent: parent}}}
}

func (f *fixture) batch(items ...*pb.BatchItem) *pb.BatchChangeResponse {
	return must.Get(f.BatchChange(f.t.Context(), &pb.BatchChangeRequest{Items: items, CreateBranches: true}))(f.t)
}

// outcomes returns, for each result, its failure's reason, the rule of its first finding, or "ok".
func outcomes(reply *pb.BatchChangeResponse) (all []string) {
	for _, result := range reply.GetResults() {
		switch check := result.GetCheck(); {
		case check.GetAllowed():
			all = append(all, "ok")
		case result.GetFailure() != nil:
			all = append(all, result.GetFailure().GetReason())
		default:
			all = append(all, check.GetFindings()[0].GetRule())
		}
	}
	return all
}

func TestABatchReportsEveryRefusalAndWritesNothing(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("a", "k:long key(k)")
		f.create("b", "k:long")
		invalid := &pb.RegisterSchemaRequest{Stream: "c", Body: &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: "{"}}
		reply := f.batch(
			registering("new", "k:long"),
			registering("a", "k:long"),
			registering("b", "k:long x:long"),
			&pb.BatchItem{Change: &pb.BatchItem_RegisterSchema{RegisterSchema: invalid}},
			&pb.BatchItem{Change: &pb.BatchItem_DeleteBranch{DeleteBranch: &pb.DeleteBranchRequest{Stream: "a", Branch: "dev"}}},
			registering("no good", "k:long"),
		)
		equal(t, outcomes(reply), []string{"ok", "KEY_FIELDS_CHANGED", "REQUIRED_FIELD_ADDED", "MALFORMED", "BRANCH_NOT_FOUND", "INVALID_ARGUMENT"})
		equal(t, reply.GetAllowed(), false)
		equal(t, len(f.events()), 2)
	})
}

func TestALaterChangeOfABatchSeesTheEarlierOnes(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		const keyed = "k:long key(k) "
		merge := &pb.BatchItem{Change: &pb.BatchItem_MergeBranch{MergeBranch: &pb.MergeBranchRequest{Stream: "s", Source: "dev"}}}
		removal := registering("s@dev", keyed)
		removal.GetRegisterSchema().AllowRemoval = true
		refused := f.batch(registering("s@dev", keyed+"a:long?"), removal, registering("s@dev", keyed+"a:date?"))
		equal(t, outcomes(refused), []string{"ok", "ok", "TYPE_CHANGED"})

		// What was refused has left nothing in memory either.
		equal(t, f.batch(registering("s@dev", keyed+"a:date?"), registering("s@dev", keyed+"a:date? b:long?"), merge).GetAllowed(), true)
		must.Get(f.register("s@dev", keyed+"a:date? b:long? c:long?"))(t)
		equal(t, place(f.head("s")), [4]int32{2, 1, 3, 2})
		f = f.restart()
		equal(t, place(f.head("s")), [4]int32{2, 1, 3, 2})
		equal(t, place(must.Get(f.get("s@dev", 2))(t).GetVersion()), [4]int32{2, 1, 3, 2})
	})
}

func TestAllOfABatchHasOneTime(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		created := f.create("old", "k:long").GetCreateTime()
		must.Get(f.branch("old@gone"))(t)
		reset := &pb.CreateProposalRequest_RegisterSchema{RegisterSchema: registration("old", "k:long key(k)")}
		id := must.Get(f.CreateProposal(ctx, &pb.CreateProposalRequest{Reason: "it goes stale", Change: reset}))(t).GetProposal().GetId()
		earlier := len(f.events())
		deletion := &pb.BatchItem{Change: &pb.BatchItem_DeleteBranch{DeleteBranch: &pb.DeleteBranchRequest{Stream: "old", Branch: "gone"}}}
		reply := f.batch(registering("old", "k:long a:long?"), registering("new@dev", "k:long"), registering("new@dev", "k:long a:long?"), deletion)
		equal(t, reply.GetAllowed(), true)

		check := func(f *fixture) {
			events := f.events()[earlier:]
			at := events[0].GetCreateTime()
			equal(t, at.AsTime().After(created.AsTime()), true)
			for _, event := range events {
				equal(t, event.GetCreateTime(), at)
			}
			for _, ref := range []string{"old", "new", "new@dev"} {
				equal(t, f.head(ref).GetCreateTime(), at)
			}
			stream := func(name string) *pb.Stream {
				return must.Get(f.GetStream(ctx, &pb.GetStreamRequest{Stream: name}))(t).GetStream()
			}
			branch := func(stream, name string) *pb.Branch {
				return must.Get(f.GetBranch(ctx, &pb.GetBranchRequest{Stream: stream, Branch: name, ShowDeleted: true}))(t).GetBranch()
			}
			equal(t, stream("old").GetCreateTime(), created)
			equal(t, stream("old").GetUpdateTime(), at)
			equal(t, stream("new").GetCreateTime(), at)
			equal(t, branch("old", "master").GetCreateTime(), created)
			equal(t, branch("old", "gone").GetDeleteTime(), at)
			equal(t, branch("new", "dev").GetCreateTime(), at)
			equal(t, must.Get(f.GetProposal(ctx, &pb.GetProposalRequest{Id: id}))(t).GetProposal().GetUpdateTime(), at)
		}
		check(f)
		check(f.restart())
	})
}

func TestBranchesThatABatchMakesEachOthersParentsStillMerge(t *testing.T) {
	f := start(t, dbtest.SQLite(t))
	merge := func(stream string) *pb.BatchItem {
		return &pb.BatchItem{Change: &pb.BatchItem_MergeBranch{MergeBranch: &pb.MergeBranchRequest{Stream: stream, Source: "a", Target: "b"}}}
	}
	steps := func(stream string) []*pb.BatchItem {
		return []*pb.BatchItem{
			registering(stream+"@a", "k:long"),
			branching(stream+"@b", "a"),
			{Change: &pb.BatchItem_DeleteBranch{DeleteBranch: &pb.DeleteBranchRequest{Stream: stream, Branch: "a"}}},
			branching(stream+"@a", "b"),
			registering(stream+"@a", "k:long x:long?"),
			merge(stream),
		}
	}
	// The merge finds its base wherever the steps are cut into two batches.
	for cut := 1; cut < len(steps("")); cut++ {
		items := steps(fmt.Sprint("s", cut))
		equal(t, outcomes(f.batch(items[:cut]...)), slices.Repeat([]string{"ok"}, cut))
		equal(t, outcomes(f.batch(items[cut:]...)), slices.Repeat([]string{"ok"}, len(items)-cut))
	}
}

func TestABatchNeedsTheGrantsOfWhatItWrites(t *testing.T) {
	g := startGuarded(t, dbtest.SQLite(t))
	ctx := g.as("reader:*", "writer:s", "writer:new@dev")
	req := &pb.BatchChangeRequest{CreateBranches: true, Items: []*pb.BatchItem{
		registering("s", "a:long c:long? key(a)"), registering("secret", "x:long"), registering("secret", "x:long y:long?"), registering("new@dev", "a:long"),
	}}
	equal(t, outcomes(must.Get(g.BatchChange(ctx, req))(t)), []string{"ok", "ok", "PERMISSION_DENIED", "PERMISSION_DENIED"})

	req.ValidateOnly = true
	reply := must.Get(g.BatchChange(ctx, req))(t)
	equal(t, reply.GetAllowed(), true)
	equal(t, reply.GetResults()[3].GetDenied(), `"ann" needs the writer role on new@master`)
	stranger := must.Get(g.BatchChange(g.as("reader:s"), req))(t)
	equal(t, outcomes(stranger), []string{"ok", "PERMISSION_DENIED", "PERMISSION_DENIED", "PERMISSION_DENIED"})
	equal(t, must.Get(g.GetVersion(ctx, &pb.GetVersionRequest{Stream: "s"}))(t).GetVersion().GetNumber(), 1)
}

func TestABatchThatMakesTooMuchHasAReasonOfItsOwn(t *testing.T) {
	f := start(t, dbtest.SQLite(t))
	f.create("s", `a:long'{"doc":"`+strings.Repeat("x", 512<<10)+`"}'`)
	req := &pb.BatchChangeRequest{ValidateOnly: true}
	for i := range 128 {
		req.Items = append(req.Items, branching(fmt.Sprint("s@b", i), ""))
	}
	_, err := f.BatchChange(t.Context(), req)
	fails(t, err, codes.InvalidArgument, "64 MiB")
	equal(t, detail[*errdetails.ErrorInfo](err).GetReason(), "BATCH_TOO_LARGE")
}

func TestTheGatesFindingsHaveALineUnlessTheBatchIsLarge(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", "k:long")
		for padding, wantLine := range map[int]int32{3 << 20: 2, 4 << 20: 0} {
			text := "{\"fields\":[\n" + `{"name":"k","schema":{"nullable":false,"dataType":{"type":"date"}}}]}` + strings.Repeat(" ", padding)
			req := &pb.RegisterSchemaRequest{Stream: "s", Body: &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: text}}
			reply := f.batch(&pb.BatchItem{Change: &pb.BatchItem_RegisterSchema{RegisterSchema: req}})
			equal(t, outcomes(reply), []string{"TYPE_CHANGED"})
			found := reply.GetResults()[0].GetCheck().GetFindings()[0]
			equal(t, found.GetLine(), wantLine)
			equal(t, found.GetPointer(), "/fields/0/schema/dataType")
		}
	})
}

func TestABatchCountsEveryFaultThatItDoesNotList(t *testing.T) {
	f := start(t, dbtest.SQLite(t))
	const faults = 100
	text := `{"fields":[0` + strings.Repeat(",0", faults-1) + `]}`
	var items []*pb.BatchItem
	for _, stream := range append(slices.Repeat([]string{"s"}, 999), "no good") {
		req := &pb.RegisterSchemaRequest{Stream: stream, Body: &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: text}}
		items = append(items, &pb.BatchItem{Change: &pb.BatchItem_RegisterSchema{RegisterSchema: req}})
	}
	results := f.batch(items...).GetResults()
	refused, misnamed := results[0].GetCheck(), results[999].GetCheck()
	equal(t, refused.GetOmittedFindings() > 0, true)
	equal(t, len(refused.GetFindings())+int(refused.GetOmittedFindings()), faults)
	equal(t, misnamed.GetOmittedFindings(), 0)
}

func TestTheLargestBatchOfRefusalsFitsAStockClient(t *testing.T) {
	f := start(t, dbtest.SQLite(t))
	var wide []string
	for i := range 30 {
		wide = append(wide, fmt.Sprintf("%s%d:long", strings.Repeat("n", 100), i))
	}
	var first, second []*pb.BatchItem
	for i := range 1000 {
		first = append(first, registering(fmt.Sprint("s", i), strings.Join(wide, " ")))
		second = append(second, registering(fmt.Sprint("s", i), ""))
	}
	equal(t, f.batch(first...).GetAllowed(), true)
	last := f.batch(second...).GetResults()[999].GetCheck()
	equal(t, len(last.GetFindings()) > 0 && len(last.GetFindings())+int(last.GetOmittedFindings()) == 30, true)
	fails(t, errOf(f.BatchChange(t.Context(), &pb.BatchChangeRequest{Items: append(second, second[0])})), codes.InvalidArgument, "1000")
}

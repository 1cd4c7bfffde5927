package grpcapi_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

const keyed = "a:long key(a)"

func placing(ref string, p *pb.Place) *pb.SetPlaceRequest {
	stream, branch := split(ref)
	return &pb.SetPlaceRequest{Stream: stream, Branch: branch, Place: p}
}

func (f *fixture) setPlace(ref string, p *pb.Place) (*pb.SetPlaceResponse, error) {
	return f.SetPlace(f.t.Context(), placing(ref, p))
}

func (f *fixture) placeOf(ref string) *pb.Place {
	stream, branch := split(ref)
	return must.Get(f.GetBranch(f.t.Context(), &pb.GetBranchRequest{Stream: stream, Branch: branch}))(f.t).GetBranch().GetPlace()
}

// holderOf returns the branch that has a topic, or the reason why there is none.
func (f *fixture) holderOf(topic string) string {
	found, err := f.FindTopic(f.t.Context(), &pb.FindTopicRequest{Topic: topic})
	if err != nil {
		return detail[*errdetails.ErrorInfo](err).GetReason()
	}
	return found.GetBranch().GetStream() + "@" + found.GetBranch().GetName()
}

func (f *fixture) lastEvent() *pb.Event {
	events := f.events()
	return events[len(events)-1]
}

func (f *fixture) proposal(id int64) *pb.Proposal {
	return must.Get(f.GetProposal(f.t.Context(), &pb.GetProposalRequest{Id: id}))(f.t).GetProposal()
}

func (f *fixture) proposeKey(stream, awaited string) *pb.Proposal {
	reset := &pb.ResetBranchRequest{Stream: stream, AwaitedKey: awaited}
	req := &pb.CreateProposalRequest{Reason: "test", Change: &pb.CreateProposalRequest_ResetBranch{ResetBranch: reset}}
	return must.Get(f.CreateProposal(f.t.Context(), req))(f.t).GetProposal()
}

func TestABlankIsFilledAndAKnownMemberIsGated(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", keyed)
		equal(t, f.placeOf("s"), &pb.Place{Topic: "s"})
		full := &pb.Place{Topic: "shop.s", Partitions: 6, Partitioner: pb.Partitioner_PARTITIONER_FNV1A, KeyId: 7}
		equal(t, must.Get(f.setPlace("s", full))(t).GetChanged(), true)
		equal(t, must.Get(f.setPlace("s", full))(t).GetChanged(), false)
		must.Get(f.branch("s@dev"))(t)

		f = f.restart()
		filled := f.events()[1]
		equal(t, []any{filled.GetKind(), filled.GetPlace(), filled.GetVersionNumber()}, []any{pb.EventKind_EVENT_KIND_PLACE_SET, full, int32(0)})
		equal(t, []*pb.Place{f.placeOf("s"), f.placeOf("s@dev")}, []*pb.Place{full, nil})

		move := placing("s", &pb.Place{Partitions: 12})
		fails(t, errOf(f.SetPlace(t.Context(), move)), codes.FailedPrecondition, "PARTITIONS_CHANGED", "6 → 12", "expected_version 1")
		with(move, &pb.SetPlaceRequest{Acknowledge: []string{"PARTITIONS_CHANGED"}, Reason: "growth", ExpectedVersion: 1, ExpectedEpoch: 1})
		moved := must.Get(f.SetPlace(t.Context(), move))(t)
		full.Partitions = 12
		equal(t, []any{moved.GetBranch().GetEpoch(), moved.GetBranch().GetPlace(), len(moved.GetFindings())}, []any{int32(2), full, 1})
		e := f.lastEvent()
		equal(t, []any{e.GetKind(), e.GetReplayRequired(), e.GetPlace(), e.GetSchemaId()}, []any{pb.EventKind_EVENT_KIND_BRANCH_RESET, true, full, int32(1)})
		fails(t, errOf(f.SetPlace(t.Context(), move)), codes.Aborted, "epoch 2, not 1")
	})
}

func TestATopicIsFoundOnItsOneLiveBranch(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", keyed)
		f.create("gone", keyed)
		must.Get(f.DeleteStream(t.Context(), &pb.DeleteStreamRequest{Stream: "gone"}))(t)
		equal(t, []string{f.holderOf("s"), f.holderOf("gone"), f.holderOf("new")}, []string{"s@master", "STREAM_DELETED", "TOPIC_NOT_FOUND"})

		must.Get(f.branch("s@dev"))(t)
		fails(t, errOf(f.setPlace("s@dev", &pb.Place{Topic: "s"})), codes.FailedPrecondition, "s@master has the topic s")
		must.Get(f.setPlace("s", &pb.Place{Topic: "new"}))(t)
		must.Get(f.setPlace("s@dev", &pb.Place{Topic: "gone"}))(t)
		equal(t, []string{f.holderOf("s"), f.holderOf("gone"), f.holderOf("new")}, []string{"TOPIC_MOVED", "s@dev", "s@master"})
		f = f.restart()
		equal(t, []string{f.holderOf("s"), f.holderOf("gone"), f.holderOf("new")}, []string{"TOPIC_MOVED", "s@dev", "s@master"})

		undelete := &pb.UndeleteStreamRequest{Stream: "gone"}
		fails(t, errOf(f.UndeleteStream(t.Context(), undelete)), codes.FailedPrecondition, "s@dev has the topic gone")
		create := with(registration("new", keyed), &pb.RegisterSchemaRequest{AllowMissing: true})
		fails(t, errOf(f.RegisterSchema(t.Context(), create)), codes.FailedPrecondition, "s@master has the topic new")

		must.Get(f.DeleteBranch(t.Context(), &pb.DeleteBranchRequest{Stream: "s", Branch: "dev"}))(t)
		must.Get(f.UndeleteStream(t.Context(), undelete))(t)
		equal(t, f.holderOf("gone"), "gone@master")
		fails(t, errOf(f.branch("s@dev")), codes.FailedPrecondition, "gone@master has the topic gone")
	})
}

func TestATopicIsHiddenFromThoseWhoMayNotReadIt(t *testing.T) {
	g := startGuarded(t, dbtest.SQLite(t))
	must.Get(g.SetPlace(g.as("writer:*"), placing("secret", &pb.Place{Topic: "s2"})))(t)
	ann := g.as("writer:s", "reader:s2")
	for _, topic := range []string{"secret", "s2", "missing"} {
		fails(t, errOf(g.FindTopic(ann, &pb.FindTopicRequest{Topic: topic})), codes.PermissionDenied, topic)
	}
	fails(t, errOf(g.SetPlace(ann, placing("s", &pb.Place{Topic: "s2"}))), codes.FailedPrecondition, "another branch has the topic s2")
	must.Get(g.FindTopic(g.as("reader:secret"), &pb.FindTopicRequest{Topic: "s2"}))(t)
}

// batchOfOne makes a registration as a batch, and returns its failure as an error.
func (f *fixture) batchOfOne(req *pb.RegisterSchemaRequest) error {
	reply, err := f.BatchChange(f.t.Context(), &pb.BatchChangeRequest{Items: []*pb.BatchItem{{Change: &pb.BatchItem_RegisterSchema{RegisterSchema: req}}}})
	if err != nil {
		return err
	}
	failure := reply.GetResults()[0].GetFailure()
	return status.Error(codes.Code(failure.GetCode()), failure.GetMessage())
}

// winnerOf makes two calls at once, of which exactly one must fail, and with the phrase. It returns the other's index.
func winnerOf(t *testing.T, phrase string, calls ...func() error) int {
	t.Helper()
	var (
		errs  [2]error
		group sync.WaitGroup
	)
	for i, call := range calls {
		group.Go(func() { errs[i] = call() })
	}
	group.Wait()
	for winner, err := range errs {
		if lost := errs[1-winner]; err == nil && status.Code(lost) == codes.FailedPrecondition && strings.Contains(lost.Error(), phrase) {
			return winner
		}
	}
	t.Fatalf("got %v, want one success and one error that says %q", errs, phrase)
	return 0
}

func TestOfTwoWhoRaceForAPlaceOneWins(t *testing.T) {
	onPair(t, func(t *testing.T, servers [2]*fixture) {
		one, other := servers[0], servers[1]
		set := func(f *fixture, stream string, p *pb.Place) func() error {
			return func() error { return errOf(f.setPlace(stream, p)) }
		}
		for race := range 40 {
			a, b, topic := fmt.Sprint("a", race), fmt.Sprint("b", race), fmt.Sprint("t", race)
			create := with(registration(topic, keyed), &pb.RegisterSchemaRequest{AllowMissing: true})
			one.create(a, keyed)
			other.create(b, keyed)
			rival, rivalStream := set(other, b, &pb.Place{Topic: topic}), b
			switch race % 4 {
			case 1:
				rival, rivalStream = func() error { return errOf(other.RegisterSchema(t.Context(), create)) }, topic
			case 2:
				rival, rivalStream = func() error { return other.batchOfOne(create) }, topic
			case 3:
				other.create(topic, keyed)
				must.Get(other.DeleteStream(t.Context(), &pb.DeleteStreamRequest{Stream: topic}))(t)
				rival, rivalStream = func() error {
					return errOf(other.UndeleteStream(t.Context(), &pb.UndeleteStreamRequest{Stream: topic}))
				}, topic
			}
			winner := []string{a, rivalStream}[winnerOf(t, "has the topic", set(one, a, &pb.Place{Topic: topic}), rival)]
			equal(t, []string{one.holderOf(topic), other.holderOf(topic)}, []string{winner + "@master", winner + "@master"})

			id := 1 + winnerOf(t, "KEY_ID_CHANGED", set(one, a, &pb.Place{KeyId: 1}), set(other, a, &pb.Place{KeyId: 2}))
			equal(t, other.placeOf(a).GetKeyId(), int32(id))
		}
	})
}

func TestATopicThatOneServerFreesIsFreeOnAnother(t *testing.T) {
	onPair(t, func(t *testing.T, servers [2]*fixture) {
		for round := range 10 {
			a, b := fmt.Sprint("a", round), fmt.Sprint("b", round)
			servers[0].create(a, keyed)
			servers[1].create(b, keyed)
			must.Get(servers[0].setPlace(a, &pb.Place{Topic: a + ".moved"}))(t)
			must.Get(servers[1].setPlace(b, &pb.Place{Topic: a}))(t)
		}
	})
}

func TestAProposedKeyIsAwaitedOnceItLands(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", keyed)
		p := f.proposeKey("s", "digest")
		equal(t, p.GetSummary(), "reset the branch and change its key, starting a new epoch")
		equal(t, []bool{f.proposeKey("s", "digest").GetId() == p.GetId(), f.proposeKey("s", "other").GetId() == p.GetId()}, []bool{true, false})

		must.Get(f.setPlace("s", &pb.Place{Partitions: 6, KeyId: 7}))(t)
		note := &pb.NoteProducerRequest{Stream: "s", Message: "records are dropped", Warnings: []string{"RECORDS_DROPPED:a"}, ProposalId: p.GetId()}
		must.Get(f.NoteProducer(t.Context(), note))(t)
		f = f.restart()
		p.ProducerNote = note.GetMessage()
		equal(t, f.proposal(p.GetId()), p)
		noted := must.Get(f.ListEvents(t.Context(), &pb.ListEventsRequest{Rule: "RECORDS_DROPPED"}))(t).GetEvents()[0]
		equal(t, []any{noted.GetKind(), noted.GetMessage(), noted.GetProposalId()}, []any{pb.EventKind_EVENT_KIND_PRODUCER_NOTED, note.GetMessage(), p.GetId()})

		must.Get(f.LandProposal(t.Context(), &pb.LandProposalRequest{Id: p.GetId(), InPlace: true}))(t)
		f = f.restart()
		awaiting := &pb.Place{Topic: "s", Partitions: 6, AwaitedKey: "digest"}
		equal(t, []*pb.Place{f.placeOf("s"), f.lastEvent().GetPlace()}, []*pb.Place{awaiting, awaiting})
		fails(t, errOf(f.NoteProducer(t.Context(), note)), codes.NotFound, "no open proposal")
		equal(t, must.Get(f.setPlace("s", &pb.Place{KeyId: 8}))(t).GetBranch().GetPlace(), &pb.Place{Topic: "s", Partitions: 6, KeyId: 8})
	})
}

func TestAnApprovedProposalMovesAPlace(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("s", keyed)
		must.Get(f.setPlace("s", &pb.Place{Partitions: 6}))(t)
		req := &pb.CreateProposalRequest{Reason: "growth", Change: &pb.CreateProposalRequest_SetPlace{SetPlace: placing("s", &pb.Place{Topic: "s", Partitions: 12})}}
		p := must.Get(f.CreateProposal(t.Context(), req))(t).GetProposal()
		equal(t, p.GetKind(), pb.ProposalKind_PROPOSAL_KIND_SET_PLACE)
		must.Get(f.setPlace("s", &pb.Place{Topic: "t", KeyId: 7}))(t)
		f = f.restart()
		equal(t, f.proposal(p.GetId()), p)
		must.Get(f.LandProposal(t.Context(), &pb.LandProposalRequest{Id: p.GetId()}))(t)
		equal(t, f.placeOf("s"), &pb.Place{Topic: "t", Partitions: 12, KeyId: 7})
		equal(t, f.lastEvent().GetAcknowledged(), []string{"PARTITIONS_CHANGED"})
	})
}

func TestABatchGivesATopicAwayOnlyOnce(t *testing.T) {
	f := start(t, dbtest.SQLite(t))
	f.create("s", keyed)
	must.Get(f.branch("s@dev"))(t)
	must.Get(f.setPlace("s@dev", &pb.Place{Topic: "t"}))(t)
	must.Get(f.DeleteBranch(t.Context(), &pb.DeleteBranchRequest{Stream: "s", Branch: "dev"}))(t)
	fails(t, errOf(f.BatchChange(t.Context(), &pb.BatchChangeRequest{Items: []*pb.BatchItem{
		{Change: &pb.BatchItem_CreateBranch{CreateBranch: &pb.CreateBranchRequest{Stream: "s", Branch: "dev"}}},
		{Change: &pb.BatchItem_RegisterSchema{RegisterSchema: with(registration("t", keyed), &pb.RegisterSchemaRequest{AllowMissing: true})}},
	}})), codes.FailedPrecondition, "the topic t")
}

package grpcapi_test

import (
	"testing"

	"google.golang.org/grpc/codes"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/must"
)

const narrowKey, wideKey = "id:integer key(id)", "id:long key(id)"

// proposeInGroup proposes a wider key, as one of some, and gives it no approval.
func (f *fixture) proposeInGroup(stream string, size int32) int64 {
	return must.Get(f.CreateProposal(f.t.Context(), &pb.CreateProposalRequest{
		Reason: "x", WithoutApproval: true, Group: "migration", GroupSize: size,
		Change: &pb.CreateProposalRequest_RegisterSchema{RegisterSchema: registration(stream, wideKey)},
	}))(f.t).GetProposal().GetId()
}

func (f *fixture) decide(decision pb.ReviewDecision, ids ...int64) {
	for _, id := range ids {
		must.Get(f.ReviewProposal(f.t.Context(), &pb.ReviewProposalRequest{Id: id, Decision: decision}))(f.t)
	}
}

func (f *fixture) headNumbers(streams ...string) (numbers []int32) {
	for _, stream := range streams {
		numbers = append(numbers, f.head(stream).GetNumber())
	}
	return numbers
}

func TestAGroupLandsTogetherOrNotAtAll(t *testing.T) {
	const approve = pb.ReviewDecision_REVIEW_DECISION_APPROVE
	onEach(t, func(t *testing.T, f *fixture) {
		f.create("a", narrowKey)
		f.create("b", narrowKey)
		a := f.proposeInGroup("a", 2)
		staysOut := func(why string) {
			t.Helper()
			fails(t, errOf(f.LandProposal(t.Context(), &pb.LandProposalRequest{Id: a})), codes.FailedPrecondition, why)
			fails(t, errOf(f.LandProposal(t.Context(), &pb.LandProposalRequest{Id: a, Place: &pb.Place{Topic: "a2"}})), codes.FailedPrecondition, why)
			equal(t, f.batch(registering("a", wideKey)).GetAllowed(), false)
		}
		fails(t, errOf(f.ReviewProposal(t.Context(), &pb.ReviewProposalRequest{Id: a, Decision: approve})), codes.FailedPrecondition, "lacks 1 proposal")
		b := f.proposeInGroup("b", 2)
		f.decide(approve, a)
		staysOut("is not approved")
		f.decide(pb.ReviewDecision_REVIEW_DECISION_REJECT, b)
		staysOut("is rejected")
		f.decide(pb.ReviewDecision_REVIEW_DECISION_REOPEN, b)
		f.decide(approve, b)
		must.Get(f.DeclareConsumer(t.Context(), &pb.DeclareConsumerRequest{Stream: "b", Name: "late"}))(t)
		staysOut("is stale")
		b = f.proposeInGroup("b", 2)
		f.decide(approve, b)

		f = f.restart()
		equal(t, must.Get(f.GetProposal(t.Context(), &pb.GetProposalRequest{Id: a}))(t).GetGroupIds(), []int64{b})
		fails(t, errOf(f.register("a", wideKey)), codes.FailedPrecondition, "rest of its group")
		equal(t, f.batch(registering("a", wideKey)).GetResults()[0].GetFailure().GetReason(), "GROUP_LANDS_TOGETHER")
		must.Get(f.LandProposal(t.Context(), &pb.LandProposalRequest{Id: a, ValidateOnly: true}))(t)
		equal(t, f.headNumbers("a", "b"), []int32{1, 1})
		equal(t, must.Get(f.LandProposal(t.Context(), &pb.LandProposalRequest{Id: a}))(t).GetLandedIds(), []int64{b})
		equal(t, f.headNumbers("a", "b"), []int32{2, 2})
	})
}

func TestAGroupsKeyWithATopicLandsByItsOwn(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		streams, ids := []string{"a", "b", "c", "d"}, []int64{}
		for i, stream := range streams {
			f.create(stream, narrowKey)
			if i >= 2 {
				must.Get(f.SetPlace(t.Context(), &pb.SetPlaceRequest{Stream: stream, Place: &pb.Place{KeyId: 7}}))(t)
			}
			ids = append(ids, f.proposeInGroup(stream, 4))
		}
		f.decide(pb.ReviewDecision_REVIEW_DECISION_APPROVE, ids...)
		fails(t, errOf(f.LandProposal(t.Context(), &pb.LandProposalRequest{Id: ids[2]})), codes.FailedPrecondition, "REKEY_REQUIRED")
		equal(t, f.batch(registering("a", wideKey), registering("b", wideKey)).GetAllowed(), true)
		equal(t, f.headNumbers(streams...), []int32{2, 2, 1, 1})
		landed := must.Get(f.LandProposal(t.Context(), &pb.LandProposalRequest{Id: ids[2], Place: &pb.Place{Topic: "c2"}}))(t)
		equal(t, landed.GetAwaitingRekeyIds(), ids[3:])
		equal(t, f.headNumbers(streams...), []int32{2, 2, 2, 1})
		must.Get(f.LandProposal(t.Context(), &pb.LandProposalRequest{Id: ids[3], Place: &pb.Place{Topic: "d2"}}))(t)
		equal(t, f.headNumbers(streams...), []int32{2, 2, 2, 2})
	})
}

func TestAGroupCannotChangeUnderItsApprovers(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		var ids []int64
		for _, stream := range []string{"a", "b", "late"} {
			f.create(stream, narrowKey)
			ids = append(ids, f.proposeInGroup(stream, 2))
		}
		equal(t, must.Get(f.GetProposal(t.Context(), &pb.GetProposalRequest{Id: ids[0]}))(t).GetGroupIds(), ids[1:2])
		another := &pb.CreateProposalRequest{
			Reason: "x", Group: "migration", GroupSize: 2,
			Change: &pb.CreateProposalRequest_RegisterSchema{RegisterSchema: registration("b", "id:string key(id)")},
		}
		fails(t, errOf(f.CreateProposal(t.Context(), another)), codes.InvalidArgument, "has another change")

		f.decide(pb.ReviewDecision_REVIEW_DECISION_APPROVE, ids[:2]...)
		must.Get(f.LandProposal(t.Context(), &pb.LandProposalRequest{Id: ids[0], InPlace: true}))(t)
		equal(t, f.headNumbers("a", "b", "late"), []int32{2, 2, 1})
	})
}

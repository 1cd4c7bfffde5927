package rekey

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/wire"
)

// checkLandedAlready is for a stream that has its new topic. It fails if the flags ask for what that move did not do.
func (r *run) checkLandedAlready(ctx context.Context) error {
	isOther := r.Partitions != 0 && r.Partitions != r.place.Partitions || r.Partitioner != "" && r.Partitioner != r.place.Partitioner
	if r.Proposal != 0 {
		reply, err := r.Gate.API().GetProposal(ctx, &pb.GetProposalRequest{Id: r.Proposal})
		if err != nil {
			return err
		}
		isOther = isOther || reply.GetProposal().GetState() != pb.ProposalState_PROPOSAL_STATE_LANDED
	}
	if isOther || r.place.Former == "" {
		return RefusedError{fmt.Errorf("%s has the topic %s already; a further move needs a new name", r.Branch, r.To)}
	}
	return nil
}

// checkRights asks the registry whether the landing would pass.
func (r *run) checkRights(ctx context.Context) error {
	if p := r.reset.proposal; p != nil && !isApproved(p) {
		return r.require("have proposal %d approved, or else rejected: it has %d of %d approvals", p.GetId(), len(p.GetApprovers()), p.GetRequiredApprovals())
	}
	place := compat.Place{Topic: r.To}
	if r.place.Next.Topic == r.To { // as an earlier run has left it
		place.Next = r.place.Next
	}
	err := r.callLanding(ctx, place, true)
	failure, _ := errors.AsType[*client.Error](err)
	if r.reset.proposal == nil && failure != nil && (failure.Reason == "APPROVAL_REQUIRED" || errors.Is(err, client.ErrDenied)) {
		return r.require("have a reset approved, which you may not make alone: registry reset %s --propose --reason TEXT", r.Branch)
	}
	return err
}

// land starts the epoch. It fails if the head has moved, or a later run has claimed the topic.
func (r *run) land(ctx context.Context, place compat.Place) error {
	place.Topic, place.Next = r.To, r.claim
	err := r.callLanding(ctx, place, false)
	r.mayHaveLanded = !slices.Contains([]codes.Code{codes.FailedPrecondition, codes.Aborted, codes.PermissionDenied, codes.InvalidArgument}, status.Code(err))
	return err
}

func (r *run) callLanding(ctx context.Context, place compat.Place, validateOnly bool) (err error) {
	if p := r.reset.proposal; p != nil {
		_, err = r.Gate.API().LandProposal(ctx, &pb.LandProposalRequest{Id: p.GetId(), Place: wire.Place(place), ValidateOnly: validateOnly})
		return err
	}
	_, err = r.Gate.API().ResetBranch(ctx, &pb.ResetBranchRequest{
		Stream: r.Branch.Stream, Branch: r.Branch.Branch, ExpectedVersion: r.head.Ref.Number, Reason: r.Reason, Place: wire.Place(place), ValidateOnly: validateOnly,
	})
	return err
}

package cli

import (
	"context"
	"errors"

	"google.golang.org/grpc/status"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/registry/fault"
)

// proposeEach opens a proposal for each change of a checked batch that needs one.
// It makes none of the changes.
func proposeEach(ctx context.Context, a *app, changes []*batchChange, reason string) error {
	var t tally
	group := groupOf(a, changes)
	defer a.out.SetSubject("")
	for _, c := range changes {
		if needsNoProposal(c) {
			t.unchanged++
			continue
		}
		a.out.SetSubject(changedBranch(c.result).String())
		if err := proposeChange(ctx, a, c, reason, group); err != nil {
			t.refused++
			t.status = max(t.status, a.printError(err))
			continue
		}
		t.changed++
	}
	a.out.Summary("%d proposed, %d need no proposal, %d refused; nothing else was written", t.changed, t.unchanged, t.refused)
	return exitWith(t.status)
}

// needsNoProposal reports whether a change can be made as it is, with no proposal's help. A file that passes
// needs only a writer, who applies it when the pull request is merged, so the caller's own role is no matter.
func needsNoProposal(c *batchChange) bool {
	passes := c.result.GetCheck().GetAllowed() && c.result.GetCheck().GetProposalId() == 0
	return passes && (c.file != nil || c.result.GetDenied() == "")
}

// isHopeless reports whether a change has an error other than the lack of approvals.
func isHopeless(c *batchChange) bool {
	reason := c.result.GetFailure().GetReason()
	return c.result.GetFailure() != nil && reason != fault.ApprovalRequired && reason != fault.GroupLandsTogether
}

// proposeChange proposes one change, unless no approval would help it.
func proposeChange(ctx context.Context, a *app, c *batchChange, reason string, group proposalGroup) error {
	if c.result == nil {
		return printValidity(a.out, c.file)
	}
	if isHopeless(c) {
		return exitWith(printFailedChange(a, c))
	}
	req := proposalOf(c.item, reason)
	req.Group, req.GroupSize = group.name, group.size
	err := a.propose(ctx, c.ref, c.file, req)
	failed, ok := errors.AsType[*client.Error](err)
	if !ok {
		return err
	}
	c.result.Failure = &pb.BatchFailure{Code: int32(status.Code(failed)), Reason: failed.Reason, Message: failed.Error()}
	c.result.Check.Allowed = false
	return exitWith(printFailedChange(a, c))
}

func proposalOf(item *pb.BatchItem, reason string) *pb.CreateProposalRequest {
	proposal := &pb.CreateProposalRequest{Reason: reason}
	switch change := item.GetChange().(type) {
	case *pb.BatchItem_RegisterSchema:
		proposal.Change = &pb.CreateProposalRequest_RegisterSchema{RegisterSchema: change.RegisterSchema}
	case *pb.BatchItem_CreateBranch:
		proposal.Change = &pb.CreateProposalRequest_CreateBranch{CreateBranch: change.CreateBranch}
	case *pb.BatchItem_MergeBranch:
		proposal.Change = &pb.CreateProposalRequest_MergeBranch{MergeBranch: change.MergeBranch}
	case *pb.BatchItem_UpdateBranch:
		proposal.Change = &pb.CreateProposalRequest_UpdateBranch{UpdateBranch: change.UpdateBranch}
	case *pb.BatchItem_DeleteBranch:
		proposal.Change = &pb.CreateProposalRequest_DeleteBranch{DeleteBranch: change.DeleteBranch}
	}
	return proposal
}

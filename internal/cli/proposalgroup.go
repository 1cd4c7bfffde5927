package cli

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/registry"
)

// A proposalGroup ties together what one command proposes. It has no name if each stands alone.
type proposalGroup struct {
	name string
	size int32
}

// groupOf returns the group for a batch's proposals. It is named after what they would do, so a job that
// runs again with another message finds them, with their approvals.
func groupOf(a *app, changes []*batchChange) proposalGroup {
	name, size := sha256.New(), int32(0)
	for _, c := range changes {
		movesOnlyBase := c.item.GetMergeBranch() != nil && c.result.GetCheck().GetAllowed() && len(c.result.GetCheck().GetChanges()) == 0
		if c.result == nil || needsNoProposal(c) || isHopeless(c) || movesOnlyBase {
			continue
		}
		update := c.item.GetUpdateBranch()
		fmt.Fprintln(name, a.command.CommandPath(), changedBranch(c.result), c.item.GetRegisterSchema().GetSchemaJson(),
			c.result.GetSource().GetNumber(), update.GetMode(), update.GetRequiredApprovals())
		if c.item.GetMergeBranch() != nil { // whose result depends on the head
			fmt.Fprintln(name, c.result.GetCheck().GetHeadVersion())
		}
		size++
	}
	if size < 2 || size > registry.MaxBatchItems {
		return proposalGroup{size: 1}
	}
	return proposalGroup{hex.EncodeToString(name.Sum(nil)), size}
}

// withGroup returns a proposal, followed by the others of its group.
func (c *connection) withGroup(ctx context.Context, id int64) ([]*pb.GetProposalResponse, error) {
	first, err := c.api().GetProposal(ctx, &pb.GetProposalRequest{Id: id})
	if err != nil {
		return nil, err
	}
	all := []*pb.GetProposalResponse{first}
	for _, id := range first.GetGroupIds() {
		other, err := c.api().GetProposal(ctx, &pb.GetProposalRequest{Id: id})
		if err != nil {
			return nil, err
		}
		all = append(all, other)
	}
	return all, nil
}

// reviewGroup makes a decision about a proposal, and then about each other of its group that is open to it.
// It calls report after each. Another team's proposal is left to that team's admins.
func reviewGroup(ctx context.Context, a *app, id int64, decision pb.ReviewDecision, reason string, report func(*pb.GetProposalResponse)) error {
	all, err := a.conn.withGroup(ctx, id)
	if err != nil {
		return err
	}
	for i, details := range all {
		p := details.GetProposal()
		if i > 0 && !isOpenTo(p, decision) {
			continue
		}
		// Shown makes the server refuse an approval if the proposal has changed since it was read above.
		reply, err := a.conn.api().ReviewProposal(ctx, &pb.ReviewProposalRequest{Id: p.GetId(), Decision: decision, Reason: reason, Shown: p.GetShown()})
		if i > 0 && errors.Is(err, client.ErrDenied) {
			a.out.Notes().Line(output.Yellow, "proposal %d, of the same group, is left as it is: %v", p.GetId(), err)
			continue
		}
		if err != nil {
			return err
		}
		if i > 0 {
			a.out.Text().Blank()
		}
		a.out.Message(reply)
		details.Proposal = reply.GetProposal()
		report(details)
	}
	return nil
}

func isOpenTo(p *pb.Proposal, decision pb.ReviewDecision) bool {
	if decision == pb.ReviewDecision_REVIEW_DECISION_REOPEN {
		return p.GetState() == pb.ProposalState_PROPOSAL_STATE_REJECTED
	}
	return p.GetState() == pb.ProposalState_PROPOSAL_STATE_OPEN || p.GetState() == pb.ProposalState_PROPOSAL_STATE_APPROVED
}

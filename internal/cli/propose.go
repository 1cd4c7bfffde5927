package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/registry/fault"
)

func proposeFlag(cmd *cobra.Command, propose *bool, reason *string) {
	cmd.Flags().BoolVar(propose, "propose", false, "open a proposal in place of the change, for admins to approve; needs --reason")
	reasonFlag(cmd, reason)
}

// propose opens a proposal for a change to ref. file holds the change's schema, or is nil.
func (a *app) propose(ctx context.Context, ref client.Ref, file *schemaFile, req *pb.CreateProposalRequest) error {
	reply, err := a.conn.api().CreateProposal(ctx, req)
	if err != nil {
		return printRefusal(a.out, err, ref.String(), file)
	}
	a.out.Message(reply)
	p := reply.GetProposal()
	switch {
	case p == nil:
		a.out.Text().Line(output.Plain, "%s: there is no change to propose", ref)
		return nil
	case p.GetId() == 0:
		a.out.Text().Line(output.Bold, "%s: would propose to %s", branchOf(p), p.GetSummary())
	case reply.GetCreated():
		a.out.Text().Line(output.Bold, "%s: opened proposal %d, to %s", branchOf(p), p.GetId(), p.GetSummary()+inGroup(p))
	default:
		a.out.Text().Line(output.Bold, "%s: proposal %d has this change already", branchOf(p), p.GetId())
	}
	printAffected(a.out, p)
	printFindings(a.out, "", p)
	if p.GetId() != 0 {
		a.out.Text().Blank()
		printStanding(a, p, wayOnAtItsHead(p))
	}
	return nil
}

// printStanding says where a proposal stands, and what comes next.
func printStanding(a *app, p *pb.Proposal, wayOn pb.WayOn) {
	line := fmt.Sprintf("proposal %d is %s", p.GetId(), stateOf(p))
	switch p.GetState() {
	case pb.ProposalState_PROPOSAL_STATE_OPEN:
		line += fmt.Sprintf(", with %s approvals; an admin can run: %s", approvalsOf(p), proposalCommandLine(a.command, "approve", p.GetId()))
	case pb.ProposalState_PROPOSAL_STATE_APPROVED:
		line += describeLanding(a, p)
	default:
		if p.GetCloser() != "" {
			line += ", by " + p.GetCloser()
		}
		if p.GetCloseReason() != "" {
			line += ": " + p.GetCloseReason()
		}
		line += describeWayOn(a, p.GetId(), wayOn)
	}
	a.out.Text().Line(output.Plain, "%s", line)
}

// describeLanding says how an approved proposal lands. Only the server knows whether it needs a new topic.
func describeLanding(a *app, p *pb.Proposal) string {
	rekey := fmt.Sprintf("registry topic rekey %s --proposal %d --to TOPIC", branchOf(p), p.GetId())
	land := "; make the change, or run: " + proposalCommandLine(a.command, "land", p.GetId())
	if !p.GetStartsEpoch() {
		return land
	}
	_, err := a.conn.api().LandProposal(a.command.Context(), &pb.LandProposalRequest{Id: p.GetId(), ValidateOnly: true})
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Reason == fault.RekeyRequired {
		return ", and lands with a new topic. Once the migration is deployed, run: " + rekey
	}
	if p.GetKind() == pb.ProposalKind_PROPOSAL_KIND_RESET_BRANCH {
		return "; to move its rows to a new topic, run '" + rekey + "'. Otherwise" + strings.TrimPrefix(land, ";")
	}
	return land
}

// wayOnAtItsHead returns the way on for a proposal that has just been proposed or reviewed.
func wayOnAtItsHead(p *pb.Proposal) pb.WayOn {
	if p.GetState() == pb.ProposalState_PROPOSAL_STATE_REJECTED {
		return pb.WayOn_WAY_ON_REOPEN
	}
	return pb.WayOn_WAY_ON_UNSPECIFIED
}

func describeWayOn(a *app, id int64, wayOn pb.WayOn) string {
	switch wayOn {
	case pb.WayOn_WAY_ON_REOPEN:
		return "; to ask again, run: " + proposalCommandLine(a.command, "reopen", id)
	case pb.WayOn_WAY_ON_REPEAT:
		return "; to ask again, run: " + proposalCommandLine(a.command, "repeat", id)
	case pb.WayOn_WAY_ON_EDIT:
		return "; to ask again, bring its file up to date with the head, and propose that"
	case pb.WayOn_WAY_ON_START_AFRESH:
		return "; to ask again, look at the head, and propose the change afresh"
	default:
		return ""
	}
}

func stateOf(p *pb.Proposal) string {
	return strings.ToLower(strings.TrimPrefix(p.GetState().String(), "PROPOSAL_STATE_"))
}

func approvalsOf(p *pb.Proposal) string {
	if p.GetState() > pb.ProposalState_PROPOSAL_STATE_APPROVED { // it is closed, and the branch's required number may have changed since
		return fmt.Sprint(len(p.GetApprovers()))
	}
	return fmt.Sprintf("%d of %d", len(p.GetApprovers()), p.GetRequiredApprovals())
}

// byProposal returns the words that name the proposal which lets a change through, if one does.
func byProposal(id int64) string {
	if id == 0 {
		return ""
	}
	return fmt.Sprint(", by proposal ", id)
}

// howMade returns the words that say whether a new version started an epoch, and by which proposal.
func howMade(made *pb.Version) string {
	by := byProposal(made.GetProposalId())
	if len(made.GetAcknowledged()) > 0 || made.GetOrigin() == pb.EventKind_EVENT_KIND_BRANCH_RESET {
		return fmt.Sprintf(", starting epoch %d%s", made.GetEpoch(), by)
	}
	return by
}

// howLanded is [howMade] for a change of a batch.
func howLanded(result *pb.BatchResult) string {
	by := byProposal(result.GetCheck().GetProposalId())
	if result.GetStartsEpoch() {
		return ", starting a new epoch" + by
	}
	return by
}

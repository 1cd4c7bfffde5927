package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/text"
)

func proposalCommand(a *app) *cobra.Command {
	return parentCommand("proposal", "Review and land the changes that were made with --propose",
		proposalListCommand(a), proposalShowCommand(a), proposalApproveCommand(a),
		reviewCommand(a, "reject", "Reject a proposal, as an admin", pb.ReviewDecision_REVIEW_DECISION_REJECT),
		reviewCommand(a, "withdraw", "Withdraw your own proposal", pb.ReviewDecision_REVIEW_DECISION_WITHDRAW),
		reviewCommand(a, "reopen", "Open a rejected proposal again, with no approvals", pb.ReviewDecision_REVIEW_DECISION_REOPEN),
		proposalRepeatCommand(a), proposalLandCommand(a))
}

// onProposal makes cmd take a proposal's id as its only argument, and call run with it.
func (c *connection) onProposal(cmd *cobra.Command, run func(ctx context.Context, id int64) error) *cobra.Command {
	cmd.Example = "  registry proposal " + cmd.Name() + " 17"
	cmd.Args, cmd.ValidArgsFunction = arguments(1, 1), cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		id, err := strconv.ParseInt(args[0], 10, 64)
		if err != nil || id < 1 {
			return usagef("%s is not a proposal's number; 'registry proposal list' has them", text.Quote(args[0]))
		}
		if err := c.open(); err != nil {
			return err
		}
		return run(cmd.Context(), id)
	}
	return cmd
}

func proposalListCommand(a *app) *cobra.Command {
	req := &pb.ListProposalsRequest{PageSize: pageSize}
	cmd := &cobra.Command{
		Use:     "list [REF]",
		Short:   "List open proposals, newest first",
		Example: "  registry proposal list\n  registry proposal list orders --all",
	}
	cmd.Flags().BoolVar(&req.ShowClosed, "all", false, "closed proposals too")
	return a.conn.onOptionalRef(cmd, func(ctx context.Context, ref client.Ref) error {
		req.Stream, req.Branch = ref.Stream, ref.Branch
		proposals, err := collect(ctx, a.conn.api().ListProposals, req, &req.PageToken, (*pb.ListProposalsResponse).GetProposals, 0)
		if err != nil {
			return err
		}
		a.out.Message(&pb.ListProposalsResponse{Proposals: proposals})
		printList(a.out, proposals, "no proposals", "ID REF STATE APPROVALS PROPOSER CHANGE", func(p *pb.Proposal) []string {
			return []string{fmt.Sprint(p.GetId()), branchOf(p).String(), stateOf(p), approvalsOf(p), p.GetProposer(), p.GetSummary() + inGroup(p) + ": " + p.GetReason()}
		})
		return nil
	})
}

func proposalShowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show a proposal's changes, findings, consumers and timeline"}
	return a.conn.onProposal(cmd, func(ctx context.Context, id int64) error {
		all, err := a.conn.withGroup(ctx, id)
		if err != nil {
			return err
		}
		for i, details := range all {
			if i > 0 {
				a.out.Text().Blank()
			}
			a.out.Message(details)
			printProposal(a, details)
			if err := printTimeline(ctx, a, details.GetProposal()); err != nil {
				return err
			}
			printStanding(a, details.GetProposal(), details.GetWayOn())
		}
		return nil
	})
}

// printTimeline prints each step of a proposal, with its reason.
func printTimeline(ctx context.Context, a *app, p *pb.Proposal) error {
	req := &pb.ListEventsRequest{Stream: p.GetStream(), ProposalId: p.GetId(), PageSize: pageSize}
	events, err := collect(ctx, a.conn.api().ListEvents, req, &req.PageToken, (*pb.ListEventsResponse).GetEvents, 0)
	if err != nil {
		return err
	}
	for _, e := range events {
		a.out.Text().Line(output.Plain, "%s  %s: %s", formatTime(e.GetCreateTime()), e.GetAuthor(), describeEvent(e.GetKind(), e))
	}
	a.out.Text().Blank()
	return nil
}

// printProposal prints all that an approver needs to know.
func printProposal(a *app, details *pb.GetProposalResponse) {
	p := details.GetProposal()
	a.out.Text().Line(output.Bold, "%s: %s proposes to %s, at version %d", branchOf(p), p.GetProposer(), p.GetSummary()+inGroup(p), p.GetHeadVersion())
	a.out.Text().Line(output.Plain, "reason: %s", p.GetReason())
	if note := p.GetProducerNote(); note != "" {
		a.out.Text().Line(output.Plain, "producer: %s", note)
	}
	var others []string
	for _, id := range details.GetGroupIds() {
		others = append(others, fmt.Sprint(id))
	}
	if len(others) > 0 {
		a.out.Text().Line(output.Plain, "lands with: %s", strings.Join(others, ", "))
	}
	if id := details.GetEarlierId(); id != 0 {
		a.out.Text().Line(output.Plain, "an earlier proposal had the same schema: %d", id)
	}
	if id := details.GetLaterId(); id != 0 {
		a.out.Text().Line(output.Plain, "a later proposal has the same schema: %d", id)
	}
	printAffected(a.out, p)
	if len(p.GetApprovers()) > 0 {
		a.out.Text().Line(output.Plain, "approved by: %s", strings.Join(p.GetApprovers(), ", "))
	}
	printDetails(a.out, "", &pb.CheckSchemaResponse{
		Allowed: true, Findings: p.GetFindings(), OmittedFindings: p.GetOmittedFindings(), Changes: details.GetChanges(), OmittedChanges: details.GetOmittedChanges(),
	})
	a.out.Text().Blank()
}

// inGroup returns the words that say how many proposals land together, if several do.
func inGroup(p *pb.Proposal) string {
	if p.GetGroupSize() == 0 {
		return ""
	}
	return fmt.Sprint(", in a group of ", p.GetGroupSize())
}

func printAffected(out output.Renderer, p *pb.Proposal) {
	if len(p.GetConsumers()) > 0 {
		out.Text().Line(output.Plain, "affects: %s", strings.Join(p.GetConsumers(), ", "))
	}
}

func proposalApproveCommand(a *app) *cobra.Command {
	var reason string
	cmd := &cobra.Command{Use: "approve ID", Short: "Approve a proposal, as an admin, and print what was approved; this moves no head"}
	reasonFlag(cmd, &reason)
	return a.conn.onProposal(cmd, func(ctx context.Context, id int64) error {
		return reviewGroup(ctx, a, id, pb.ReviewDecision_REVIEW_DECISION_APPROVE, reason, func(details *pb.GetProposalResponse) {
			printProposal(a, details)
			printStanding(a, details.GetProposal(), details.GetWayOn())
		})
	})
}

func reviewCommand(a *app, verb, short string, decision pb.ReviewDecision) *cobra.Command {
	var reason string
	cmd := &cobra.Command{Use: verb + " ID", Short: short}
	reasonFlag(cmd, &reason)
	return a.conn.onProposal(cmd, func(ctx context.Context, id int64) error {
		return reviewGroup(ctx, a, id, decision, reason, func(details *pb.GetProposalResponse) {
			printStanding(a, details.GetProposal(), wayOnAtItsHead(details.GetProposal()))
		})
	})
}

func proposalRepeatCommand(a *app) *cobra.Command {
	var req pb.CreateProposalRequest
	cmd := &cobra.Command{Use: "repeat ID", Short: "Propose the change of a stale or withdrawn proposal again"}
	reasonFlag(cmd, &req.Reason)
	return a.conn.onProposal(cmd, func(ctx context.Context, id int64) error {
		closed, err := a.conn.api().GetProposal(ctx, &pb.GetProposalRequest{Id: id})
		if err != nil {
			return err
		}
		req.RepeatId = id
		return a.propose(ctx, branchOf(closed.GetProposal()), nil, &req)
	})
}

func proposalLandCommand(a *app) *cobra.Command {
	var req pb.LandProposalRequest
	cmd := &cobra.Command{Use: "land ID", Short: "Make an approved proposal's change"}
	inPlaceFlag(cmd, &req.InPlace)
	return a.conn.onProposal(cmd, func(ctx context.Context, id int64) error {
		req.Id = id
		reply, err := a.conn.api().LandProposal(ctx, &req)
		if err != nil {
			return err
		}
		p, result := reply.GetProposal(), ""
		if made := reply.GetVersion(); made != nil {
			result = fmt.Sprintf(", as version %d of epoch %d", made.GetNumber(), made.GetEpoch())
		}
		printReply(a.out, reply, nil, "%s: landed proposal %d%s", branchOf(p), id, result)
		for _, other := range reply.GetLandedIds() {
			a.out.Text().Line(output.Plain, "proposal %d has landed with it", other)
		}
		for _, other := range reply.GetAwaitingRekeyIds() {
			a.out.Text().Line(output.Yellow, "proposal %d is left to land with a new topic, by: registry topic rekey STREAM --proposal %[1]d --to TOPIC", other)
		}
		return nil
	})
}

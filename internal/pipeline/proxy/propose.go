package proxy

import (
	"context"
	"strings"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

// proposalReason starts the reason of each proposal that the proxy opens.
const proposalReason = "A producer wants to register this as "

func isByProxy(p *pb.Proposal) bool { return strings.HasPrefix(p.GetReason(), proposalReason) }

// propose opens a proposal for a refused change, and returns the refusal with its advice. If that proposal is
// approved already, it lands it and returns nil, unless that needs a new topic. [call.checkUpstream] must have passed.
func (c *call) propose(ctx context.Context, request *pb.CreateProposalRequest, why *refusal) error {
	if c.Observe {
		return why
	}
	request.Reason, request.WithoutApproval = proposalReason+c.subject, true
	reply, err := c.gate.client.API().CreateProposal(ctx, request)
	switch p := reply.GetProposal(); {
	case hasMoved(err), err == nil && p == nil:
		return errStreamMoved
	case err != nil:
		why.advice = "No proposal was opened: " + err.Error()
	case p.GetState() == pb.ProposalState_PROPOSAL_STATE_APPROVED && p.GetAwaitedKey() == "":
		return c.gate.land(ctx, p.GetId())
	default:
		why.advice, why.proposal = c.adviceOn(p), p.GetId()
	}
	return why
}

func (c *call) proposeVersion(ctx context.Context, candidate *schema.Schema, why *refusal) error {
	change := &pb.CreateProposalRequest_RegisterSchema{RegisterSchema: c.gate.registration(c.stream, candidate)}
	return c.propose(ctx, &pb.CreateProposalRequest{Change: change}, why)
}

// proposeEpoch is for a change that needs one even if the gate sees no cause. awaitedKey is empty if the key stays.
func (c *call) proposeEpoch(ctx context.Context, candidate *schema.Schema, awaitedKey string, why *refusal) error {
	change := &pb.CreateProposalRequest_ResetBranch{ResetBranch: &pb.ResetBranchRequest{
		Stream: c.stream.Ref.Stream, Branch: c.stream.Ref.Branch, Body: &pb.ResetBranchRequest_Schema{Schema: wire.Schema(candidate)},
		ExpectedVersion: c.stream.Ref.Number, AwaitedKey: awaitedKey, Message: c.gate.message(),
	}}
	return c.propose(ctx, &pb.CreateProposalRequest{Change: change}, why)
}

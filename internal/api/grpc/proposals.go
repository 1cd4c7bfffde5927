package grpcapi

import (
	"context"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/wire"
)

func (s *service) CreateProposal(ctx context.Context, req *pb.CreateProposalRequest) (*pb.CreateProposalResponse, error) {
	propose := s.proposeCall
	if req.GetRepeatId() != 0 {
		propose = s.repeatProposal
	}
	result, err := propose(ctx, req)
	if err != nil {
		return nil, err
	}
	return &pb.CreateProposalResponse{Proposal: proposalMessage(result.Proposal), Created: result.Created}, nil
}

func (s *service) repeatProposal(ctx context.Context, req *pb.CreateProposalRequest) (registry.Proposed, error) {
	if req.GetChange() != nil || req.GetGroup() != "" || req.GetGroupSize() != 0 {
		return registry.Proposed{}, fault.Invalid("repeat_id", "cannot be given with a change or a group")
	}
	return s.Registry.Repeat(ctx, callerOf(ctx), req.GetRepeatId(), req.GetReason())
}

func (s *service) proposeCall(ctx context.Context, req *pb.CreateProposalRequest) (registry.Proposed, error) {
	call := callIn(req)
	if call == nil {
		return registry.Proposed{}, fault.Invalid("change", "is required: give the call that would make it, such as register_schema")
	}
	proposed, err := changeOf(call)
	if err := fault.First(err, refuseUnknownFields(call)); err != nil {
		return registry.Proposed{}, err
	}
	reason := req.GetReason()
	if reasoned, ok := call.(interface{ GetReason() string }); ok && reason == "" {
		reason = reasoned.GetReason()
	}
	how := registry.Proposing{
		Reason: reason, ValidateOnly: isDryRun(call), WithoutApproval: req.GetWithoutApproval(), Group: req.GetGroup(), GroupSize: req.GetGroupSize(),
	}
	return s.Registry.Propose(ctx, callerOf(ctx), proposed, how)
}

func (s *service) GetProposal(ctx context.Context, req *pb.GetProposalRequest) (*pb.GetProposalResponse, error) {
	details, err := s.Registry.Proposal(ctx, callerOf(ctx), req.GetId())
	if err != nil {
		return nil, err
	}
	reply := &pb.GetProposalResponse{
		Proposal: proposalMessage(details.Proposal), GroupIds: details.Others,
		WayOn: pb.WayOn(pb.WayOn_value["WAY_ON_"+string(details.WayOn)]), EarlierId: details.Earlier, LaterId: details.Later,
	}
	if details.Schema != nil {
		reply.Schema = wire.Schema(details.Schema)
	}
	reply.Changes, reply.OmittedChanges = fit(reply, wire.Changes(details.Changes))
	return reply, nil
}

func (s *service) ListProposals(ctx context.Context, req *pb.ListProposalsRequest) (*pb.ListProposalsResponse, error) {
	filter := registry.ProposalFilter{Stream: req.GetStream(), Branch: req.GetBranch(), ShowClosed: req.GetShowClosed()}
	list, err := s.Registry.Proposals(ctx, callerOf(ctx), filter, pageOf(req))
	if err != nil {
		return nil, err
	}
	return &pb.ListProposalsResponse{Proposals: each(list.Items, proposalMessage), NextPageToken: list.Next}, nil
}

var decisions = map[pb.ReviewDecision]registry.Decision{
	pb.ReviewDecision_REVIEW_DECISION_APPROVE:  registry.Approve,
	pb.ReviewDecision_REVIEW_DECISION_REJECT:   registry.Reject,
	pb.ReviewDecision_REVIEW_DECISION_WITHDRAW: registry.Withdraw,
	pb.ReviewDecision_REVIEW_DECISION_REOPEN:   registry.Reopen,
}

func (s *service) ReviewProposal(ctx context.Context, req *pb.ReviewProposalRequest) (*pb.ReviewProposalResponse, error) {
	proposal, err := s.Registry.Review(ctx, callerOf(ctx), registry.Review{
		ID: req.GetId(), Decision: decisions[req.GetDecision()], Reason: req.GetReason(), Shown: req.GetShown(),
	})
	if err != nil {
		return nil, err
	}
	return &pb.ReviewProposalResponse{Proposal: proposalMessage(proposal)}, nil
}

func (s *service) LandProposal(ctx context.Context, req *pb.LandProposalRequest) (*pb.LandProposalResponse, error) {
	landed, err := s.Registry.Land(ctx, callerOf(ctx), req.GetId(), destinationOf(req), req.GetValidateOnly())
	if err != nil {
		return nil, err
	}
	reply := &pb.LandProposalResponse{Proposal: proposalMessage(landed.Proposal), LandedIds: landed.With, AwaitingRekeyIds: landed.AwaitingRekey}
	if landed.Head != nil {
		reply.Version = versionMessage(*landed.Head)
	}
	return reply, nil
}

func proposalMessage(p *change.Proposal) *pb.Proposal {
	if p == nil {
		return nil
	}
	m := &pb.Proposal{
		Id: p.ID, Stream: p.Stream, Branch: p.Change.Branch, Summary: p.Summary(), Shown: p.Shown(),
		Kind:     pb.ProposalKind(pb.ProposalKind_value["PROPOSAL_KIND_"+string(p.Change.Kind)]),
		State:    pb.ProposalState(pb.ProposalState_value["PROPOSAL_STATE_"+string(p.State)]),
		Proposer: p.Proposer.Name, Reason: p.Reason, Approvers: p.ApproverNames(), RequiredApprovals: p.RequiredApprovals,
		HeadVersion: p.Change.Head, StartsEpoch: p.Change.StartsEpoch,
		Findings: wire.Findings(p.Findings), OmittedFindings: p.OmittedFindings, Consumers: p.Consumers,
		Closer: p.Closer, CloseReason: p.CloseReason, CreateTime: timestamp(p.CreateTime), UpdateTime: timestamp(p.UpdateTime),
		ProducerNote: p.ProducerNote, AwaitedKey: p.Change.Place.AwaitedKey, GroupSize: p.Group.Size,
	}
	if p.Approved() {
		m.State = pb.ProposalState_PROPOSAL_STATE_APPROVED
	}
	if p.MovesHead() {
		m.Fingerprint = p.Change.Schema.String()
	}
	return m
}

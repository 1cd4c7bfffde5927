package registry

import (
	"context"
	"slices"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/text"
)

// Decision is what a caller does with a proposal.
type Decision uint8

// The decisions.
const (
	Approve Decision = iota + 1
	Reject
	Withdraw
	Reopen
)

// Review is a decision about a proposal.
type Review struct {
	ID       int64
	Decision Decision
	Reason   string
	// Shown, unless empty, must be the proposal's [Proposal.Shown] for it to be approved.
	Shown string
}

// Review approves, rejects, withdraws or reopens a proposal. It moves no head.
func (r *Registry) Review(ctx context.Context, caller *auth.Caller, req Review) (*change.Proposal, error) {
	if err := fault.First(argument.Required("decision", Approve <= req.Decision && req.Decision <= Reopen, ""), argument.Text("reason", req.Reason)); err != nil {
		return nil, err
	}
	stored, err := storedProposal(ctx, r.store, req.ID)
	if err != nil {
		return nil, err
	}
	if err := r.checkGroupIsFull(ctx, caller, stored, req.Decision); err != nil {
		return nil, err
	}
	var reviewed *change.Proposal
	err = r.writer.write(ctx, caller, stored.Stream, false, func(s *state.Stream) (*store.Mutation, error) {
		found, err := proposalToWrite(ctx, r.store, s, stored)
		if err != nil {
			return nil, err
		}
		p, m, err := req.decide(ctx, s, found.Proposal)
		if err == nil {
			reviewed = change.WithValidApprovals(s, p)
		}
		return m, err
	})
	return reviewed, err
}

// checkGroupIsFull holds up an approval while a group can still gain proposals that its approver has not seen.
func (r *Registry) checkGroupIsFull(ctx context.Context, caller *auth.Caller, p *model.Proposal, d Decision) error {
	if d != Approve || p.Group.Size == 0 || !caller.Can(auth.Admin, p.Stream, change.Subject(p.Change)) {
		return nil
	}
	now, err := r.streams.now(ctx)
	if err == nil {
		_, err = now.fullGroup(p)
	}
	return err
}

// proposalToWrite is [findProposal] for a caller who means to write to its stream.
func proposalToWrite(ctx context.Context, db *store.Store, s *state.Stream, stored *model.Proposal) (*change.Proposal, error) {
	p, err := findProposal(ctx, db, s, stored)
	return p, fault.First(change.CheckLevel(s), err)
}

// decide returns the proposal as the review leaves it, and the mutation for that.
func (req Review) decide(ctx context.Context, s *state.Stream, p *model.Proposal) (*model.Proposal, *store.Mutation, error) {
	if err := req.permit(s, p); err != nil {
		return nil, nil, err
	}
	switch req.Decision {
	case Approve:
		return req.approve(ctx, s, p)
	case Reject:
		return req.close(s, p, model.ProposalRejected, model.Rejected)
	case Withdraw:
		return req.close(s, p, model.ProposalWithdrawn, model.Withdrawn)
	default:
		return req.reopen(ctx, s, p)
	}
}

// permit wants an admin, unless it is the proposer who withdraws or reopens. Nobody else may withdraw.
func (req Review) permit(s *state.Stream, p *model.Proposal) error {
	isProposer := s.Caller.Is(p.Proposer.ID)
	if req.Decision == Withdraw && !isProposer {
		return fault.New(fault.Denied, "PERMISSION_DENIED", "only %s, who opened proposal %d, may withdraw it; an admin may reject it", text.Quote(p.Proposer.Name), p.ID)
	}
	if isProposer && (req.Decision == Withdraw || req.Decision == Reopen) {
		return s.Permit(auth.Proposer, change.Subject(p.Change))
	}
	return s.Permit(auth.Admin, change.Subject(p.Change))
}

func (req Review) approve(ctx context.Context, s *state.Stream, p *model.Proposal) (*model.Proposal, *store.Mutation, error) {
	if err := change.CheckState(p, model.Open); err != nil {
		return nil, nil, err
	}
	if _, err := change.CheckFresh(ctx, s, p); err != nil {
		return nil, nil, err
	}
	if req.Shown != "" && req.Shown != change.WithValidApprovals(s, p).Shown() {
		return nil, nil, fault.New(fault.Precondition, "PROPOSAL_CHANGED", "proposal %d has changed since you saw it, so it was not approved; look at it again", p.ID)
	}
	approved, m := addApproval(s, p, req.Reason)
	return approved, m, nil
}

// addApproval returns no mutation if the caller has approved already.
func addApproval(s *state.Stream, p *model.Proposal, reason string) (*model.Proposal, *store.Mutation) {
	if change.WithValidApprovals(s, p).IsApprovedBy(s.Caller) {
		return p, nil
	}
	next := *p
	next.Approvers = append(slices.Clip(p.Approvers), approvalOf(s))
	m := s.Mutate(model.ProposalApproved, p.Change.Branch, change.NoteProposal(model.Note{Reason: reason}, &next))
	next.UpdateTime = m.Event.Time
	return m.PutProposal(next), m
}

func approvalOf(s *state.Stream) model.Approval {
	return model.Approval{Person: s.Person(), Credential: s.Caller.Credential}
}

func (req Review) close(s *state.Stream, p *model.Proposal, event model.EventKind, closedAs model.ProposalState) (*model.Proposal, *store.Mutation, error) {
	if err := change.CheckState(p, model.Open); err != nil {
		return nil, nil, err
	}
	m := s.Mutate(event, p.Change.Branch, change.NoteProposal(model.Note{Reason: req.Reason}, p))
	return change.CloseProposal(m, p, closedAs, s.Caller.Name, req.Reason), m, nil
}

// reopen starts the review afresh: with no approvals, and with the findings as they are now.
func (req Review) reopen(ctx context.Context, s *state.Stream, p *model.Proposal) (*model.Proposal, *store.Mutation, error) {
	if err := fault.First(change.CheckState(p, model.Rejected), checkRoomFor(s, p.Change)); err != nil {
		return nil, nil, err
	}
	plan, stale, err := change.Rehearse(ctx, s, p.Change)
	if stale != "" || err != nil {
		return nil, nil, fault.First(err, change.ErrStale(p, stale))
	}
	next := *p
	next.State, next.Approvers = model.Open, nil
	next.Closer, next.CloseReason = "", ""
	plan.Show(&next)
	m := s.Mutate(model.ProposalReopened, p.Change.Branch, change.NoteProposal(model.Note{Reason: req.Reason}, &next))
	next.UpdateTime = m.Event.Time
	return m.PutProposal(next), m, nil
}

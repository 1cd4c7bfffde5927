package change

import (
	"cmp"
	"context"
	"fmt"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
)

// Rehearse decides a proposal's change again. stale says why that is no longer the change that was
// proposed, and is empty if it is. The plan is nil if the change cannot be made.
func Rehearse(ctx context.Context, s *state.Stream, stored model.Change) (_ *Plan, stale string, _ error) {
	if head := headNumber(s, stored.Branch); head != stored.Head {
		return nil, fmt.Sprint("the head has moved to version ", head), nil
	}
	plan, changes, err := decideAgain(ctx, s, stored)
	switch {
	case IsRefusal(err):
		return nil, "it can no longer be made: " + err.Error(), nil
	case err != nil:
		return nil, "", err
	case !changes:
		return nil, "it would change nothing any more", nil
	case !plan.Is(stored):
		return plan, "it would now have another result", nil
	}
	return plan, "", nil
}

// decideAgain returns the plan of a proposal's change at the present head, and whether that changes anything.
func decideAgain(ctx context.Context, s *state.Stream, stored model.Change) (_ *Plan, changes bool, _ error) {
	c, err := restore(ctx, s, stored)
	if err != nil {
		return nil, false, err
	}
	// It is the approvals that give the roles, so the caller's own do not matter.
	plan, err := Decide(ctx, s.RequiringAtMost(auth.NoRole), c)
	if err != nil {
		return nil, false, err
	}
	changes, err = plan.Proposable()
	return plan, changes, err
}

// headNumber returns the number of a branch's head, or 0 if it never had one. An empty name is the
// default branch.
func headNumber(s *state.Stream, branch string) int32 {
	if b := s.Branches.Get(cmp.Or(branch, s.DefaultBranch)); b != nil {
		return b.Head.Number
	}
	return 0
}

// staleness is [Rehearse] for a proposal whose approvals must still hold.
func staleness(ctx context.Context, s *state.Stream, p *model.Proposal) (_ *Plan, stale string, _ error) {
	plan, stale, err := Rehearse(ctx, s, p.Change)
	if stale != "" || err != nil {
		return plan, stale, err
	}
	return plan, plan.Outgrows(p), nil
}

// CheckFresh returns the plan of a proposal's change, or an error if its approvals no longer hold for that.
func CheckFresh(ctx context.Context, s *state.Stream, p *model.Proposal) (*Plan, error) {
	plan, stale, err := staleness(ctx, s, p)
	if stale != "" {
		return nil, ErrStale(p, stale)
	}
	return plan, err
}

// ErrStale returns the error for a proposal that no longer holds.
func ErrStale(p *model.Proposal, why string) error {
	return fault.New(fault.Precondition, "PROPOSAL_STALE", "proposal %d is stale, as %s; propose the change again", p.ID, why)
}

// CloseStale adds to the outcome's mutation the closing of the proposals that it leaves stale. So a proposal
// that is stored as open holds for the stream as it is, and one that has been stale never comes back.
func (o *Outcome) CloseStale(ctx context.Context) error {
	if !o.Changed {
		return nil
	}
	for _, open := range OpenProposals(o.After) {
		if !concerns(o.mutation.Event, open.Change) {
			continue
		}
		plan, stale, err := staleness(ctx, o.touched(open.Change), open.Proposal)
		if stale != "" && o.Consumer.Consumer != nil { // it is closed with all of today's consumers
			plan, stale, err = staleness(ctx, o.After, open.Proposal)
		}
		if err != nil {
			return err
		}
		if stale == "" {
			continue
		}
		closing := *open.Proposal
		if plan != nil {
			closing.Consumers = plan.shownConsumers()
		}
		CloseProposal(o.mutation, &closing, model.Stale, "", stale)
	}
	return nil
}

// touched returns as much of the stream as it takes to tell whether the outcome leaves a proposal stale.
// The proposal held before, so after a change to one consumer there is no need to judge the others again.
func (o *Outcome) touched(stored model.Change) *state.Stream {
	if o.Consumer.Consumer == nil || stored.Consumer != "" {
		return o.After
	}
	return o.After.WithOnly(o.Consumer.Consumer)
}

// concerns reports whether an event could alter the plan of a proposal's change.
func concerns(e model.Event, stored model.Change) bool {
	if e.Kind == model.StreamUpdated || e.Kind == model.PlaceSet || e.Kind == model.ProducerNoted {
		return false
	}
	return e.Branch == "" || stored.Branch == "" || e.Branch == stored.Branch || e.Branch == stored.SourceBranch
}

// AsItStands returns a proposal as stale, with today's consumers, if one that it does not show would have to
// replay. An earlier release left such a proposal open, and only the next write to its branch closes it.
func AsItStands(s *state.Stream, p *model.Proposal) *model.Proposal {
	if p.State != model.Open || !p.Change.StartsEpoch {
		return p
	}
	var today []string
	for _, c := range s.ConsumersOf(p.Change.Branch) {
		today = append(today, c.Name)
	}
	why := unshownReplay(p, today)
	if why == "" {
		return p
	}
	stale := *p
	stale.State, stale.CloseReason, stale.Consumers = model.Stale, why, today
	return &stale
}

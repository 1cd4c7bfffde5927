package registry

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
)

// Limits on open proposals, which stay in memory.
const (
	maxOpenOnBranch = 20
	maxOpenOnStream = 200
)

// Proposed is the result of proposing a change.
type Proposed struct {
	// Proposal is nil if the call would change nothing.
	Proposal *change.Proposal
	// Created reports whether the proposal is new.
	Created bool
}

// Proposing says how a change is proposed.
type Proposing struct {
	Reason       string
	ValidateOnly bool
	// WithoutApproval keeps an admin's proposing from counting as their approval.
	WithoutApproval bool
	// Group, unless empty, names the GroupSize proposals that land together. With no name, a size
	// of 1 asks for a proposal that stands alone, and 0 settles for one that any group has.
	Group     string
	GroupSize int32
}

func (how Proposing) check() error {
	isAlone := how.Group == "" && (how.GroupSize == 0 || how.GroupSize == 1)
	isGrouped := how.Group != "" && 2 <= how.GroupSize && how.GroupSize <= MaxBatchItems
	if !isAlone && !isGrouped {
		return fault.Invalid("group", "needs a name, and a group_size from 2 to %d", MaxBatchItems)
	}
	return fault.First(argument.Text("group", how.Group), argument.Text("reason", how.Reason),
		argument.Required("reason", strings.TrimSpace(how.Reason) != "", ": say why, for those who review it"))
}

// Propose opens a proposal in place of a change, unless the change has one at this head.
func (r *Registry) Propose(ctx context.Context, caller *auth.Caller, c change.Change, how Proposing) (Proposed, error) {
	if err := fault.First(c.CheckForm(), how.check()); err != nil {
		return Proposed{}, err
	}
	var proposed Proposed
	err := r.writer.write(ctx, caller, c.StreamName(), how.ValidateOnly, func(s *state.Stream) (m *store.Mutation, err error) {
		proposed, m, err = propose(ctx, r.store, s, c, change.GroupOf(s.Person(), how.Group, how.GroupSize), how)
		return m, err
	})
	return proposed, err
}

// Repeat proposes a closed proposal's change again, in the same group. With no reason, it has the same one.
// It is not an admin's approval, since the findings may be others now. If a later proposal has the
// same schema, it returns that one.
func (r *Registry) Repeat(ctx context.Context, caller *auth.Caller, id int64, reason string) (Proposed, error) {
	if err := argument.Text("reason", reason); err != nil {
		return Proposed{}, err
	}
	stored, err := storedProposal(ctx, r.store, id)
	if err != nil {
		return Proposed{}, err
	}
	how := Proposing{Reason: cmp.Or(strings.TrimSpace(reason), stored.Reason), WithoutApproval: true, GroupSize: stored.Group.Size}
	var proposed Proposed
	err = r.writer.write(ctx, caller, stored.Stream, false, func(s *state.Stream) (m *store.Mutation, _ error) {
		p, err := proposalToWrite(ctx, r.store, s, stored)
		if err != nil {
			return nil, err
		}
		p.Proposal = change.AsItStands(s, p.Proposal)
		if _, later := change.Alike(s, p.Proposal); later != nil && p.State != model.Open {
			proposed.Proposal, err = wholeProposal(ctx, r.store, s, later)
			return nil, err
		}
		c, err := change.Repeat(ctx, s, p)
		if err != nil {
			return nil, err
		}
		proposed, m, err = propose(ctx, r.store, s, c, stored.Group, how)
		return m, err
	})
	return proposed, err
}

func propose(ctx context.Context, db *store.Store, s *state.Stream, c change.Change, group model.Group, how Proposing) (Proposed, *store.Mutation, error) {
	plan, err := change.Decide(ctx, s.RequiringAtMost(auth.Proposer), c)
	if err != nil {
		return Proposed{}, nil, err
	}
	if changes, err := plan.Proposable(); !changes {
		return Proposed{}, nil, err
	}
	subject := change.Subject(plan.Record)
	if err := s.Permit(auth.Proposer, subject); err != nil {
		return Proposed{}, nil, err
	}
	approves := !how.WithoutApproval && s.Caller.Can(auth.Admin, s.Name, subject)
	if group.Size > 0 && !plan.Record.Place.IsZero() {
		return Proposed{}, nil, fault.Invalid("group", "cannot hold a change of place, which lands by its own")
	}
	if err := checkKeepsGroup(ctx, db, s, plan.Record, group); err != nil {
		return Proposed{}, nil, err
	}
	same, err := sameProposal(ctx, db, s, plan, func(other model.Group) bool { return other == group || how.GroupSize == 0 })
	if err != nil {
		return Proposed{}, nil, err
	}
	if same != nil {
		var m *store.Mutation
		if approves && same.State == model.Open && !how.ValidateOnly {
			same, m = addApproval(s, same, how.Reason)
		}
		return Proposed{Proposal: change.WithValidApprovals(s, same)}, m, nil
	}
	if err := checkRoomFor(s, plan.Record); err != nil {
		return Proposed{}, nil, err
	}
	p := model.Proposal{Stream: s.Name, Change: plan.Record, Group: group, Proposer: s.Person(), Reason: plan.ReasonWith(how.Reason), State: model.Open}
	plan.Show(&p)
	if approves {
		p.Approvers = []model.Approval{approvalOf(s)}
	}
	m := s.Mutate(model.ProposalCreated, p.Change.Branch, change.NoteProposal(model.Note{Reason: p.Reason, Message: change.Summary(p.Change)}, &p))
	m.Unnumbered = plan.Schema
	p.CreateTime, p.UpdateTime = m.Event.Time, m.Event.Time
	return Proposed{Proposal: change.WithValidApprovals(s, m.OpenProposal(p)), Created: true}, m, nil
}

// sameProposal returns the open or the rejected proposal of a plan's change, or nil. Its group must be one that fits.
func sameProposal(ctx context.Context, db *store.Store, s *state.Stream, plan *change.Plan, fits func(model.Group) bool) (*model.Proposal, error) {
	var alike []*model.Proposal
	for _, p := range s.Proposals.All() {
		sameResult := p.Change.Branch == plan.Record.Branch && p.Change.Head == plan.Record.Head && p.Change.Schema == plan.Record.Schema
		if sameResult && fits(p.Group) && p.Change.Consumer == plan.Record.Consumer && (p.State == model.Open || p.State == model.Rejected) {
			alike = append(alike, p)
		}
	}
	slices.SortFunc(alike, func(a, b *model.Proposal) int { return cmp.Compare(a.ID, b.ID) })
	for _, held := range alike {
		p, err := wholeProposal(ctx, db, s, held)
		if err != nil {
			return nil, err
		}
		if !plan.Is(p.Change) {
			continue
		}
		// New findings do not undo a rejection, but a consumer's name may have passed to another.
		if (p.State == model.Open || p.Change.Consumer != "") && plan.Outgrows(p.Proposal) != "" {
			continue
		}
		// One that could not be reopened, as when its source is deleted, must not stand in the way.
		if _, stale, err := change.Rehearse(ctx, s, p.Change); stale == "" {
			return p.Proposal, err
		}
	}
	return nil, nil
}

func checkRoomFor(s *state.Stream, c model.Change) error {
	full := func(where model.Ref, limit int) error {
		return fault.New(fault.Precondition, "TOO_MANY_PROPOSALS", "%s has %d open proposals; land, reject or withdraw one first", where, limit)
	}
	open := change.OpenProposals(s)
	if len(open) >= maxOpenOnStream {
		return full(model.Ref{Stream: s.Name}, maxOpenOnStream)
	}
	onBranch := slices.DeleteFunc(open, func(p *change.Proposal) bool { return p.Change.Branch != c.Branch })
	if len(onBranch) >= maxOpenOnBranch {
		return full(model.Ref{Stream: s.Name, Branch: c.Branch}, maxOpenOnBranch)
	}
	return nil
}

package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/schema"
)

func errNoProposal(id int64) error {
	return fault.New(fault.NotFound, "PROPOSAL_NOT_FOUND", "there is no proposal %d", id)
}

func storedProposal(ctx context.Context, db *store.Store, id int64) (*model.Proposal, error) {
	if err := argument.Required("id", id > 0, ", and is positive"); err != nil {
		return nil, err
	}
	p, err := db.Proposal(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, errNoProposal(id)
	}
	return p, err
}

// findProposal returns a proposal as a stream's state has it. stored is an earlier reading of it. To a
// caller who may not read all that it concerns, there is no such proposal.
func findProposal(ctx context.Context, db *store.Store, s *state.Stream, stored *model.Proposal) (*change.Proposal, error) {
	if s.Permit(auth.Reader, change.Subject(stored.Change)) != nil {
		return nil, errNoProposal(stored.ID)
	}
	key := model.ProposalKey(stored.Number)
	p := cmp.Or(s.Proposals.Open.Get(key), s.Proposals.Closed.Get(key))
	if p == nil || p.ID != stored.ID {
		return nil, errNoProposal(stored.ID)
	}
	return wholeProposal(ctx, db, s, p)
}

// wholeProposal returns one of a stream's proposals, of which memory has only an outline if it is closed.
func wholeProposal(ctx context.Context, db *store.Store, s *state.Stream, p *model.Proposal) (_ *change.Proposal, err error) {
	if p.State != model.Open {
		if p, err = storedProposal(ctx, db, p.ID); err != nil {
			return nil, err
		}
	}
	return change.WithValidApprovals(s, p), nil
}

// ProposalDetails is a proposal with what it would do to a schema.
type ProposalDetails struct {
	*change.Proposal
	// Schema is the one that the head or the consumer would have, or nil.
	Schema *schema.Schema
	// Changes lead to it from the head that the proposal holds for.
	Changes []compat.Change
	// Others are the ids of the rest of its group, as far as the caller may read it.
	Others []int64
	WayOn  change.WayOn
	// Earlier and Later, unless 0, are the nearest proposals that have the same schema.
	Earlier, Later int64
}

// Proposal returns a proposal.
func (r *Registry) Proposal(ctx context.Context, caller *auth.Caller, id int64) (*ProposalDetails, error) {
	stored, err := storedProposal(ctx, r.store, id)
	if err != nil {
		return nil, err
	}
	now, err := r.streams.now(ctx)
	if err != nil {
		return nil, err
	}
	s := now.state(caller, stored.Stream)
	p, err := findProposal(ctx, r.store, s, stored)
	if err != nil {
		return nil, err
	}
	details := &ProposalDetails{Proposal: change.WithValidApprovals(s, change.AsItStands(s, p.Proposal)), Others: now.othersInGroup(caller, stored)}
	if details.WayOn, err = change.WayOnFor(ctx, s, details.Proposal); err != nil {
		return nil, err
	}
	earlier, later := change.Alike(s, p.Proposal)
	details.Earlier, details.Later = idOf(earlier), idOf(later)
	if p.Change.Schema == (schema.Fingerprint{}) {
		return details, nil
	}
	proposed, err := s.Unnumbered(ctx, p.Change.Schema)
	if err != nil {
		return nil, err
	}
	details.Schema = proposed.Parsed
	before := new(schema.Schema)
	if p.Change.Head > 0 {
		head, err := s.Version(ctx, s.Branches.Get(p.Change.Branch), p.Change.Head)
		if err != nil {
			return nil, err
		}
		before = head.Schema.Parsed
	}
	if details.MovesHead() {
		details.Changes = compat.Diff(before, proposed.Parsed)
	}
	return details, nil
}

func idOf(p *model.Proposal) int64 {
	if p == nil {
		return 0
	}
	return p.ID
}

// ProposalFilter selects proposals. The stream and branch are as in [EventFilter].
type ProposalFilter struct {
	Stream, Branch string
	ShowClosed     bool
}

// Proposals lists the proposals that the caller may read, newest first.
func (r *Registry) Proposals(ctx context.Context, caller *auth.Caller, filter ProposalFilter, page paging.Page) (paging.List[*change.Proposal], error) {
	p, err := paging.New[*change.Proposal](page, filter)
	if err != nil {
		return p.List, err
	}
	where := EventFilter{Stream: filter.Stream, Branch: filter.Branch}
	now, streams, err := r.streams.selectedBy(ctx, caller, where)
	if err != nil {
		return p.List, err
	}
	ids, err := p.Span(math.MaxInt64-1, true) // ids are skipped after a failover, and so may be past the last revision
	if err != nil {
		return p.List, err
	}
	type listed struct {
		*model.Proposal
		in *model.Stream
	}
	var found []listed
	for stream := range streams {
		proposals := stream.Proposals.Open.All()
		if filter.ShowClosed {
			proposals = stream.Proposals.All()
		}
		for _, proposal := range proposals {
			readable := caller.Can(auth.Reader, stream.Name, change.Subject(proposal.Change))
			if proposal.ID <= ids.Last && readable && where.admits(caller, stream.Name, proposal.Change.Branch) {
				found = append(found, listed{proposal, stream})
			}
		}
	}
	slices.SortFunc(found, func(a, b listed) int { return cmp.Compare(b.ID, a.ID) })
	for _, item := range found {
		s := now.state(caller, item.in.Name)
		proposal, err := wholeProposal(ctx, r.store, s, item.Proposal)
		if err != nil {
			return p.List, err
		}
		proposal.Proposal = change.AsItStands(s, proposal.Proposal)
		wanted := filter.ShowClosed || proposal.State == model.Open
		if wanted && !p.Add(proposal, strconv.FormatInt(proposal.ID, 10), proposalBytes(proposal)) {
			break
		}
	}
	return p.List, nil
}

func proposalBytes(p *change.Proposal) int {
	const perFinding = 64
	size := len(p.Reason) + len(p.CloseReason) + len(p.Change.Message) + len(p.ProducerNote)
	for _, name := range p.Consumers {
		size += len(name)
	}
	for _, f := range p.Findings {
		size += perFinding + len(f.Path) + len(f.Message)
	}
	return size
}

// Seal implements [paging.Filter].
func (f ProposalFilter) Seal() string {
	return fmt.Sprintf("proposals %q %q %t", f.Stream, f.Branch, f.ShowClosed)
}

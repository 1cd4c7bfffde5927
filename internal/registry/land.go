package registry

import (
	"context"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/load"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
)

// Landed is a proposal whose change has been made.
type Landed struct {
	Proposal *change.Proposal
	// Head is the version that it made, or nil.
	Head *state.Version
	// With are the others of its group that have landed too, and AwaitingRekey those that need a new topic.
	With, AwaitingRekey []int64
}

// Land makes an approved proposal's change, and those of its group that need no new topic.
func (r *Registry) Land(ctx context.Context, caller *auth.Caller, id int64, to change.Destination, validateOnly bool) (Landed, error) {
	if err := to.CheckForm(); err != nil {
		return Landed{}, err
	}
	stored, err := storedProposal(ctx, r.store, id)
	if err != nil {
		return Landed{}, err
	}
	l := &landing{db: r.store, caller: caller, stored: stored, to: to}
	if stored.Group.Size > 0 {
		err = l.commitGroup(ctx, r.streams, validateOnly)
	} else {
		err = r.writer.write(ctx, caller, stored.Stream, validateOnly, func(s *state.Stream) (*store.Mutation, error) {
			outcome, err := l.decideOwn(ctx, s)
			if err != nil {
				return nil, err
			}
			return mutationOf(ctx, outcome)
		})
	}
	return l.result, err
}

// A landing is one call to land a proposal. It may be decided several times, and keeps the last result.
type landing struct {
	db     *store.Store
	caller *auth.Caller
	stored *model.Proposal
	to     change.Destination
	result Landed
}

func (l *landing) decideOwn(ctx context.Context, s *state.Stream) (*change.Outcome, error) {
	p, err := proposalToWrite(ctx, l.db, s, l.stored)
	if err != nil {
		return nil, err
	}
	outcome, err := change.Land(ctx, s, p, l.to)
	if err != nil {
		return nil, err
	}
	l.result = Landed{Proposal: change.WithValidApprovals(s, outcome.Landed)}
	if outcome.Created {
		l.result.Head = &outcome.Version
	}
	return outcome, nil
}

// commitGroup decides once while others may write, so that a refusal holds nobody up, and again for the commit.
func (l *landing) commitGroup(ctx context.Context, all streams, validateOnly bool) error {
	now, err := all.now(ctx)
	if err != nil {
		return err
	}
	if _, err := l.decideGroup(ctx, now); err != nil || validateOnly {
		return err
	}
	load.ReleaseSchemas(ctx)
	return all.feed.CommitBatch(ctx, func(ctx context.Context, view *feed.View) ([]*store.Mutation, error) {
		defer load.ReleaseSchemas(ctx)
		return l.decideGroup(ctx, all.at(view))
	})
}

func (l *landing) decideGroup(ctx context.Context, at moment) ([]*store.Mutation, error) {
	own, err := l.decideOwn(ctx, at.state(l.caller, l.stored.Stream))
	if err != nil {
		return nil, err
	}
	open, err := at.approvedGroup(l.caller, l.stored)
	if err != nil {
		return nil, err
	}
	commit := groupCommit{after: map[string]*state.Stream{}}
	if err := commit.add(ctx, own); err != nil {
		return nil, err
	}
	for _, other := range open {
		if other.ID == l.stored.ID {
			continue
		}
		if !other.isReadableBy(l.caller) {
			return nil, fault.New(fault.Denied, "PERMISSION_DENIED", "proposal %d lands only with its group, which has %s", l.stored.ID, other.nameFor(l.caller))
		}
		s := commit.after[other.stream]
		if s == nil {
			s = at.state(l.caller, other.stream)
		}
		outcome, err := change.Land(ctx, s, change.WithValidApprovals(s, other.Proposal), change.Destination{})
		if needsRekey(err) {
			l.result.AwaitingRekey = append(l.result.AwaitingRekey, other.ID)
			continue
		}
		if err != nil {
			return nil, err
		}
		if err := commit.add(ctx, outcome); err != nil {
			return nil, err
		}
		l.result.With = append(l.result.With, other.ID)
	}
	return commit.mutations, nil
}

// A groupCommit gathers a group's mutations. after has each stream as they leave it.
type groupCommit struct {
	mutations []*store.Mutation
	after     map[string]*state.Stream
	bytes     int
}

func (c *groupCommit) add(ctx context.Context, outcome *change.Outcome) error {
	m, err := mutationOf(ctx, outcome)
	if err != nil {
		return err
	}
	c.mutations = append(c.mutations, m)
	c.after[outcome.After.Name] = outcome.After
	c.bytes += outcome.Bytes()
	if c.bytes > maxBatchBytes {
		return errBatchTooLarge()
	}
	return nil
}

package feed

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/maypok86/otter/v2"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/schema"
)

// An epochSummary covers an epoch's live versions from its first, and grows when it is next used.
type epochSummary struct {
	view  *View
	epoch store.Epoch

	mu      sync.Mutex
	summary compat.Summary
	// last is the newest version that it has, and saved the newest that the database's copy has.
	last, saved int32
	// queued is set while it waits to be saved.
	queued bool
}

// A weighedSummary has the size that it had when it was cached.
type weighedSummary struct {
	*epochSummary
	bytes int
}

func newSummaryCache(budget uint64) *otter.Cache[store.Epoch, weighedSummary] {
	const fixed = 200
	return otter.Must(&otter.Options[store.Epoch, weighedSummary]{
		MaximumWeight: budget,
		Weigher:       func(_ store.Epoch, s weighedSummary) uint32 { return uint32(fixed + s.bytes) },
	})
}

// Suspects yields the versions of a branch's current epoch that a candidate must be checked against
// in a mode, newest first.
func (v *View) Suspects(ctx context.Context, branch *model.Branch, candidate *schema.Schema, mode compat.Mode) (iter.Seq[int32], error) {
	key := store.Epoch{Stream: branch.Head.Stream, Branch: branch.Name, Start: branch.EpochStart, LastRetracted: branch.LastRetracted()}
	s, ok := v.summaries.GetIfPresent(key)
	if !ok {
		s, _ = v.summaries.SetIfAbsent(key, weighedSummary{epochSummary: &epochSummary{view: v, epoch: key, last: branch.EpochStart - 1}})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if branch.Head.Number-s.last >= longEpoch {
		if err := s.loadSaved(ctx, branch.Head.Number); err != nil {
			return nil, err
		}
	}
	for s.last < branch.Head.Number {
		if err := s.grow(ctx, branch); err != nil {
			return nil, err
		}
	}
	s.saveSoon()
	if bytes := s.summary.Bytes(); bytes > s.bytes+s.bytes/4 {
		v.summaries.Set(key, weighedSummary{s.epochSummary, bytes})
	}
	suspects := s.summary.Suspects(candidate, mode)
	if len(suspects) > 0 && suspects[0] > branch.Head.Number { // the branch has moved on, and a newer version may hide an older one
		return branch.Live(), nil
	}
	return slices.Values(suspects), nil
}

// grow adds the next few versions, except those that are retracted. It needs the lock held.
func (s *epochSummary) grow(ctx context.Context, branch *model.Branch) error {
	last := min(s.last+schemasPerRoundTrip, branch.Head.Number)
	var versions []*model.Version
	for number := s.last + 1; number <= last; number++ {
		if branch.IsRetracted(number) {
			continue
		}
		version, err := s.view.Version(ctx, branch, number)
		if err != nil {
			return err
		}
		versions = append(versions, version)
	}
	err := s.view.EachSchema(ctx, versions, func(version *model.Version, parsed *schema.Schema) {
		s.summary.Add(compat.Version{Number: version.Number, Schema: parsed})
		s.last = version.Number
	})
	if err == nil {
		s.last = last
	}
	return err
}

package feed

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/maypok86/otter/v2"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// An epochSummary covers an epoch's live versions from its first, and grows when it is next used.
type epochSummary struct {
	mu      sync.Mutex
	summary compat.Summary
	// last is the newest version that it has.
	last int32
}

// A weighedSummary has the size that it had when it was cached.
type weighedSummary struct {
	*epochSummary
	bytes int
}

// A summaryKey names an epoch by its first version. A summary cannot forget a version, so after a
// revert the epoch needs another.
type summaryKey struct {
	versionKey
	lastRetracted int32
}

func newSummaryCache(budget uint64) *otter.Cache[summaryKey, weighedSummary] {
	const fixed = 200
	return otter.Must(&otter.Options[summaryKey, weighedSummary]{
		MaximumWeight: max(budget, 1),
		Weigher:       func(_ summaryKey, s weighedSummary) uint32 { return uint32(fixed + s.bytes) },
	})
}

// Suspects yields the versions of a branch's current epoch that a candidate must be checked against
// in a mode, newest first.
func (v *View) Suspects(ctx context.Context, branch *model.Branch, candidate *schema.Schema, mode compat.Mode) (iter.Seq[int32], error) {
	key := summaryKey{versionKey{branch.Head.Stream, branch.Name, branch.EpochStart}, branch.LastRetracted()}
	s, ok := v.summaries.GetIfPresent(key)
	if !ok {
		s, _ = v.summaries.SetIfAbsent(key, weighedSummary{epochSummary: &epochSummary{last: branch.EpochStart - 1}})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last > branch.Head.Number { // the branch has moved on, and newer versions may hide older ones
		return branch.Live(), nil
	}
	for ; s.last < branch.Head.Number; s.last++ {
		if err := v.summarize(ctx, &s.summary, branch, s.last+1); err != nil {
			return nil, err
		}
	}
	if bytes := s.summary.Bytes(); bytes > s.bytes+s.bytes/4 {
		v.summaries.Set(key, weighedSummary{s.epochSummary, bytes})
	}
	return slices.Values(s.summary.Suspects(candidate, mode)), nil
}

// summarize adds a version to a summary, unless it is retracted.
func (v *View) summarize(ctx context.Context, summary *compat.Summary, branch *model.Branch, number int32) error {
	if err := ctx.Err(); err != nil || branch.IsRetracted(number) {
		return err
	}
	found, err := v.findUncached(ctx, branch, number)
	if err != nil {
		return err
	}
	// It waits for no share of memory: those who wait for the summary's lock may hold them all.
	version, err := found.schema()
	if err != nil {
		return err
	}
	summary.Add(compat.Version{Number: number, Schema: version.Parsed})
	return nil
}

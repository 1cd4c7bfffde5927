package feed

import (
	"context"
	"sync"

	"github.com/maypok86/otter/v2"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// An epochSummary covers an epoch's versions from its first, and grows when it is next used.
type epochSummary struct {
	mu      sync.Mutex
	summary compat.Summary
	// next is the first version that it lacks.
	next int32
}

// A weighedSummary has the size that it had when it was cached.
type weighedSummary struct {
	*epochSummary
	paths int
}

// The cache's key is that of the epoch's first version.
func newSummaryCache(budget uint64) *otter.Cache[versionKey, weighedSummary] {
	const bytesPerPath = 160
	return otter.Must(&otter.Options[versionKey, weighedSummary]{
		MaximumWeight: max(budget, 1),
		Weigher:       func(_ versionKey, s weighedSummary) uint32 { return uint32(bytesPerPath * (s.paths + 1)) },
	})
}

// EpochAdmits reports whether a schema is sure to break no version of a branch's current epoch, in
// its mode. It may say no because of a version that is newer than the branch as given.
func (v *View) EpochAdmits(ctx context.Context, branch *model.Branch, candidate *schema.Schema) (bool, error) {
	key := versionKey{branch.Head.Stream, branch.Name, branch.EpochStart}
	s, ok := v.summaries.GetIfPresent(key)
	if !ok {
		s, _ = v.summaries.SetIfAbsent(key, weighedSummary{epochSummary: &epochSummary{next: branch.EpochStart}})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; s.next <= branch.Head.Number; s.next++ {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		found, err := v.findUncached(ctx, branch, s.next)
		if err != nil {
			return false, err
		}
		// It waits for no share of memory: those who wait for the lock may hold them all.
		version, err := found.schema()
		if err != nil {
			return false, err
		}
		s.summary.Add(version.Parsed)
	}
	if paths := s.summary.Paths(); paths > s.paths+s.paths/4 {
		v.summaries.Set(key, weighedSummary{s.epochSummary, paths})
	}
	return s.summary.Admits(candidate, branch.Mode), nil
}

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
		MaximumWeight: budget,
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
	for s.last < branch.Head.Number {
		if err := v.summarizeMore(ctx, s.epochSummary, branch); err != nil {
			return nil, err
		}
	}
	if bytes := s.summary.Bytes(); bytes > s.bytes+s.bytes/4 {
		v.summaries.Set(key, weighedSummary{s.epochSummary, bytes})
	}
	suspects := s.summary.Suspects(candidate, mode)
	if len(suspects) > 0 && suspects[0] > branch.Head.Number { // the branch has moved on, and a newer version may hide an older one
		return branch.Live(), nil
	}
	return slices.Values(suspects), nil
}

// summarizeMore adds the next few versions to a summary, except those that are retracted.
func (v *View) summarizeMore(ctx context.Context, s *epochSummary, branch *model.Branch) error {
	last := min(s.last+schemasPerRoundTrip, branch.Head.Number)
	var versions []*model.Version
	for number := s.last + 1; number <= last; number++ {
		if branch.IsRetracted(number) {
			continue
		}
		version, err := v.Version(ctx, branch, number)
		if err != nil {
			return err
		}
		versions = append(versions, version)
	}
	err := v.EachSchema(ctx, versions, func(version *model.Version, parsed *schema.Schema) {
		s.summary.Add(compat.Version{Number: version.Number, Schema: parsed})
		s.last = version.Number
	})
	if err == nil {
		s.last = last
	}
	return err
}

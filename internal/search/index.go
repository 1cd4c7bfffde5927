package search

import (
	"context"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/search/index"
	"github.com/streamschema/registry/schema"
)

// indexInterval is short enough that the events since the index was last updated are still in memory.
const indexInterval = 200 * time.Millisecond

// indexBytesPerStream is what the index may take beyond its part of the cache, as the streams' own memory.
const indexBytesPerStream = 256

// A wordIndex has the words of every stream, in lower case, as they were at one revision. It may be
// behind, since a search also looks at the streams that have changed since.
type wordIndex struct {
	view *feed.View
	// updates counts the streams that were indexed again, each of which may have left words behind.
	updates int

	mu       sync.RWMutex
	words    *index.Index
	revision int64
}

// KeepIndexed makes searches quicker until ctx ends. Their answers do not depend on it.
func (s *Searcher) KeepIndexed(ctx context.Context, log *slog.Logger) {
	for pause := time.Duration(0); ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		pause = indexInterval
		if err := s.updateIndex(ctx); err != nil && ctx.Err() == nil {
			log.Warn("the search index is behind, so searches may be slow", "error", err)
			pause = time.Minute
		}
	}
}

// updateIndex brings the index up to date. It makes a new one if the old may be mostly of the past.
func (s *Searcher) updateIndex(ctx context.Context) error {
	const fewUpdates = 10_000
	now := s.feed.View().Snapshot()
	x := s.index.Load()
	if x == nil || x.view != now.View || x.updates > fewUpdates+2*now.Len() {
		x = &wordIndex{view: now.View, words: index.New()}
	}
	var changed []*model.Stream
	if names, ok := now.View.Changed(x.revision, now.Position.Revision); ok {
		changed = slices.Collect(now.Named(names))
	} else {
		changed = slices.Collect(now.ChangedAfter(x.revision))
	}
	if err := x.add(ctx, now, changed, int(s.feed.Sizes().Index)+indexBytesPerStream*now.Len()); err != nil {
		return err
	}
	s.index.Store(x)
	return nil
}

// add takes in all the streams that have changed up to a moment.
func (x *wordIndex) add(ctx context.Context, now *feed.Snapshot, changed []*model.Stream, maxBytes int) error {
	heads := make([]*model.Version, len(changed))
	for i, stream := range changed {
		heads[i] = stream.Branches.Get(stream.DefaultBranch).Head
	}
	err := now.View.EachSchema(ctx, heads, func(head *model.Version, s *schema.Schema) {
		stream := now.Stream(head.Stream)
		x.mu.Lock()
		defer x.mu.Unlock()
		eachWord(stream, s, func(word string) { x.words.Add(stream.Name, strings.ToLower(word), maxBytes) })
	})
	if err != nil {
		return err
	}
	x.updates += len(changed)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.revision = now.Position.Revision
	return nil
}

// find returns the names of the streams that may match all of some patterns at a moment. It reports false
// if it cannot rule out most.
func (x *wordIndex) find(now *feed.Snapshot, patterns []string) (names []string, ok bool) {
	if x == nil || x.view != now.View {
		return nil, false
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, pattern := range patterns {
		if found, few := x.words.Find(strings.ToLower(pattern)); few && (!ok || len(found) < len(names)) {
			names, ok = found, true
		}
	}
	if !ok {
		return nil, false
	}
	changed, ok := now.View.Changed(x.revision, now.Position.Revision)
	return append(names, changed...), ok
}

// candidates yields, by name, the streams from one on that a search must look at.
func (s *Searcher) candidates(now *feed.Snapshot, prefix, from string, patterns []string) iter.Seq[*model.Stream] {
	names, ok := s.index.Load().find(now, patterns)
	if !ok {
		return now.Streams(prefix, from)
	}
	names = append(names, from) // a page may start in a version that is no longer the head
	return now.Named(slices.DeleteFunc(names, func(name string) bool { return name < from }))
}

// mayHave returns a test that fails only for a stream whose default branch has no field that matches.
func (s *Searcher) mayHave(now *feed.Snapshot, m fieldMatcher) func(stream string) bool {
	names, ok := s.index.Load().find(now, FieldFilter{Field: m.field, Metadata: m.metadata}.wordPatterns())
	slices.Sort(names)
	return func(stream string) bool {
		_, found := slices.BinarySearch(names, stream)
		return found || !ok
	}
}

// Package search finds fields and streams among the heads that a caller may read.
package search

import (
	"context"
	"sync/atomic"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/registry/state"
)

// A Searcher searches the streams of one feed.
type Searcher struct {
	feed *feed.Feed
	// index is nil until [Searcher.KeepIndexed] has made one.
	index atomic.Pointer[wordIndex]
}

// New returns a searcher. The feed must be running while it is used.
func New(f *feed.Feed) *Searcher { return &Searcher{feed: f} }

// now returns a snapshot that shows every write acknowledged so far.
func (s *Searcher) now(ctx context.Context) (*feed.Snapshot, error) {
	view, err := s.feed.Sync(ctx)
	if err != nil {
		return nil, err
	}
	return view.Snapshot(), nil
}

func stateIn(now *feed.Snapshot, caller *auth.Caller, name string) *state.Stream {
	return state.New(name, now.Stream(name), caller, now.View, now, state.Settings{})
}

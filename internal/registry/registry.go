// Package registry holds the use cases: it reads streams for a caller, and commits the changes that package
// change decides. Transports translate to and from it, and decide nothing.
//
// A write is decided from memory, with no lock held. One short transaction then locks the revision counter, checks that
// the stream's last event is still the one that the decision saw, and writes. If the stream has moved, or another has
// taken a topic that the write claims, the write is decided again. A refusal or a no-op commits nothing, so it passes
// the read barrier before it is given. The counter makes revisions dense and in commit order, which a sequence does
// not; changes that wait for it share the next transaction, as a group.
//
// A batch is one call that makes many changes, all or none. It would lose every such race against one busy stream. So
// it is decided once with no lock held; then its transaction locks the counter, catches up, and decides again only for
// the streams that have moved. A call that reads many streams takes them from one snapshot, and so sees all of a batch
// or none. A question about a time does too, because a transaction gives all its events one time, from the database's
// clock.
package registry

import (
	"context"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
)

// Registry serves one store, through a feed that follows it.
type Registry struct {
	store   *store.Store
	streams streams
	writer  *writer
}

// New returns a registry. The feed must be running while it is used. The default branch of a new stream
// requires defaultApprovals, or 1 if that is 0.
func New(s *store.Store, f *feed.Feed, authenticator auth.Authenticator, defaultApprovals int32) *Registry {
	all := streams{f, state.Settings{Authenticator: authenticator, DefaultApprovals: max(defaultApprovals, 1)}}
	return &Registry{store: s, streams: all, writer: &writer{streams: all}}
}

// streams gives the state of any stream, from a feed.
type streams struct {
	feed     *feed.Feed
	settings state.Settings
}

// A moment is the streams at one position, with the settings that bear on them.
type moment struct {
	*feed.Snapshot
	settings state.Settings
}

func (s streams) at(view *feed.View) moment { return moment{view.Snapshot(), s.settings} }

// inMemory returns a moment that may be a little behind.
func (s streams) inMemory() moment { return s.at(s.feed.View()) }

// now returns a moment that shows every write acknowledged so far.
func (s streams) now(ctx context.Context) (moment, error) {
	view, err := s.feed.Sync(ctx)
	if err != nil {
		return moment{}, err
	}
	return s.at(view), nil
}

// current returns a stream's state with every write acknowledged so far.
func (s streams) current(ctx context.Context, caller *auth.Caller, name string) (*state.Stream, error) {
	now, err := s.now(ctx)
	if err != nil {
		return nil, err
	}
	return now.state(caller, name), nil
}

func (m moment) state(caller *auth.Caller, name string) *state.Stream {
	return state.New(name, m.Stream(name), caller, m.View, m.Snapshot, m.settings)
}

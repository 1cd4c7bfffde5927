package feed

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/maypok86/otter/v2"
	"github.com/tidwall/btree"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/schema"
)

// recentEvents is how many events are kept in memory at least, once there are so many.
const recentEvents = 1024

// View is the registry in memory. It moves forward along one history of the event log; when the
// log diverges from that, the feed starts another view.
type View struct {
	feed *Feed
	// Numbers and ids mean something within one history only, so these caches go with the view.
	versions     *otter.Cache[versionKey, *model.Version]
	fingerprints *otter.Cache[int32, schema.Fingerprint]
	summaries    *otter.Cache[store.Epoch, weighedSummary]
	holders      holderCache

	snapshot atomic.Pointer[Snapshot]

	mu       sync.RWMutex
	position model.Position
	streams  btree.Map[string, *model.Stream]
	topics   btree.Map[string, model.Ref]
	heads    headCounts
	// recent ends at position, and has no gaps. Its items never change.
	recent []model.Event
	// waits has the watchers that have seen all events, by their stream's name or allStreams. It needs
	// either mu, or mu for reading and waitsMu, so that watchers do not queue with commits.
	waitsMu sync.Mutex
	waits   map[string]*wait
	retired bool
}

func newView(f *Feed) *View {
	const bytesPerFingerprint = 128
	v := &View{
		feed: f, versions: newVersionCache(f.sizes.Versions), holders: newHolderCache(f.sizes.Holders),
		summaries: newSummaryCache(f.sizes.Summaries), waits: map[string]*wait{},
		heads:        headCounts{},
		fingerprints: otter.Must(&otter.Options[int32, schema.Fingerprint]{MaximumSize: int(f.sizes.Fingerprints/bytesPerFingerprint) + 1}),
	}
	v.publish()
	return v
}

// Position returns the last event that the view reflects.
func (v *View) Position() model.Position {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.position
}

// Snapshot returns the streams as they are now.
func (v *View) Snapshot() *Snapshot { return v.snapshot.Load() }

// publish makes a snapshot, which shares all but what changes later. It needs the lock held.
func (v *View) publish() {
	v.snapshot.Store(&Snapshot{Position: v.position, View: v, streams: v.streams.Copy(), topics: v.topics.Copy()})
}

// holds reports whether p is among the recent events.
func (v *View) holds(p model.Position) bool {
	v.mu.RLock()
	defer v.mu.RUnlock()
	back := v.position.Revision - p.Revision
	return 0 <= back && back < int64(len(v.recent)) && v.recent[int64(len(v.recent))-1-back].Position == p
}

// Changed returns the names of the streams that may differ between two revisions which the view has reached,
// with repeats. It reports false if the events between them are no longer in memory.
func (v *View) Changed(one, other int64) (names []string, ok bool) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	beforeRecent := v.position.Revision - int64(len(v.recent))
	first, last := min(one, other)-beforeRecent, max(one, other)-beforeRecent
	if first < 0 {
		return nil, false
	}
	for _, e := range v.recent[first:last] {
		names = append(names, e.Stream)
	}
	return names, true
}

// advance applies what was read from the store, unless the view is already past it.
func (v *View) advance(u *store.Update) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if u.Position.Revision <= v.position.Revision {
		return
	}
	for _, stream := range u.Streams {
		old, _ := v.streams.Get(stream.Name)
		if old != nil && old.Position == stream.Position {
			continue
		}
		changed := branchNames(stream)
		if old != nil {
			stream = store.Complete(stream, old)
		}
		v.put(stream, changed)
	}
	alreadyKnown := v.position.Revision + 1 - u.Events[0].Revision
	if alreadyKnown < 0 { // the update has left some events out, and recent may have no gap
		v.recent = nil
		v.wakeAll()
	}
	v.appendEvents(u.Events[max(alreadyKnown, 0):])
}

// adopt applies our own commit, which saves reading it back. It declines, and returns false,
// unless the commit follows straight on from the view's position.
func (v *View) adopt(before model.Position, mutations []*store.Mutation) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.position != before || v.retired {
		return false
	}
	var events []model.Event
	for _, m := range mutations {
		if !m.Conflict {
			v.put(m.Stream, m.Branches())
			events = append(events, m.Event)
		}
	}
	if len(events) > 0 {
		v.appendEvents(events)
	}
	return true
}

// appendEvents moves the view on by one or more events.
func (v *View) appendEvents(events []model.Event) {
	v.wake(allStreams)
	for _, e := range events {
		v.wake(e.Stream)
	}
	if len(v.recent) >= 2*recentEvents {
		v.recent = slices.Clone(v.recent[len(v.recent)-recentEvents:])
	}
	v.recent = append(v.recent, events...)
	v.position = events[len(events)-1].Position
	for _, e := range events {
		if e.Version != nil {
			v.remember(e.Version)
		}
	}
	v.publish()
}

func (v *View) retire() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.retired = true
	v.wakeAll()
}

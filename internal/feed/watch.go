package feed

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
)

// eventsAtOnce bounds what one watcher holds, however far behind it is.
const eventsAtOnce = 128

// longestWait lets the watcher of a quiet stream notice that its grant has gone.
const longestWait = 30 * time.Second

const watchersPatience = 10 * time.Second

var errCutOff = fmt.Errorf("%w, and has been for %v", store.ErrUnavailable, watchersPatience)

// Contains returns [store.ErrDiverged] unless a position is in the view's history.
func (v *View) Contains(ctx context.Context, p model.Position) error {
	switch {
	case p == model.Position{} || v.holds(p):
		return nil
	case p.Revision > v.Position().Revision:
		return store.ErrDiverged
	}
	return v.feed.store.Contains(ctx, p)
}

// After returns the next events after a position in the view's history, and the position that it
// has read to. If there are none yet it waits, for up to [longestWait]. Unless stream is empty, it may
// leave other streams' events out. Those who keep up are served from memory, and cost no query. It returns
// [store.ErrDiverged] once that history is no longer the log's.
func (v *View) After(ctx context.Context, p model.Position, stream string) ([]model.Event, model.Position, error) {
	for waited := false; ; waited = true {
		v.mu.RLock()
		tip, recent, retired := v.position, v.recent, v.retired
		v.mu.RUnlock()
		switch behind := tip.Revision - p.Revision; {
		case retired:
			return nil, p, store.ErrDiverged
		case behind > int64(len(recent)):
			return v.stored(ctx, p, tip, stream)
		case behind > 0:
			events := slices.Clone(recent[int64(len(recent))-behind:][:min(behind, eventsAtOnce)])
			return events, events[len(events)-1].Position, nil
		case v.feed.cutOff():
			return nil, p, errCutOff
		case waited:
			return nil, p, nil
		}
		if p = v.await(ctx, p, stream); ctx.Err() != nil {
			return nil, p, ctx.Err()
		}
	}
}

// stored reads events after p and up to tip, and then makes sure that they were of tip's history.
func (v *View) stored(ctx context.Context, p, tip model.Position, stream string) ([]model.Event, model.Position, error) {
	events, err := v.feed.store.FindEvents(ctx, store.EventQuery{Stream: stream}, store.Range{First: p.Revision + 1, Last: tip.Revision, Limit: eventsAtOnce})
	if err == nil {
		err = v.feed.store.Contains(ctx, tip)
	}
	switch {
	case err != nil:
		return nil, p, err
	case len(events) == eventsAtOnce:
		return events, events[len(events)-1].Position, nil
	}
	return events, tip, nil
}

// cutOff reports whether the database has been away for so long that watchers had better try
// another replica, which may still reach it.
func (f *Feed) cutOff() bool {
	return f.Err() != nil && time.Since(*f.caughtUp.Load()) > watchersPatience
}

// nudge makes the watchers look again.
func (v *View) nudge() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.wakeAll()
}

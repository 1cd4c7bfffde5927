package registry

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/store"
)

const cursorPurpose = "cursor"

// Cursor returns the opaque name of a place in the event log.
func Cursor(p model.Position) string {
	return paging.Seal(cursorPurpose, binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(p.Revision)), uint64(p.EventID)))
}

func parseCursor(cursor string) (model.Position, error) {
	raw, ok := paging.Unseal(cursorPurpose, cursor)
	if !ok || len(raw) != 16 {
		return model.Position{}, fault.Invalid("cursor", "is not the cursor of an event")
	}
	return model.Position{Revision: int64(binary.BigEndian.Uint64(raw)), EventID: int64(binary.BigEndian.Uint64(raw[8:]))}, nil
}

// Watcher is a cursor over the event log. Replay and live delivery are one path, and nothing is
// queued for it, so one that stalls slows only itself.
type Watcher struct {
	feed   *feed.Feed
	view   *feed.View
	filter EventFilter
	// delivered is the last event returned. read is at or past that, and pending lies between.
	delivered, read model.Position
	pending         []model.Event
}

// Watch starts after the event with a cursor or, if that is empty, now.
func (r *Registry) Watch(ctx context.Context, caller *auth.Caller, filter EventFilter, cursor string) (*Watcher, error) {
	err := filter.check(caller)
	if err != nil {
		return nil, err
	}
	w := &Watcher{feed: r.streams.feed, filter: filter}
	if cursor != "" {
		if w.delivered, err = parseCursor(cursor); err != nil {
			return nil, err
		}
		return w, w.seek(ctx)
	}
	if w.view, err = r.streams.feed.Sync(ctx); err != nil {
		return nil, err
	}
	w.delivered = w.view.Position()
	w.read = w.delivered
	return w, nil
}

// Cursor returns the place of the last event delivered, or that of the start.
func (w *Watcher) Cursor() string { return Cursor(w.delivered) }

// seek finds the last event delivered in the log as it now is.
func (w *Watcher) seek(ctx context.Context) (err error) {
	if w.view, err = w.feed.Sync(ctx); err != nil {
		return err
	}
	w.read = w.delivered
	if err = w.view.Contains(ctx, w.delivered); errors.Is(err, store.ErrDiverged) {
		return fault.New(fault.Outdated, "CURSOR_LOST",
			"the cursor's event is no longer in the log, as after a restore or a failover; drop what you have cached, watch with no cursor, and read the heads again")
	}
	return err
}

// Next waits for the next event that the caller, as whoNow finds it then, wants and may see.
func (w *Watcher) Next(ctx context.Context, whoNow func() (*auth.Caller, error)) (model.Event, error) {
	for {
		caller, err := whoNow()
		if err == nil {
			err = w.filter.permit(caller)
		}
		if err != nil {
			return model.Event{}, err
		}
		for len(w.pending) > 0 {
			e := &w.pending[0]
			w.pending = w.pending[1:]
			if w.filter.admits(caller, e.Stream, e.Branch) {
				w.delivered = e.Position
				return *e, nil
			}
		}
		w.pending, w.read, err = w.view.After(ctx, w.read, w.filter.oneStream())
		if errors.Is(err, store.ErrDiverged) {
			err = w.seek(ctx)
		}
		if err != nil {
			return model.Event{}, err
		}
	}
}

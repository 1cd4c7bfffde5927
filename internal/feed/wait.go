package feed

import (
	"context"

	"github.com/streamschema/registry/internal/model"
)

// allStreams stands for a stream's name where a watcher wants every event.
const allStreams = ""

// A wait is shared by the watchers of one stream, so that a write wakes no others.
type wait struct {
	watchers int
	done     chan struct{}
	// quietUntil is set when done is closed. The stream had no event up to there.
	quietUntil model.Position
}

// await waits until a stream may have an event after p, or ctx ends. It returns the position to read on from.
func (v *View) await(ctx context.Context, p model.Position, stream string) model.Position {
	w := v.join(p, stream)
	if w == nil {
		return p
	}
	select {
	case <-w.done:
		return w.quietUntil
	case <-ctx.Done():
		v.leave(w, stream)
		return p
	}
}

// join returns a stream's wait, or nil if the view is no longer at p.
func (v *View) join(p model.Position, stream string) *wait {
	v.mu.RLock()
	defer v.mu.RUnlock()
	v.waitsMu.Lock()
	defer v.waitsMu.Unlock()
	if v.position != p || v.retired {
		return nil
	}
	w := v.waits[stream]
	if w == nil {
		w = &wait{done: make(chan struct{})}
		v.waits[stream] = w
	}
	w.watchers++
	return w
}

func (v *View) leave(w *wait, stream string) {
	v.mu.RLock()
	defer v.mu.RUnlock()
	v.waitsMu.Lock()
	defer v.waitsMu.Unlock()
	w.watchers--
	if w.watchers == 0 && v.waits[stream] == w {
		delete(v.waits, stream)
	}
}

// wake ends a stream's wait. It needs the lock held, and the position not yet moved.
func (v *View) wake(stream string) {
	if w := v.waits[stream]; w != nil {
		w.quietUntil = v.position
		close(w.done)
		delete(v.waits, stream)
	}
}

func (v *View) wakeAll() {
	for stream := range v.waits {
		v.wake(stream)
	}
}

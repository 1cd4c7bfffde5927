package feed

import (
	"context"
	"time"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
)

// Bounds on one transaction, which holds the lock that all writers need.
const (
	maxBatch      = 64
	maxBatchBytes = 1 << 20
)

// A commit is a change that waits to be stored.
type commit struct {
	change *store.Change
	done   chan struct{}
	err    error
	// adopted is set if the view already shows the change.
	adopted bool
}

// Commit stores a change, whose new version, if any, has the schema s. It reports whether the
// change landed: one whose stream has moved on does not.
func (f *Feed) Commit(ctx context.Context, change *store.Change, s *model.Schema) (landed bool, err error) {
	c := &commit{change: change, done: make(chan struct{})}
	select {
	case f.commits <- c:
	case <-f.stopped:
		return false, errStopped
	case <-ctx.Done():
		return false, ctx.Err()
	}
	<-c.done // others share the transaction, so it cannot be called off; the store bounds the wait
	if c.err != nil || change.Conflict {
		return false, c.err
	}
	if change.Event.Version != nil {
		f.schemas.addParsed(s)
	}
	if key := change.KeySchema; key != nil && c.adopted {
		f.schemas.add(*key)
		f.View().fingerprints.Set(change.Event.Version.KeySchemaID, key.Fingerprint)
	}
	if !c.adopted {
		// So that even a stale read of this replica sees the write. It has landed in any case.
		_, _ = f.Sync(ctx)
	}
	return true, nil
}

// commitAll stores changes. One counter orders all commits, so those that wait meanwhile share
// the next transaction and its flush to disk.
func (f *Feed) commitAll(ctx context.Context) {
	var logged time.Time
	for {
		select {
		case first := <-f.commits:
			batch := f.gather(first)
			changes := make([]*store.Change, len(batch))
			for i, c := range batch {
				changes[i] = c.change
			}
			before, err := f.store.Commit(ctx, changes...)
			adopted := err == nil && f.View().adopt(before, changes)
			if err != nil && ctx.Err() != nil {
				err = errStopped
			} else if err != nil && time.Since(logged) > time.Second {
				logged = time.Now()
				f.log.Error("a commit failed", "error", err)
			}
			for _, c := range batch {
				c.err, c.adopted = err, adopted
				close(c.done)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (f *Feed) gather(next *commit) []*commit {
	var batch []*commit
	for size := 0; ; {
		batch = append(batch, next)
		if body := next.change.Schema; body != nil {
			size += len(body.Canonical)
		}
		if len(batch) == maxBatch || size >= maxBatchBytes {
			return batch
		}
		select {
		case next = <-f.commits:
		default:
			return batch
		}
	}
}

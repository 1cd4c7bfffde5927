package feed

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/streamschema/registry/internal/store"
)

// Bounds on a group: the commits that share one transaction, which holds the lock that all writers need.
const (
	maxGroup      = 64
	maxGroupBytes = 1 << 20
)

// A commit is a mutation that waits to be stored.
type commit struct {
	mutation *store.Mutation
	// span is the caller's. A transaction is traced under that of its first mutation.
	span trace.Span
	done chan struct{}
	err  error
	// adopted is set if the view already shows the mutation.
	adopted bool
}

// Commit stores a mutation, and reports whether it landed: one whose stream has moved on does not.
func (f *Feed) Commit(ctx context.Context, m *store.Mutation) (landed bool, err error) {
	c := &commit{mutation: m, span: trace.SpanFromContext(ctx), done: make(chan struct{})}
	select {
	case f.commits <- c:
	case <-f.stopped:
		return false, errStopped
	case <-ctx.Done():
		return false, ctx.Err()
	}
	select {
	case <-c.done:
	case <-ctx.Done(): // others share the transaction, so it goes on, and may land
		return false, ctx.Err()
	}
	if c.err != nil || m.Conflict {
		return false, c.err
	}
	if !c.adopted {
		// So that even a stale read of this replica sees the write. It has landed in any case.
		_, _ = f.Sync(ctx)
	}
	return true, nil
}

// commitLoop stores mutations until ctx ends. One counter orders all commits, so those that wait
// meanwhile share the next transaction and its flush to disk.
func (f *Feed) commitLoop(ctx context.Context) {
	var logged time.Time
	for {
		var err error
		select {
		case first := <-f.commits:
			err = f.commitGroup(ctx, f.gather(first))
		case b := <-f.batches:
			err = f.commitBatch(ctx, b)
		case <-ctx.Done():
			return
		}
		if err != nil && ctx.Err() == nil && time.Since(logged) > time.Second {
			logged = time.Now()
			f.log.Error("a commit failed", "error", err)
		}
	}
}

// commitGroup stores a group in one transaction, and tells each who waits how that went.
func (f *Feed) commitGroup(ctx context.Context, group []*commit) error {
	mutations := make([]*store.Mutation, len(group))
	for i, c := range group {
		mutations[i] = c.mutation
	}
	before, err := f.store.Commit(trace.ContextWithSpan(ctx, group[0].span), mutations...)
	if err != nil && ctx.Err() != nil {
		err = errStopped
	}
	adopted := err == nil && f.View().adopt(before, mutations)
	for _, c := range group {
		if err == nil && !c.mutation.Conflict {
			f.cacheSchemas(c.mutation, adopted)
		}
		c.err, c.adopted = err, adopted
		close(c.done)
	}
	return err
}

func (f *Feed) cacheSchemas(m *store.Mutation, adopted bool) {
	if m.Schema != nil {
		f.schemas.addParsed(m.Schema)
	}
	if m.KeySchema != nil && adopted {
		f.schemas.add(m.KeySchema.Body)
		f.View().fingerprints.Set(m.Event.Version.KeySchemaID, m.KeySchema.Fingerprint)
	}
}

// gather returns a commit together with those that are already waiting behind it.
func (f *Feed) gather(next *commit) []*commit {
	var group []*commit
	for size := 0; ; {
		group = append(group, next)
		size += next.mutation.Bytes()
		if len(group) == maxGroup || size >= maxGroupBytes {
			return group
		}
		select {
		case next = <-f.commits:
		default:
			return group
		}
	}
}

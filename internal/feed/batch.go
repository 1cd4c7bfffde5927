package feed

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/streamschema/registry/internal/load"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
)

// maxReviseTime bounds how long all writers wait for a [Reviser]. Postgres ends a transaction that is idle
// for five seconds.
const maxReviseTime = 3 * time.Second

// A Reviser returns mutations that were made from the streams as a view has them. No other writer
// runs meanwhile, so it should only redo its work on the streams that have changed.
type Reviser func(context.Context, *View) ([]*store.Mutation, error)

// recovering calls the reviser, and returns its panic as an error. It runs on the goroutine that makes
// all commits, where the caller's own guard against panics does not reach.
func (revise Reviser) recovering(ctx context.Context, view *View) (mutations []*store.Mutation, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return revise(ctx, view)
}

// A batch is one call's mutations, which wait to be stored all together or not at all.
type batch struct {
	// caller is the context of the call that waits.
	caller context.Context
	revise Reviser
	done   chan struct{}
	err    error
	// adopted is set if the view already shows the mutations.
	adopted bool
}

// CommitBatch stores all the mutations that revise returns, in one transaction. They cannot conflict.
func (f *Feed) CommitBatch(ctx context.Context, revise Reviser) error {
	b := &batch{caller: ctx, revise: revise, done: make(chan struct{})}
	select {
	case f.batches <- b:
	case <-f.stopped:
		return errStopped
	case <-ctx.Done():
		return ctx.Err()
	}
	<-b.done // even if ctx ends, since revise works on the caller's state
	if b.err == nil && !b.adopted {
		_, _ = f.Sync(ctx) // as in [Feed.Commit]
	}
	return b.err
}

// commitBatch tells the caller how its transaction went. It returns only the database's errors.
func (f *Feed) commitBatch(ctx context.Context, b *batch) error {
	defer close(b.done)
	var mutations []*store.Mutation
	ctx = trace.ContextWithSpan(ctx, trace.SpanFromContext(b.caller))
	before, err := f.store.CommitBatch(ctx, func(tip model.Position) ([]*store.Mutation, error) {
		mutations, b.err = f.reviseAt(tip, b)
		return mutations, nil // with none, the transaction is rolled back
	})
	if err != nil && ctx.Err() != nil {
		err = errStopped
	}
	if err != nil {
		b.err = err
		return err
	}
	b.adopted = f.View().adopt(before, mutations)
	for _, m := range mutations {
		f.cacheSchemas(m, b.adopted)
	}
	return nil
}

// reviseAt brings memory up to the tip of the log, which cannot move meanwhile, and asks for the mutations.
func (f *Feed) reviseAt(tip model.Position, b *batch) (mutations []*store.Mutation, err error) {
	ctx, cancel := context.WithTimeout(b.caller, maxReviseTime)
	defer cancel()
	view := f.View()
	if view.Position() != tip {
		view, err = f.Sync(ctx)
	}
	if err == nil && view.Position() != tip {
		err = fmt.Errorf("%w: %w", store.ErrUnavailable, store.ErrDiverged)
	}
	if err == nil {
		mutations, err = b.revise.recovering(ctx, view)
	}
	if errors.Is(err, context.DeadlineExceeded) && b.caller.Err() == nil {
		return nil, load.ErrBusy
	}
	if err != nil {
		return nil, err
	}
	return mutations, nil
}

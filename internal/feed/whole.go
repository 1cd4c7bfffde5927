package feed

import (
	"context"
	"errors"
	"fmt"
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

// A whole is mutations that wait to be stored together.
type whole struct {
	// caller is the context of the call that waits.
	caller context.Context
	revise Reviser
	done   chan struct{}
	err    error
	// adopted is set if the view already shows the mutations.
	adopted bool
}

// CommitAll stores all the mutations that revise returns, in one transaction. They cannot conflict.
func (f *Feed) CommitAll(ctx context.Context, revise Reviser) error {
	w := &whole{caller: ctx, revise: revise, done: make(chan struct{})}
	select {
	case f.wholes <- w:
	case <-f.stopped:
		return errStopped
	case <-ctx.Done():
		return ctx.Err()
	}
	<-w.done // even if ctx ends, since revise works on the caller's state
	if w.err == nil && !w.adopted {
		_, _ = f.Sync(ctx) // as in [Feed.Commit]
	}
	return w.err
}

// commitWhole tells the caller how its transaction went. It returns only the database's errors.
func (f *Feed) commitWhole(ctx context.Context, w *whole) error {
	defer close(w.done)
	var mutations []*store.Mutation
	ctx = trace.ContextWithSpan(ctx, trace.SpanFromContext(w.caller))
	before, err := f.store.CommitAll(ctx, func(tip model.Position) ([]*store.Mutation, error) {
		mutations, w.err = f.reviseAt(tip, w)
		return mutations, nil // with none, the transaction is rolled back
	})
	if err != nil && ctx.Err() != nil {
		err = errStopped
	}
	if err != nil {
		w.err = err
		return err
	}
	w.adopted = f.View().adopt(before, mutations)
	for _, m := range mutations {
		f.cacheSchemas(m, w.adopted)
	}
	return nil
}

// reviseAt brings memory up to the tip of the log, which cannot move meanwhile, and asks for the mutations.
func (f *Feed) reviseAt(tip model.Position, w *whole) (mutations []*store.Mutation, err error) {
	ctx, cancel := context.WithTimeout(w.caller, maxReviseTime)
	defer cancel()
	view := f.View()
	if view.Position() != tip {
		view, err = f.Sync(ctx)
	}
	if err == nil && view.Position() != tip {
		err = fmt.Errorf("%w: %w", store.ErrUnavailable, store.ErrDiverged)
	}
	if err == nil {
		mutations, err = w.revise(ctx, view)
	}
	if errors.Is(err, context.DeadlineExceeded) && w.caller.Err() == nil {
		return nil, load.ErrBusy
	}
	if err != nil {
		return nil, err
	}
	return mutations, nil
}

// Package feed keeps every stream's state in memory by following the event log, and is the way by
// which mutations reach the store.
//
// Memory alone may be a moment behind. [Feed.Sync] is the read barrier: after it, memory holds
// every write that any replica acknowledged before it was called.
//
// No call pays for what it does not touch. Streams, and what belongs to each, are in ordered maps whose copies share
// memory. A write wakes only its own stream's watchers, and one that is far behind is served from the database. A
// summary of each epoch names the few versions that a change may break, and a long epoch's is saved. Memory has only an
// outline of a closed proposal.
package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/streamschema/registry/internal/load"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
)

// pollInterval bounds how stale memory is when nobody syncs. LISTEN would be quicker, but it does
// not pass through a transaction pooler, and NOTIFY takes a global lock at every commit.
const pollInterval = 50 * time.Millisecond

var errStopped = fmt.Errorf("%w: the server is shutting down", store.ErrUnavailable)

// Feed follows one store. It works only while [Feed.Run] runs.
type Feed struct {
	store   *store.Store
	log     *slog.Logger
	sizes   load.Caches
	schemas *schemaCache
	view    atomic.Pointer[View]
	// failure is why the last catch-up failed, or nil.
	failure atomic.Pointer[error]
	// caughtUp is when the last successful catch-up began.
	caughtUp atomic.Pointer[time.Time]

	mu sync.Mutex
	// next is the round that callers of Sync join. Its query has not started: one that had might
	// miss a write that was acknowledged since.
	next    *round
	wake    chan struct{}
	commits chan *commit
	batches chan *batch
	cold    chan warmUp
	unsaved chan *epochSummary
	stopped chan struct{}
}

// A round is one catch-up, shared by all who wait for it.
type round struct {
	// span is that of the first who waits, if any, under which the queries are traced.
	span trace.Span
	done chan struct{}
	err  error
}

// Open loads the state of every stream, and as many of their schemas as fit their part of cacheBytes.
func Open(ctx context.Context, s *store.Store, cacheBytes uint64, log *slog.Logger) (*Feed, error) {
	sizes := load.Divide(cacheBytes)
	f := &Feed{
		store: s, log: log, sizes: sizes, schemas: newSchemaCache(s, sizes),
		wake: make(chan struct{}, 1), commits: make(chan *commit), batches: make(chan *batch), cold: make(chan warmUp, 64), stopped: make(chan struct{}),
		unsaved: make(chan *epochSummary, 64),
	}
	f.caughtUp.Store(new(time.Now()))
	update, err := f.reload(ctx)
	if err != nil {
		return nil, err
	}
	if err := f.View().warm(ctx, update.Streams); err != nil {
		return nil, err
	}
	return f, nil
}

// Run follows the log and commits mutations until ctx ends.
func (f *Feed) Run(ctx context.Context) {
	var workers sync.WaitGroup
	workers.Go(func() { f.commitLoop(ctx) })
	workers.Go(func() { f.warmAll(ctx) })
	workers.Go(func() { f.saveSummaries(ctx) })
	f.follow(ctx)
	close(f.stopped)
	workers.Wait()
}

// View returns what is in memory now.
func (f *Feed) View() *View { return f.view.Load() }

// Sizes returns what each cache may hold.
func (f *Feed) Sizes() load.Caches { return f.sizes }

// Err returns why the database could not be reached when last tried, or nil.
func (f *Feed) Err() error {
	if err := f.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Stats describes a feed at one moment.
type Stats struct {
	// Lag is the most by which memory may be behind the database.
	Lag      time.Duration
	Revision int64
	// The rest concerns the cache of schemas.
	Hits, Misses, Bytes uint64
}

// Stats returns the present figures.
func (f *Feed) Stats() Stats {
	return Stats{
		Lag: time.Since(*f.caughtUp.Load()), Revision: f.View().Position().Revision,
		Hits: f.schemas.hits.Load(), Misses: f.schemas.misses.Load(), Bytes: f.schemas.cache.WeightedSize(),
	}
}

// Sync returns a view that holds every write that was acknowledged before the call. All who wait
// at one time share one query.
func (f *Feed) Sync(ctx context.Context) (*View, error) {
	f.mu.Lock()
	if f.next == nil {
		f.next = &round{span: trace.SpanFromContext(ctx), done: make(chan struct{})}
		select {
		case f.wake <- struct{}{}:
		default:
		}
	}
	r := f.next
	f.mu.Unlock()
	select {
	case <-r.done:
		return f.View(), r.err
	case <-f.stopped:
		return nil, errStopped
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f *Feed) follow(ctx context.Context) {
	poll := time.NewTimer(pollInterval)
	defer poll.Stop()
	nudged := time.Now()
	for {
		select {
		case <-f.wake:
		case <-poll.C:
		case <-ctx.Done():
			return
		}
		runtime.Gosched() // lets the readers that are ready to run join this round
		r, began := f.takeRound(), time.Now()
		traced := trace.ContextWithSpan(ctx, r.span)
		err := f.catchUp(traced)
		if errors.Is(err, store.ErrUnavailable) && !errors.Is(err, context.DeadlineExceeded) {
			err = f.catchUp(traced) // it may have been one dead connection
		}
		if ctx.Err() != nil {
			return
		}
		f.record(began, err)
		r.finish(err)
		if err != nil {
			// Those who came during a timeout need not sit through another.
			f.takeRound().finish(err)
		}
		if f.cutOff() || time.Since(nudged) > longestWait {
			nudged = time.Now()
			f.View().nudge()
		}
		poll.Reset(pollInterval)
	}
}

// takeRound returns the round that callers have joined or, for a poll, one that nobody waits for.
func (f *Feed) takeRound() *round {
	f.mu.Lock()
	defer f.mu.Unlock()
	r := f.next
	f.next = nil
	return cmp.Or(r, &round{done: make(chan struct{})})
}

func (r *round) finish(err error) {
	r.err = err
	close(r.done)
}

// record logs an outage once at its start and once at its end.
func (f *Feed) record(began time.Time, err error) {
	wasDown := f.Err() != nil
	if err != nil {
		f.failure.Store(&err)
		if !wasDown {
			f.log.Error("lost the database", "error", err)
		}
		return
	}
	f.caughtUp.Store(&began)
	f.failure.Store(nil)
	if wasDown {
		f.log.Info("the database is back")
	}
}

func (f *Feed) catchUp(ctx context.Context) error {
	view := f.View()
	known := view.Position()
	tip, err := f.store.Tip(ctx)
	if err != nil || tip == known {
		return err
	}
	if tip.Revision > known.Revision && view.holds(tip) {
		return nil // it is a commit of ours, which has arrived meanwhile
	}
	known = view.Position()
	update, err := f.store.Since(ctx, known, recentEvents)
	switch {
	case errors.Is(err, store.ErrDiverged):
		f.log.Warn("the event log has diverged, as after a restore or a failover; reloading", "revision", known.Revision)
		if update, err = f.reload(ctx); err != nil {
			return err
		}
		view.retire()
	case err != nil:
		return err
	default:
		view.advance(update)
	}
	select {
	case f.cold <- warmUp{f.View(), update.Streams}:
	default: // they are loaded when they are asked for
	}
	return nil
}

// reload replaces the view, and with it everything that was cached by number or id.
func (f *Feed) reload(ctx context.Context) (*store.Update, error) {
	update, err := f.store.Since(ctx, model.Position{}, recentEvents)
	if err != nil {
		return nil, err
	}
	view := newView(f)
	view.advance(update)
	f.view.Store(view)
	return update, nil
}

// A warmUp asks for the schemas of some streams' heads to be cached.
type warmUp struct {
	view    *View
	streams []*model.Stream
}

// warmAll fetches the heads that other replicas made, so that they can be served in an outage.
func (f *Feed) warmAll(ctx context.Context) {
	for {
		select {
		case w := <-f.cold:
			if err := w.view.warm(ctx, w.streams); err != nil {
				f.log.Debug("could not fetch new heads", "error", err)
			}
		case <-ctx.Done():
			return
		}
	}
}

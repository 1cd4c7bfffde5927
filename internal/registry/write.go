package registry

import (
	"context"
	"sync"

	"github.com/streamschema/registry/internal/auth"
)

// A decision works out a call's result from one look at a stream. It may be asked several times,
// and writes nothing itself.
type decision func(scope) (*Result, error)

// write makes a decision and commits its change, if it has one. It holds no database lock while it
// decides: the commit fails if the stream has moved on, and then it decides again.
func (r *Registry) write(ctx context.Context, caller *auth.Caller, stream string, dryRun bool, decide decision) (*Result, error) {
	if dryRun {
		return r.read(ctx, caller, stream, decide)
	}
	// The first try trusts memory. A commit proves it right; any other outcome needs a barrier.
	for synced := false; ; synced = true {
		a := r.attempt(ctx, caller, stream, synced, decide)
		if a.final {
			return a.result, a.err
		}
		now, err := r.sync(ctx, caller, stream)
		if err != nil {
			return nil, err
		}
		if a.wroteNothing && now.stream == a.saw.stream {
			return a.result, a.err
		}
	}
}

// read makes a decision that sees every write acknowledged so far, and commits nothing.
func (r *Registry) read(ctx context.Context, caller *auth.Caller, stream string, decide decision) (*Result, error) {
	s, err := r.sync(ctx, caller, stream)
	if err != nil {
		return nil, err
	}
	return decide(s)
}

type attempt struct {
	saw    scope
	result *Result
	err    error
	// final is set if the outcome stands as it is. Failing that, with wroteNothing it stands if
	// the stream proves to be as the attempt saw it.
	final, wroteNothing bool
}

// attempt decides and commits once. This process's writers to one stream take turns, since all
// but one of them would only conflict.
func (r *Registry) attempt(ctx context.Context, caller *auth.Caller, stream string, synced bool, decide decision) (a attempt) {
	leave, err := r.queues.enter(ctx, stream)
	if err != nil {
		return attempt{err: err, final: true}
	}
	defer leave()
	if r.feed.Err() != nil {
		return attempt{} // wait for the database together, not one after another
	}
	a.saw = r.look(caller, stream)
	if a.result, a.err = decide(a.saw); a.err != nil || a.result.change == nil {
		a.final, a.wroteNothing = synced, true
		return a
	}
	landed, err := r.feed.Commit(ctx, a.result.change)
	if err != nil {
		return attempt{err: err, final: true}
	}
	a.final = landed
	return a
}

// queues is a lock for each name, which exists only while it is wanted.
type queues struct {
	mu     sync.Mutex
	byName map[string]*queue
}

type queue struct {
	turn    chan struct{}
	members int
}

func (qs *queues) enter(ctx context.Context, name string) (leave func(), err error) {
	qs.mu.Lock()
	q := qs.byName[name]
	if q == nil {
		if qs.byName == nil {
			qs.byName = map[string]*queue{}
		}
		q = &queue{turn: make(chan struct{}, 1)}
		qs.byName[name] = q
	}
	q.members++
	qs.mu.Unlock()

	quit := func() {
		qs.mu.Lock()
		defer qs.mu.Unlock()
		if q.members--; q.members == 0 {
			delete(qs.byName, name)
		}
	}
	select {
	case q.turn <- struct{}{}:
		return func() { <-q.turn; quit() }, nil
	case <-ctx.Done():
		quit()
		return nil, ctx.Err()
	}
}

package registry

import (
	"context"
	"sync"
)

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
		q.members--
		if q.members == 0 {
			delete(qs.byName, name)
		}
	}
	select {
	case q.turn <- struct{}{}:
		return func() {
			<-q.turn
			quit()
		}, nil
	case <-ctx.Done():
		quit()
		return nil, ctx.Err()
	}
}

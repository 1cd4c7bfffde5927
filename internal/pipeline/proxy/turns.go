package proxy

import (
	"context"
	"sync"
)

// turns lets one call at a time write for each topic. That is not needed for safety, but without it, many
// producers that start at once would keep undoing each other's attempts.
type turns struct {
	// held has a channel for each topic whose turn is taken, which is closed when that ends.
	held sync.Map
}

func (t *turns) take(ctx context.Context, topic string) (end func(), err error) {
	mine := make(chan struct{})
	for {
		theirs, isTaken := t.held.LoadOrStore(topic, mine)
		if !isTaken {
			return func() {
				t.held.Delete(topic)
				close(mine)
			}, nil
		}
		ended, _ := theirs.(chan struct{})
		select {
		case <-ended:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

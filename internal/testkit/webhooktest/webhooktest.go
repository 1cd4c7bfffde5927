// Package webhooktest receives webhooks on loopback.
package webhooktest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// patience ends a test whose post never comes.
const patience = time.Minute

// Post is a request that a receiver got.
type Post struct {
	Path   string
	Header http.Header
	Body   []byte
	// Refused says that the receiver was down.
	Refused bool
}

// Receiver takes posts on any path.
type Receiver struct {
	URL string
	// Down makes it answer 503.
	Down  atomic.Bool
	posts chan Post
	held  sync.RWMutex
}

// Start returns a receiver that runs until the test ends.
func Start(tb testing.TB) *Receiver {
	tb.Helper()
	r := &Receiver{posts: make(chan Post, 10_000)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // the sender was killed
		}
		post := Post{Path: request.URL.Path, Header: request.Header, Body: body, Refused: r.Down.Load()}
		r.posts <- post
		r.held.RLock()
		defer r.held.RUnlock()
		if post.Refused {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	tb.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// Holding answers no post until work has returned.
func (r *Receiver) Holding(work func()) {
	r.held.Lock()
	defer r.held.Unlock()
	work()
}

// Next waits for the next post, in the order of arrival. It calls fatalf if none comes.
func (r *Receiver) Next(fatalf func(format string, args ...any)) Post {
	select {
	case post := <-r.posts:
		return post
	case <-time.After(patience):
		fatalf("no further webhook was posted")
		return Post{}
	}
}

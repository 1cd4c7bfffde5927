// Package load bounds the memory that a server's calls use at once. A call waits for a share before
// it does anything that takes much memory, and gives its shares back when it ends.
//
// Shares come from separate budgets, so that small calls never wait behind large ones. A call takes
// one share for its request and then one for stored schemas, in that order, so none can deadlock.
package load

import (
	"context"
	"errors"
)

// ErrBusy ends a call that was dropped to make room for others. Nothing of it has been done.
var ErrBusy = errors.New("the server is busy")

const (
	kib = 1 << 10
	mib = 1 << 20

	// growth is about how many times larger than its bytes the worst request or schema becomes,
	// once it is decoded.
	growth = 100

	// Tiny requests, such as reads, are limited by their number and not by their bytes.
	tinyRequest     = 512
	maxTinyRequests = 4096
	smallRequest    = 16 * kib
	// A stored schema needs a share only if it is larger than this.
	smallSchema = 64 * kib
)

// Limiter has the budgets of one server.
type Limiter struct {
	uploads                     *uploads
	replies                     *replies
	tiny, small, large, schemas *budget
}

// NewLimiter returns a limiter with nothing in use.
func NewLimiter() *Limiter {
	return &Limiter{
		uploads: newUploads(),
		replies: newReplies(),
		tiny:    newBudget(maxTinyRequests),
		small:   newBudget(48 * mib),
		large:   newBudget(160 * mib),
		schemas: newBudget(160 * mib),
	}
}

// A call holds one call's shares. Only its own goroutine uses it.
type call struct {
	limiter          *Limiter
	request, schemas share
}

type callKey struct{}

// Begin returns the context of a call, which must be given to [Release] when the call ends.
func (l *Limiter) Begin(ctx context.Context) context.Context {
	return context.WithValue(ctx, callKey{}, &call{limiter: l})
}

// callOf returns nil for work that is not a call's, such as the server's own.
func callOf(ctx context.Context) *call {
	c, _ := ctx.Value(callKey{}).(*call)
	return c
}

// Release gives back all that a call holds.
func Release(ctx context.Context) {
	if c := callOf(ctx); c != nil {
		c.schemas.release()
		c.request.release()
	}
}

// Admit gives back what the call holds, and waits until there is room to work on a request of this size.
func Admit(ctx context.Context, size int) error {
	c := callOf(ctx)
	if c == nil {
		return nil
	}
	Release(ctx)
	switch {
	case size <= tinyRequest:
		return c.request.take(ctx, c.limiter.tiny, 1)
	case size <= smallRequest:
		return c.request.take(ctx, c.limiter.small, growth*int64(size))
	}
	return c.request.take(ctx, c.limiter.large, growth*int64(size))
}

// UseSchema waits until there is room to work on a stored schema of this size. A call's share is
// that of the largest which it has used.
func UseSchema(ctx context.Context, size int) error {
	if size <= smallSchema {
		return nil
	}
	c := callOf(ctx)
	if c == nil || c.schemas.covers(growth*int64(size)) {
		return nil
	}
	c.schemas.release()
	return c.schemas.take(ctx, c.limiter.schemas, growth*int64(size))
}

// ReleaseSchemas gives back a call's share for stored schemas. A call must do so before it waits
// for a commit, or for a lock whose holder may need such a share.
func ReleaseSchemas(ctx context.Context) {
	if c := callOf(ctx); c != nil {
		c.schemas.release()
	}
}

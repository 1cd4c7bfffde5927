package load

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/streamschema/registry/internal/testkit/must"
)

// A fakeSender sends so many bytes, and then ends or, if it stalls, falls silent.
type fakeSender struct {
	left    int
	stalls  bool
	sent    *atomic.Int64
	aborted chan struct{}
}

func (s *fakeSender) Next(n int) ([]byte, error) {
	switch {
	case s.left > 0:
		n = min(n, s.left)
		s.left -= n
		s.sent.Add(int64(n))
		return bytes.Repeat([]byte{'x'}, n), nil
	case s.stalls:
		<-s.aborted
		return nil, errors.New("aborted")
	}
	return nil, io.EOF
}

func (s *fakeSender) Abort() { close(s.aborted) }

// A crowd is calls on one limiter, none of which gives its share back until finish is called.
type crowd struct {
	t                *testing.T
	limiter          *Limiter
	sent             atomic.Int64
	admitted, failed atomic.Int64
	finished         chan struct{}
}

func onCrowd(t *testing.T, test func(*testing.T, *crowd)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c := &crowd{t: t, limiter: NewLimiter(), finished: make(chan struct{})}
		test(t, c)
	})
}

func (c *crowd) send(calls, size int, stalls bool) {
	for range calls {
		sender := &fakeSender{left: size, stalls: stalls, sent: &c.sent, aborted: make(chan struct{})}
		go func() {
			ctx := c.limiter.Begin(c.t.Context())
			defer Release(ctx)
			request, err := Receive(ctx, sender)
			if err != nil || len(request) != size {
				c.failed.Add(1)
				return
			}
			c.admitted.Add(1)
			<-c.finished
		}()
	}
	synctest.Wait()
}

// finish lets all calls end, and drops those that would never.
func (c *crowd) finish() {
	close(c.finished)
	synctest.Wait()
	all := c.limiter.uploads
	all.mu.Lock()
	defer all.mu.Unlock()
	for all.oldestFirst.Len() > 0 {
		all.drop(uploadAt(all.oldestFirst.Front()))
	}
}

func (c *crowd) expect(admitted, failed int64) {
	c.t.Helper()
	if c.admitted.Load() != admitted || c.failed.Load() != failed {
		c.t.Errorf("%d were admitted and %d failed, want %d and %d", c.admitted.Load(), c.failed.Load(), admitted, failed)
	}
}

func TestLargeRequestsTakeTurnsAndSmallOnesPass(t *testing.T) {
	onCrowd(t, func(t *testing.T, c *crowd) {
		const calls, size = 20, 17 * mib
		c.send(calls, size, false)
		time.Sleep(time.Minute)
		c.expect(1, 0)
		if most := int64(uploadBytes + 2*size + calls*firstChunk); c.sent.Load() > most {
			t.Errorf("%d bytes were read, want at most %d", c.sent.Load(), most)
		}
		c.send(1, 100, false)
		c.send(1, smallRequest, false)
		c.expect(3, 0)
		c.finish()
		c.expect(calls+2, 0)
	})
}

func TestSendersThatStallAreDroppedOnlyWhenOthersWait(t *testing.T) {
	onCrowd(t, func(_ *testing.T, c *crowd) {
		c.send(1, uploadBytes-2*mib, true)
		c.send(1, 4*mib, true) // which overdraws, and so need not wait
		time.Sleep(time.Minute)
		c.expect(0, 0)
		c.send(1, mib, false)
		time.Sleep(2 * senderPatience)
		c.expect(1, 2)
		c.finish()
	})
}

func TestSilentSendersKeepNobodyOut(t *testing.T) {
	onCrowd(t, func(_ *testing.T, c *crowd) {
		c.send(maxUploads+10, 0, true)
		c.expect(0, 10)
		c.send(1, 3*mib, false)
		c.expect(1, 11)
		c.finish()
	})
}

func TestSilentSendersDoNotPushOutARequestThatHasArrived(t *testing.T) {
	onCrowd(t, func(_ *testing.T, c *crowd) {
		c.send(2, 3*mib, false)
		c.send(maxUploads, 0, true)
		c.expect(1, 1)
		c.finish()
		if c.admitted.Load() != 2 {
			c.t.Error("the second request was dropped")
		}
	})
}

func TestACallStopsWaitingForALargeSchemaWhenItsCallerHasGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := NewLimiter()
		first := limiter.Begin(t.Context())
		must.Do(t, UseSchema(first, mib))
		must.Do(t, UseSchema(first, 3*mib))
		must.Do(t, UseSchema(first, 2*mib))

		second, cancel := context.WithTimeout(limiter.Begin(t.Context()), time.Second)
		defer cancel()
		must.Do(t, UseSchema(second, smallSchema))
		if err := UseSchema(second, smallSchema+1); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("err = %v", err)
		}
		Release(first)
		third := limiter.Begin(t.Context())
		must.Do(t, UseSchema(third, 3*mib))
		Release(third)
	})
}

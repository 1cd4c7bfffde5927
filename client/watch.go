package client

import (
	"context"
	"errors"
	"io"
	"iter"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
)

// Watch yields the events after a cursor, in order and with no gaps. An empty stream or branch in
// the ref means all, and either may be a pattern; to follow one branch's head, use [Client.Follow].
//
// With no cursor it starts now, and first yields an event of kind WATCH_STARTED:
// read the heads after that, and no change is missed.
//
// Once it has reached a server, it resumes by itself for as long as ctx lasts. An error is the last
// thing that it yields. [ErrOutdated] means that a restore or a failover has undone the cursor's
// event; the client's cache has then been emptied.
func (c *Client) Watch(ctx context.Context, ref Ref, cursor string) iter.Seq2[*pb.Event, error] {
	return func(yield func(*pb.Event, error) bool) {
		req := &pb.WatchRequest{Stream: ref.Stream, Branch: ref.Branch, Cursor: cursor}
		everAccepted := false
		for failures := 1; ; failures++ {
			accepted, err := c.watchOnce(ctx, req, yield)
			if err == nil {
				return
			}
			if accepted {
				failures, everAccepted = 1, true
			}
			err = c.translateError(err)
			if errors.Is(err, ErrOutdated) {
				c.cache.InvalidateAll()
			}
			if !interrupted(err) || !everAccepted && failures == maxAttempts {
				yield(nil, err)
				return
			}
			if !pause(ctx, failures) {
				yield(nil, ctx.Err())
				return
			}
		}
	}
}

// watchOnce yields the events of one call, and keeps req's cursor up to date. It reports whether the
// server accepted the call. The error is nil only if yield asked to stop.
func (c *Client) watchOnce(ctx context.Context, req *pb.WatchRequest, yield func(*pb.Event, error) bool) (accepted bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.api.Watch(ctx, req)
	if err != nil {
		return false, err
	}
	header, _ := stream.Header() // Recv reports any error
	for {
		reply, err := stream.Recv()
		if err != nil {
			return header != nil, err
		}
		req.Cursor = reply.GetEvent().GetCursor()
		if !yield(reply.GetEvent(), nil) {
			return true, nil
		}
	}
}

// interrupted reports whether a stream was cut off, so that it is worth resuming.
func interrupted(err error) bool {
	e, ok := errors.AsType[*Error](err)
	resetByProxy := ok && e.Reason == "" && status.Code(e) == codes.Internal
	return errors.Is(err, io.EOF) || errors.Is(err, ErrUnavailable) || resetByProxy
}

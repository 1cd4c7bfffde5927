package client

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
)

// Head is a version that has become a branch's head.
type Head struct {
	*Version
	// ReplayRequired means that a consumer must drop its state and replay: the head starts an epoch, or a
	// restore or a failover has undone the head before it. It is false for the first head; a consumer
	// that keeps state between runs compares that one's Epoch with its own.
	ReplayRequired bool
	// Topic is the one to read, as the branch had it when this epoch was first yielded. After a change of key it is
	// a new one. While a snapshot fills that, Topic is empty and no replay is required: another epoch follows.
	Topic string
}

// Follow yields one branch's present head, and then each new head in order. As in [Client.Version], an
// empty branch in the ref is the default branch.
//
// Once it has the first head, it carries on through outages and lost cursors for as long as ctx lasts.
// An error is the last thing that it yields; [ErrNotFound] means that the branch or its stream is deleted.
func (c *Client) Follow(ctx context.Context, branch Ref) iter.Seq2[Head, error] {
	return func(yield func(Head, error) bool) {
		f := &follower{client: c, branch: branch, yield: yield}
		if err := f.run(ctx); !errors.Is(err, errStopped) {
			yield(Head{}, err)
		}
	}
}

// errStopped means that the caller has left its loop.
var errStopped = errors.New("stopped")

type follower struct {
	client *Client
	branch Ref
	yield  func(Head, error) bool
	// last is the head that was yielded last.
	last *pb.Version
	// place is the branch's, as of that head's epoch.
	place *pb.Place
	// failures counts the watches that have failed since the last catch-up that succeeded.
	failures int
}

// run follows the branch until there is an error that trying again would not cure.
func (f *follower) run(ctx context.Context) error {
	if f.branch.Number != 0 {
		return fmt.Errorf("registry client: %s names a version, and only a branch can be followed", f.branch)
	}
	head, err := f.read(ctx, 0)
	if err != nil {
		return err
	}
	f.branch.Branch = head.GetBranch() // to Watch, an empty one means all
	if err := f.deliver(ctx, head, false); err != nil {
		return err
	}
	for {
		err := f.watch(ctx)
		passing := interrupted(err) || errors.Is(err, ErrOutdated) || errors.Is(err, context.DeadlineExceeded) || isMissingVersion(err)
		if !passing {
			return err
		}
		f.failures++
		if !pause(ctx, f.failures) {
			return ctx.Err()
		}
	}
}

// watch catches up once its watch has started, and again whenever the branch has moved.
func (f *follower) watch(ctx context.Context) error {
	for event, err := range f.client.Watch(ctx, f.branch, "") {
		switch kind := event.GetKind(); {
		case err != nil:
		case kind == pb.EventKind_EVENT_KIND_STREAM_DELETED:
			err = deletedError("STREAM_DELETED", "stream "+f.branch.Stream)
		case kind == pb.EventKind_EVENT_KIND_BRANCH_DELETED:
			err = f.branchDeleted()
		case kind == pb.EventKind_EVENT_KIND_WATCH_STARTED, event.GetVersionNumber() > f.last.GetNumber():
			err = f.catchUp(ctx)
			if err == nil {
				f.failures = 0
			}
		}
		if err != nil {
			return err
		}
	}
	return errStopped // Watch ends only with an error
}

// catchUp yields the versions after the last one, up to the head.
func (f *follower) catchUp(ctx context.Context) error {
	head, err := f.read(ctx, 0)
	if err != nil {
		return err
	}
	undone, err := f.lastIsUndone(ctx, head)
	if err != nil {
		return err
	}
	if undone {
		f.client.cache.InvalidateAll()
		return f.deliver(ctx, head, true)
	}
	for f.last.GetNumber() < head.GetNumber() {
		next := head
		if number := f.last.GetNumber() + 1; number < head.GetNumber() {
			if next, err = f.read(ctx, number); err != nil {
				return err
			}
		}
		if next.GetOrigin() == pb.EventKind_EVENT_KIND_BRANCH_CREATED { // another branch has taken the name
			return f.branchDeleted()
		}
		if err := f.deliver(ctx, next, next.GetEpoch() != f.last.GetEpoch()); err != nil {
			return err
		}
	}
	return nil
}

// lastIsUndone reports whether the last head has gone from the branch's history. Its number, and even
// its epoch's, may since have been given out again.
func (f *follower) lastIsUndone(ctx context.Context, head *pb.Version) (bool, error) {
	stored := head
	if head.GetNumber() > f.last.GetNumber() {
		var err error
		if stored, err = f.read(ctx, f.last.GetNumber()); err != nil {
			return false, err
		}
	}
	return stored.GetNumber() != f.last.GetNumber() || !proto.Equal(stored.GetCreateTime(), f.last.GetCreateTime()), nil
}

// read returns a version, or for 0 the head. It asks the server, since the cache may hold what has been undone.
func (f *follower) read(ctx context.Context, number int32) (*pb.Version, error) {
	reply, err := f.client.api.GetVersion(ctx, &pb.GetVersionRequest{Stream: f.branch.Stream, Branch: f.branch.Branch, Number: number})
	return reply.GetVersion(), err
}

func (f *follower) deliver(ctx context.Context, m *pb.Version, replay bool) error {
	version, err := f.client.cacheVersion(f.branch.Branch, m)
	if err != nil {
		return err
	}
	if replay || f.last == nil {
		reply, err := f.client.api.GetBranch(ctx, &pb.GetBranchRequest{Stream: f.branch.Stream, Branch: f.branch.Branch})
		if err != nil {
			return err
		}
		f.place = reply.GetBranch().GetPlace()
	}
	f.last = m
	if !f.yield(Head{Version: version, ReplayRequired: replay && f.place.GetFillingTopic() == "", Topic: f.place.GetTopic()}, nil) {
		return errStopped
	}
	return nil
}

func (f *follower) branchDeleted() error {
	return deletedError("BRANCH_DELETED", "branch "+f.branch.String())
}

func deletedError(reason, what string) error {
	message := what + " was deleted"
	return &Error{Reason: reason, message: message, status: status.New(codes.NotFound, message)}
}

// isMissingVersion reports whether a version was not found. One below the head can be missing only if a
// failover came between two reads.
func isMissingVersion(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Reason == "VERSION_NOT_FOUND"
}

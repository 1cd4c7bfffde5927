package client_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

// follow returns a function that checks what comes next: a head with "replay" if one is required, or the
// reason why it is not found.
func follow(ctx context.Context, t *testing.T, c *client.Client, branch client.Ref) func(want string) {
	t.Helper()
	next, stop := iter.Pull2(c.Follow(ctx, branch))
	t.Cleanup(stop)
	return func(want string) {
		t.Helper()
		var got string
		switch head, err, _ := next(); {
		case errors.Is(err, client.ErrNotFound):
			e, _ := errors.AsType[*client.Error](err)
			got = e.Reason
		case err != nil:
			t.Fatal(err)
		case head.ReplayRequired:
			got = fmt.Sprint(head.Ref, " replay")
		default:
			got = head.Ref.String()
		}
		if got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func registerAll(t *testing.T, c *client.Client, notations ...string) {
	t.Helper()
	for _, notation := range notations {
		must.Get(c.Register(t.Context(), orders, schematest.Of(notation), create))(t)
	}
}

func newEpoch(t *testing.T, c *client.Client, branch client.Ref) {
	t.Helper()
	head := must.Get(c.Version(t.Context(), branch))(t)
	head.Schema.KeyFieldNames = []string{"id"}
	must.Get(c.Reset(t.Context(), head.Ref, client.ResetOptions{Schema: head.Schema, Acknowledge: []string{"KEY_FIELDS_CHANGED"}, Reason: "test"}))(t)
}

func TestFollowSeesOneBranch(t *testing.T) {
	ctx, server := t.Context(), servertest.Start(t, dbtest.SQLite(t))
	c := connect(t, server.GRPCAddr)
	dev := client.Ref{Stream: "orders", Branch: "dev"}
	registerAll(t, c, "id:long")
	must.Get(c.CreateBranch(ctx, orders, "dev"))(t)
	onMaster, onDev := follow(ctx, t, c, orders), follow(ctx, t, c, dev)
	onMaster("orders@master:1")
	onDev("orders@dev:1")

	newEpoch(t, c, dev)
	registerAll(t, c, "id:long a:long?")
	onMaster("orders@master:2")
	onDev("orders@dev:2 replay")

	newEpoch(t, c, orders)
	registerAll(t, c, "id:long a:long? b:long? key(id)")
	onMaster("orders@master:3 replay")
	onMaster("orders@master:4")

	must.Get(server.DeleteBranch(ctx, &pb.DeleteBranchRequest{Stream: "orders", Branch: "dev"}))(t)
	onDev("BRANCH_DELETED")
	must.Get(server.DeleteStream(ctx, &pb.DeleteStreamRequest{Stream: "orders"}))(t)
	onMaster("STREAM_DELETED")
}

func TestFollowEndsIfAnotherBranchHasTakenTheName(t *testing.T) {
	ctx, server := t.Context(), servertest.Start(t, dbtest.SQLite(t))
	c := connect(t, server.GRPCAddr)
	registerAll(t, c, "id:long")
	must.Get(c.CreateBranch(ctx, orders, "dev"))(t)
	expect := follow(ctx, t, c, client.Ref{Stream: "orders", Branch: "dev"})
	expect("orders@dev:1")
	must.Get(server.DeleteBranch(ctx, &pb.DeleteBranchRequest{Stream: "orders", Branch: "dev"}))(t)
	must.Get(c.CreateBranch(ctx, orders, "dev"))(t)
	expect("BRANCH_DELETED")
}

func TestFollowAsksForAReplayWhenItsHeadIsUndone(t *testing.T) {
	// The second database has the same numbers and epoch as the first, and another history.
	other := filepath.Join(t.TempDir(), "other.db")
	server := servertest.Start(t, other)
	registerAll(t, connect(t, server.GRPCAddr), "id:long", "id:long other:long?", "id:long other:long? more:long?")
	server.Stop()

	server = servertest.Start(t, dbtest.SQLite(t))
	c := connect(t, server.GRPCAddr)
	registerAll(t, c, "id:long")
	expect := follow(t.Context(), t, c, orders)
	expect("orders@master:1")
	registerAll(t, c, "id:long a:long?")
	expect("orders@master:2")

	server.Stop()
	servertest.Start(t, other, func(config *daemon.Config) { config.GRPCAddr = server.GRPCAddr })
	expect("orders@master:3 replay")
}

func TestFollowPausesBrieflyAgainOnceItHasCaughtUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lostCursors, firstPause = 10, 200 * time.Millisecond
		replies := slices.Repeat([]watchReply{{[]string{started}, codes.Aborted}}, lostCursors)
		_, c := scripted(t, append(replies, watchReply{nil, codes.PermissionDenied})...)
		start := time.Now()
		var end error
		for _, err := range c.Follow(t.Context(), orders) {
			end = err
		}
		if took := time.Since(start); !errors.Is(end, client.ErrDenied) || took > lostCursors*firstPause {
			t.Errorf("it ended with %v after %v", end, took)
		}
	})
}

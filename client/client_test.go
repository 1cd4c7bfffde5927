package client_test

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/testkit/servertest"
	"github.com/streamschema/registry/schema"
)

func connect(t *testing.T, address string, options ...client.Option) *client.Client {
	t.Helper()
	c := must.Get(client.New(address, options...))(t)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func errOf[T any](_ T, err error) error { return err }

var (
	orders = client.Ref{Stream: "orders"}
	create = client.RegisterOptions{AllowMissing: true}
)

func TestParseRef(t *testing.T) {
	for s, want := range map[string]client.Ref{
		"a.b": {Stream: "a.b"}, "a@f/x": {Stream: "a", Branch: "f/x"}, "a@b:3": {Stream: "a", Branch: "b", Number: 3}, "a:3": {Stream: "a", Number: 3},
	} {
		if got, err := client.ParseRef(s); got != want || got.String() != s || err != nil {
			t.Errorf("%s: got %#v, %v", s, got, err)
		}
	}
	for _, s := range []string{"", "@b", "a@", "a:0", "a:-1", "a:x", "a:99999999999", "a@b@c"} {
		if _, err := client.ParseRef(s); err == nil {
			t.Errorf("%q was taken", s)
		}
	}
}

func TestErrors(t *testing.T) {
	c, ctx := connect(t, servertest.Start(t, dbtest.SQLite(t)).GRPCAddr), t.Context()
	if _, err := c.Version(ctx, orders); !errors.Is(err, client.ErrNotFound) || status.Code(err) != codes.NotFound {
		t.Errorf("missing: %v", err)
	}
	head := must.Get(c.Register(ctx, orders, schematest.Of("id:long key(id)"), create))(t).Version.Ref
	if _, err := c.CreateBranch(ctx, orders, "master"); !errors.Is(err, client.ErrExists) {
		t.Errorf("taken: %v", err)
	}
	rekeyed := schematest.Of("id:long")
	_, err := c.Register(ctx, head, rekeyed, client.RegisterOptions{})
	refused, ok := errors.AsType[*client.RefusedError](err)
	if !ok || refused.HeadVersion != 1 || refused.Findings[0].Rule != "KEY_FIELDS_CHANGED" {
		t.Fatalf("gated: %#v", err)
	}
	options := client.ResetOptions{Schema: rekeyed, Acknowledge: refused.Findings.Rules(schema.Gated), Reason: "x"}
	if result := must.Get(c.Reset(ctx, head, options))(t); result.Version.Epoch != 2 {
		t.Errorf("reset: %+v", result.Version)
	}
	if _, err := c.Reset(ctx, head, options); !errors.Is(err, client.ErrOutdated) {
		t.Errorf("outdated: %v", err)
	}
	if findings := must.Get(c.Check(ctx, orders, &schema.Schema{Fields: make([]schema.Field, 1)}, client.CheckOptions{}))(t); !findings.Has(schema.Invalid) {
		t.Errorf("invalid: %v", findings)
	}
}

func TestOnlyWhatIsImmutableIsCached(t *testing.T) {
	server := servertest.Start(t, dbtest.SQLite(t))
	c, ctx := connect(t, server.GRPCAddr), t.Context()
	want := schematest.Of("s:struct<d:decimal(5,2)>")
	must.Get(connect(t, server.GRPCAddr).Register(ctx, orders, want, create))(t)
	head := must.Get(c.Version(ctx, orders))(t)
	server.Stop()

	// What a caller does to its copy stays with it.
	if inner, ok := head.Schema.Fields[0].Type.(schema.Struct); ok {
		inner.Fields[0].Name = "changed"
	}
	if !must.Get(c.Schema(ctx, head.SchemaID))(t).Equal(want) || !must.Get(c.Version(ctx, client.Ref{Stream: "orders", Number: 1}))(t).Schema.Equal(want) {
		t.Error("the cache has changed")
	}
	if _, err := c.Version(ctx, orders); !errors.Is(err, client.ErrUnavailable) {
		t.Errorf("the head: %v", err)
	}
}

// serve answers every call with handle.
func serve(t *testing.T, handle func(context.Context) error) string {
	t.Helper()
	listener := must.Get(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error { return handle(stream.Context()) }))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func TestOnlySafeCallsAreRetried(t *testing.T) {
	var calls atomic.Int32
	c := connect(t, serve(t, func(context.Context) error {
		if calls.Add(1) == 1 {
			return status.Error(codes.Unavailable, "first")
		}
		return status.Error(codes.NotFound, "second")
	}))
	ctx, s, pinned := t.Context(), &schema.Schema{}, client.Ref{Stream: "orders", Branch: "dev", Number: 1}
	for name, call := range map[string]struct {
		retried bool
		do      func() error
	}{
		"get":                {true, func() error { return errOf(c.Version(ctx, orders)) }},
		"check":              {true, func() error { return errOf(c.Check(ctx, orders, s, client.CheckOptions{})) }},
		"register at a head": {true, func() error { return errOf(c.Register(ctx, pinned, s, create)) }},
		"merge a version":    {true, func() error { return errOf(c.Merge(ctx, pinned, client.MergeOptions{})) }},
		"register to reuse":  {true, func() error { return errOf(c.Register(ctx, orders, s, client.RegisterOptions{Reuse: true})) }},
		"merge":              {false, func() error { return errOf(c.Merge(ctx, orders, client.MergeOptions{})) }},
		"register":           {false, func() error { return errOf(c.Register(ctx, orders, s, create)) }},
		"reset":              {false, func() error { return errOf(c.Reset(ctx, pinned, client.ResetOptions{})) }},
		"delete":             {false, func() error { return errOf(c.API().DeleteStream(ctx, &pb.DeleteStreamRequest{})) }},
	} {
		calls.Store(0)
		if err := call.do(); errors.Is(err, client.ErrNotFound) != call.retried || errors.Is(err, client.ErrUnavailable) == call.retried {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestACallHasADeadline(t *testing.T) {
	c := connect(t, serve(t, func(ctx context.Context) error {
		<-ctx.Done()
		return status.FromContextError(context.DeadlineExceeded).Err()
	}), client.WithTimeout(50*time.Millisecond))
	if _, err := c.Version(t.Context(), orders); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("err = %v", err)
	}
}

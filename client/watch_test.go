package client_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

// A watchReply answers one call of Watch: with an event for each cursor, and then with a status.
type watchReply struct {
	cursors []string
	end     codes.Code
}

// started is the cursor of an event of the kind WATCH_STARTED.
const started = "started"

// A scriptedServer gives its replies in turn, and records what it is asked.
type scriptedServer struct {
	pb.UnimplementedRegistryServiceServer

	mu           sync.Mutex
	replies      []watchReply
	askedCursors []string
	schemaReads  int
}

func (s *scriptedServer) Watch(req *pb.WatchRequest, stream grpc.ServerStreamingServer[pb.WatchResponse]) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.askedCursors = append(s.askedCursors, req.GetCursor())
	if len(s.replies) == 0 {
		return status.Error(codes.Unimplemented, "one call too many")
	}
	reply := s.replies[0]
	s.replies = s.replies[1:]
	for _, cursor := range reply.cursors {
		event := &pb.Event{Cursor: cursor}
		if cursor == started {
			event.Kind = pb.EventKind_EVENT_KIND_WATCH_STARTED
		}
		if err := stream.Send(&pb.WatchResponse{Event: event}); err != nil {
			return err
		}
	}
	return status.Error(reply.end, "as scripted")
}

func (s *scriptedServer) GetSchema(context.Context, *pb.GetSchemaRequest) (*pb.GetSchemaResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.schemaReads++
	return &pb.GetSchemaResponse{Body: &pb.GetSchemaResponse_Schema{Schema: schematest.Of("id:long").Proto()}}, nil
}

func (s *scriptedServer) GetVersion(context.Context, *pb.GetVersionRequest) (*pb.GetVersionResponse, error) {
	body := &pb.Version_Schema{Schema: schematest.Of("id:long").Proto()}
	return &pb.GetVersionResponse{Version: &pb.Version{Stream: "orders", Branch: "master", Number: 1, Body: body}}, nil
}

func (s *scriptedServer) GetBranch(context.Context, *pb.GetBranchRequest) (*pb.GetBranchResponse, error) {
	return &pb.GetBranchResponse{}, nil
}

func (s *scriptedServer) expect(t *testing.T, askedCursors []string, schemaReads int) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.askedCursors, askedCursors) {
		t.Errorf("the client asked for the cursors %q, want %q", s.askedCursors, askedCursors)
	}
	if s.schemaReads != schemaReads {
		t.Errorf("the client read the schema %d times, want %d", s.schemaReads, schemaReads)
	}
}

// scripted returns a server and its client. They talk in memory, so that a fake clock can skip the
// client's pauses.
func scripted(t *testing.T, replies ...watchReply) (*scriptedServer, *client.Client) {
	t.Helper()
	script := &scriptedServer{replies: replies}
	listener := bufconn.Listen(1 << 16)
	server := grpc.NewServer()
	pb.RegisterRegistryServiceServer(server, script)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	dial := func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }
	return script, connect(t, "passthrough:///memory", client.WithDialOptions(grpc.WithContextDialer(dial)))
}

// watchToTheEnd returns the cursors of a watch's events, and the error that ends it.
func watchToTheEnd(t *testing.T, c *client.Client, cursor string) (cursors []string, end error) {
	t.Helper()
	for event, err := range c.Watch(t.Context(), orders, cursor) {
		switch {
		case end != nil:
			t.Fatalf("after %v came %v, %v", end, event, err)
		case err != nil:
			end = err
		default:
			cursors = append(cursors, event.GetCursor())
		}
	}
	return cursors, end
}

func TestAWatchResumesFromItsLastCursor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The outage lasts for more attempts than a watch would make to reach a server at first.
		outage := slices.Repeat([]watchReply{{nil, codes.Unavailable}}, 5)
		server, c := scripted(t, slices.Concat(
			[]watchReply{{[]string{"b", "c"}, codes.Unavailable}},
			outage,
			[]watchReply{{[]string{"d"}, codes.OK}, {[]string{"e"}, codes.PermissionDenied}},
		)...)
		must.Get(c.Schema(t.Context(), 1))(t)

		cursors, err := watchToTheEnd(t, c, "a")
		if !slices.Equal(cursors, []string{"b", "c", "d", "e"}) || !errors.Is(err, client.ErrDenied) {
			t.Errorf("got %q, and then %v", cursors, err)
		}

		must.Get(c.Schema(t.Context(), 1))(t) // from the cache
		server.expect(t, []string{"a", "c", "c", "c", "c", "c", "c", "d"}, 1)
	})
}

func TestALostCursorEndsAWatchAndEmptiesTheCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, c := scripted(t, watchReply{[]string{"b"}, codes.Unavailable}, watchReply{nil, codes.Aborted})
		must.Get(c.Schema(t.Context(), 1))(t)

		cursors, err := watchToTheEnd(t, c, "a")
		if !slices.Equal(cursors, []string{"b"}) || !errors.Is(err, client.ErrOutdated) {
			t.Errorf("got %q, and then %v", cursors, err)
		}

		must.Get(c.Schema(t.Context(), 1))(t) // from the server again
		server.expect(t, []string{"a", "b"}, 2)
	})
}

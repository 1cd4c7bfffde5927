package grpcapi_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

type watch = grpc.ServerStreamingClient[pb.WatchResponse]

// watchNow returns a live watch, and the cursor that it starts from.
func watchNow(ctx context.Context, t must.T, server pb.RegistryServiceClient, ref string) (watch, string) {
	stream, branch := split(ref)
	w := must.Get(server.Watch(ctx, &pb.WatchRequest{Stream: stream, Branch: branch}))(t)
	first := must.Get(w.Recv())(t).GetEvent()
	if first.GetKind() != pb.EventKind_EVENT_KIND_WATCH_STARTED {
		panic(first)
	}
	return w, first.GetCursor()
}

func receive(t must.T, w watch, n int) (events []*pb.Event) {
	for range n {
		events = append(events, must.Get(w.Recv())(t).GetEvent())
	}
	return events
}

func TestWatchByPattern(t *testing.T) {
	onPair(t, func(t *testing.T, servers [2]*fixture) {
		live, start := watchNow(t.Context(), t, servers[1], "sales.*")
		for _, stream := range []string{"sales.a", "stock", "sales.b"} {
			servers[0].create(stream, "")
		}
		replay := must.Get(servers[1].Watch(t.Context(), &pb.WatchRequest{Stream: "sales.*", Branch: "ma*", Cursor: start}))(t)
		for _, w := range []watch{live, replay} {
			events := receive(t, w, 2)
			equal(t, []string{events[0].GetStream(), events[1].GetStream()}, []string{"sales.a", "sales.b"})
		}
	})
}

func TestWatch(t *testing.T) {
	onPair(t, func(t *testing.T, servers [2]*fixture) {
		f := servers[0]
		all, start := watchNow(t.Context(), t, servers[1], "")
		dev, _ := watchNow(t.Context(), t, servers[1], "s@dev")
		f.create("s", "")
		f.create("other", "")
		must.Get(f.branch("s@dev"))(t)
		must.Get(f.register("s", "a:long?"))(t)
		must.Get(f.reset("s@dev", "b:long"))(t)
		must.Get(f.DeleteStream(t.Context(), &pb.DeleteStreamRequest{Stream: "s"}))(t)
		log := f.events()
		equal(t, receive(t, all, 6), log)
		equal(t, receive(t, dev, 3), []*pb.Event{log[2], log[4], log[5]})

		f = servers[1].restart()
		fails(t, errOf(all.Recv()), codes.Unavailable, "shutting down")
		equal(t, receive(t, must.Get(f.Watch(t.Context(), &pb.WatchRequest{Cursor: start}))(t), 6), log)
		equal(t, receive(t, must.Get(f.Watch(t.Context(), &pb.WatchRequest{Cursor: log[3].GetCursor()}))(t), 2), log[4:])
		fails(t, errOf(must.Get(f.Watch(t.Context(), &pb.WatchRequest{Cursor: "nonsense"}))(t).Recv()), codes.InvalidArgument, "cursor")
	})
}

// The watcher reads nothing until it is further behind than its connection and the server's memory hold.
func TestAStalledWatcherDelaysNobodyAndMissesNothing(t *testing.T) {
	onEach(t, func(t *testing.T, f *fixture) {
		const writers, writes = 20, 120
		stalled, _ := watchNow(t.Context(), t, pb.NewRegistryServiceClient(servertest.Dial(t, f.GRPCAddr, grpc.WithStaticStreamWindowSize(1<<16))), "")
		lively, _ := watchNow(t.Context(), t, f, "")
		var group sync.WaitGroup
		for writer := range writers {
			group.Go(func() {
				for i := range writes {
					must.Get(f.RegisterSchema(t.Context(), with(registration(fmt.Sprint("s", writer), fmt.Sprintf(`a:long'{"n":%d}'`, i%2)),
						&pb.RegisterSchemaRequest{AllowMissing: true, Message: strings.Repeat("m", 4000)})))(t)
				}
			})
		}
		for _, w := range []watch{lively, stalled} {
			for i, e := range receive(t, w, writers*writes) {
				if e.GetRevision() != int64(i+1) {
					t.Fatalf("event %d has revision %d", i+1, e.GetRevision())
				}
			}
		}
		group.Wait()
	})
}

// BenchmarkWatchFanOut times a change on one replica to its arrival at 1,000 watchers of another.
func BenchmarkWatchFanOut(b *testing.B) {
	const watchers, connections = 1000, 50
	database := dbtest.Postgres(b)
	proxy := dbtest.NewProxy(b, database)
	writer, watched := servertest.Start(b, database), servertest.Start(b, proxy.URL)
	arrivals := make(chan time.Time, watchers)
	for range connections {
		server := pb.NewRegistryServiceClient(servertest.Dial(b, watched.GRPCAddr))
		for range watchers / connections {
			w, _ := watchNow(b.Context(), b, server, "s")
			go func() {
				for _, err := w.Recv(); err == nil; _, err = w.Recv() {
					arrivals <- time.Now()
				}
			}()
		}
	}
	var delays []time.Duration
	proxy.Requests.Store(0)
	for i := 0; b.Loop(); i++ {
		sent := time.Now()
		must.Get(writer.RegisterSchema(b.Context(), with(registration("s", fmt.Sprintf(`a:long'{"n":%d}'`, i)), &pb.RegisterSchemaRequest{AllowMissing: true})))(b)
		for range watchers {
			delays = append(delays, (<-arrivals).Sub(sent))
		}
	}
	slices.Sort(delays)
	b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(delays[len(delays)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(float64(proxy.Requests.Load())/float64(b.N), "db-requests/change")
}

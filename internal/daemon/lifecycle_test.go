package daemon_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/grpc"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/logtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

// patience is how long something that must happen may take.
const patience = time.Minute

// gRPC's shutdown waits for every handshake, and by itself would give each two minutes.
func TestASilentConnectionDoesNotHoldUpShutdown(t *testing.T) {
	server := servertest.Start(t, dbtest.SQLite(t))
	silent := must.Get(new(net.Dialer).DialContext(t.Context(), "tcp", server.GRPCAddr))(t)
	defer silent.Close()
	must.Get(silent.Read(make([]byte, 1)))(t) // the server's settings, so its handshake has begun
	go server.Stop()
	must.Do(t, silent.SetReadDeadline(time.Now().Add(patience)))
	must.Get(io.Copy(io.Discard, silent))(t)
}

func TestConnectionsAgeAndAWatchOutlastsThem(t *testing.T) {
	server := servertest.Start(t, dbtest.SQLite(t), func(c *daemon.Config) { c.MaxConnectionAge = 300 * time.Millisecond })
	var dials atomic.Int32
	client := pb.NewRegistryServiceClient(servertest.Dial(t, server.GRPCAddr, grpc.WithContextDialer(func(ctx context.Context, addr string) (net.Conn, error) {
		dials.Add(1)
		return new(net.Dialer).DialContext(ctx, "tcp", addr)
	})))
	watch := must.Get(client.Watch(t.Context(), &pb.WatchRequest{}))(t)
	must.Get(watch.Recv())(t)

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for dials.Load() < 3 {
		must.Get(client.ListStreams(ctx, &pb.ListStreamsRequest{}))(t)
	}
	for closed := false; !closed; {
		response, err := http.DefaultClient.Do(must.Get(http.NewRequestWithContext(ctx, http.MethodHead, "http://"+server.HTTPAddr+"/healthz", nil))(t))
		must.Do(t, err)
		must.Do(t, response.Body.Close())
		closed = response.Close
	}
	must.Get(client.CreateStream(ctx, &pb.CreateStreamRequest{Stream: "s", Body: &pb.CreateStreamRequest_SchemaJson{SchemaJson: "{}"}}))(t)
	if event := must.Get(watch.Recv())(t).GetEvent(); event.GetStream() != "s" {
		t.Errorf("the watch got %v", event)
	}
}

func TestAServerThatWaitsToMigrateSaysSoAndIsAlive(t *testing.T) {
	database, addr := dbtest.Postgres(t), fmt.Sprint("127.0.0.1:", must.Get(dbtest.FreePort())(t))
	other := must.Get(pgx.Connect(t.Context(), database))(t)
	defer other.Close(t.Context())
	const migrationLock = 0x7373725F6D696772
	must.Get(other.Exec(t.Context(), fmt.Sprintf("BEGIN; SELECT pg_advisory_xact_lock(%d)", migrationLock)))(t)

	var alive, ready int
	servertest.Start(t, database, func(c *daemon.Config) {
		c.HTTPAddr = addr
		c.Log = logtest.On("waiting for another process", func() {
			alive, _ = get(t, addr, "/healthz")
			ready, _ = get(t, addr, "/readyz")
			must.Do(t, other.PgConn().Conn().Close()) // as a kill does
		})
	})
	if alive != http.StatusOK || ready != http.StatusServiceUnavailable {
		t.Errorf("while it waited, /healthz gave %d and /readyz %d", alive, ready)
	}
}

// Package servertest runs a real server inside a test.
package servertest

import (
	"context"
	"log/slog"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/daemon"
)

// Server is a running server, with a client that has gRPC's stock limits.
type Server struct {
	pb.RegistryServiceClient
	Conn               *grpc.ClientConn
	GRPCAddr, HTTPAddr string
	// Stop shuts the server down, which otherwise happens when the test ends.
	Stop func()
}

// Start serves a database on loopback. Each option may change the configuration.
func Start(tb testing.TB, database string, options ...func(*daemon.Config)) *Server {
	tb.Helper()
	config := daemon.Config{
		Database: database, GRPCAddr: "127.0.0.1:0", HTTPAddr: "127.0.0.1:0",
		Serving: daemon.Serving{Log: slog.New(slog.NewTextHandler(tb.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))},
	}
	for _, option := range options {
		option(&config)
	}
	d, err := daemon.Open(tb.Context(), config)
	if err != nil {
		tb.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- d.Run(ctx) }()

	s := &Server{GRPCAddr: d.GRPCAddr(), HTTPAddr: d.HTTPAddr(), Stop: sync.OnceFunc(func() {
		cancel()
		if err := <-stopped; err != nil {
			tb.Errorf("the server failed: %v", err)
		}
	})}
	tb.Cleanup(s.Stop)
	s.Conn = Dial(tb, s.GRPCAddr)
	s.RegistryServiceClient = pb.NewRegistryServiceClient(s.Conn)
	return s
}

// Dial returns a connection that takes only as much as stock clients do, until the test ends.
func Dial(tb testing.TB, addr string, options ...grpc.DialOption) *grpc.ClientConn {
	tb.Helper()
	conn, err := grpc.NewClient(addr, append([]grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithMaxHeaderListSize(8 << 10),
	}, options...)...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = conn.Close() })
	return conn
}

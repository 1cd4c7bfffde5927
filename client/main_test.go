package client_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/streamschema/registry/internal/daemon"
)

// address is that of the server that the examples use.
var address string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "registry-examples-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	ctx, stop := context.WithCancel(context.Background())
	server, err := daemon.Open(ctx, daemon.Config{
		Database: filepath.Join(dir, "registry.db"), GRPCAddr: "127.0.0.1:0", HTTPAddr: "127.0.0.1:0",
		Serving: daemon.Serving{Log: slog.New(slog.DiscardHandler)},
	})
	if err != nil {
		panic(err)
	}
	address = server.GRPCAddr()
	stopped := make(chan error)
	go func() { stopped <- server.Run(ctx) }()
	m.Run()
	stop()
	if err := <-stopped; err != nil {
		panic(err)
	}
}

package approvaltest

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"

	"google.golang.org/grpc/metadata"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

// A person holds one token.
type person struct {
	name string
	role auth.Role
}

// Ann has two tokens, and is one admin all the same.
var people = []*person{
	{"ann", auth.Admin},
	{"ann", auth.Admin},
	{"bob", auth.Admin},
	{"cyd", auth.Admin},
	{"ci", auth.Writer},
	{"dev", auth.Writer},
	{"pull-request", auth.Proposer},
	{"billing", auth.Consumer},
	{"search", auth.Consumer},
}

// A server knows the people, and protects the default branch of each new stream.
type server struct {
	*servertest.Server
	tokens map[*person]string
}

func startServer(t *testing.T, database string) *server {
	t.Helper()
	s := &server{tokens: map[*person]string{}}
	file := filepath.Join(t.TempDir(), "tokens")
	for _, p := range people {
		s.tokens[p] = must.Get(auth.CreateToken(file, p.name, []string{p.role.String() + ":*"}))(t)
	}
	s.Server = servertest.Start(t, database, func(config *daemon.Config) {
		config.Tokens = must.Get(auth.OpenTokens(file))(t)
		config.DefaultApprovals = 2
		// Thousands of refused writes would bury a failure.
		config.Log = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	})
	return s
}

// as returns the context for a person's calls.
func (m *machine) as(p *person) context.Context {
	return metadata.AppendToOutgoingContext(m.t.Context(), "authorization", "Bearer "+m.server.tokens[p])
}

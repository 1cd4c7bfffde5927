package faulttest

import (
	"errors"
	"testing"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

// Postgres reports success, with only a warning, for a COMMIT whose wait an operator cancels.
func TestCancelledCommitIsNotAcknowledged(t *testing.T) {
	primary, standby := startPair(t)
	server := newProcess(t, primary.URL())
	c := must.Get(client.New(server.addr, client.WithToken(admin)))(t)
	defer c.Close()
	standby.Replication.Cut()

	outcome := make(chan error, 1)
	go func() {
		_, err := c.Register(t.Context(), client.Ref{Stream: "a"}, schematest.Of("id:long"), client.RegisterOptions{AllowMissing: true})
		outcome <- err
	}()
	must.Do(t, primary.Await(t.Context(), "SELECT pg_cancel_backend(pid) "+waitingCommits))

	if err := <-outcome; !errors.Is(err, client.ErrUnavailable) {
		t.Errorf("the write returned %v, want UNAVAILABLE", err)
	}
}

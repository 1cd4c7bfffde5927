package faulttest

import (
	"crypto/rand"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

// readOnlySpell turns the primary read-only for a while, as a managed service does on a full disk.
func readOnlySpell(t *testing.T, w *workload, cluster *dbtest.Cluster, proxies []*dbtest.Proxy) fault {
	t.Helper()
	return func(i int, meanwhile func()) {
		must.Do(t, cluster.Set(t.Context(), "default_transaction_read_only", "on"))
		breakAll(proxies)
		w.servers[i].crash(meanwhile)
		for _, server := range w.servers {
			awaitReadOnlyRefusal(t, w.connect(server.addr))
		}
		w.readEveryHead(t)

		// With the callers held back, the writes below are each server's first after the spell.
		w.calling.Lock()
		defer w.calling.Unlock()
		must.Do(t, cluster.Set(t.Context(), "default_transaction_read_only", "off"))
		for _, server := range w.servers {
			must.Do(t, writeOnce(t, w.connect(server.addr)))
		}
	}
}

// awaitReadOnlyRefusal allows for writes that meet a broken connection first.
func awaitReadOnlyRefusal(t *testing.T, c *client.Client) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for {
		err := writeOnce(t, c)
		if failure, ok := errors.AsType[*client.Error](err); ok && failure.Reason == "DATABASE_READ_ONLY" {
			return
		}
		if !errors.Is(err, client.ErrUnavailable) || time.Now().After(deadline) {
			t.Fatalf("a write to a read-only database returned %v, want the reason DATABASE_READ_ONLY", err)
		}
	}
}

// writeOnce creates a stream, with a call that the client does not retry.
func writeOnce(t *testing.T, c *client.Client) error {
	t.Helper()
	ref := client.Ref{Stream: "probe_" + strings.ToLower(rand.Text())}
	_, err := c.Register(t.Context(), ref, schematest.Of("id:long"), client.RegisterOptions{AllowMissing: true})
	return err
}

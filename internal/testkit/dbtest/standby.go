package dbtest

import (
	"context"
	"testing"

	"github.com/streamschema/registry/internal/testkit/must"
)

// Standby is a cluster that streams another's changes.
type Standby struct {
	*Cluster
	// Replication carries the changes. While it is cut, the primary's commits wait.
	Replication *Proxy
}

// StartStandby gives a cluster a synchronous standby, for as long as the test runs.
func (c *Cluster) StartStandby(tb testing.TB) *Standby {
	tb.Helper()
	replication := NewProxy(tb, c.URL())
	// The copy goes on to stream from the address that it was made from.
	standby, err := startCluster(c.settings, "pg_basebackup", "-D", "data", "-d", replication.URL, "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	must.Do(tb, err)
	tb.Cleanup(standby.Close)
	must.Do(tb, c.Set(tb.Context(), "synchronous_standby_names", "*"))
	must.Do(tb, c.Await(tb.Context(), "SELECT FROM pg_stat_replication WHERE sync_state = 'sync'"))
	return &Standby{Cluster: standby, Replication: replication}
}

// Promote makes the standby a primary, with no standby of its own, and waits until it takes writes.
func (s *Standby) Promote(ctx context.Context) error {
	if err := Exec(ctx, s.URL(), "SELECT pg_promote(wait => false)"); err != nil {
		return err
	}
	return s.Await(ctx, "SELECT WHERE NOT pg_is_in_recovery()")
}

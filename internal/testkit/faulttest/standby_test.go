package faulttest

import (
	"testing"
	"time"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

// waitingCommits finds the sessions whose COMMIT waits for the standby.
const waitingCommits = `FROM pg_stat_activity WHERE wait_event = 'SyncRep'`

// If a driver cancels a COMMIT that waits for the standby, Postgres shows it to all, and a failover
// then loses it. A driver is apt to do so when its connection breaks, and when it times out.

func TestFailoverAfterBrokenCommits(t *testing.T) {
	failOver(t, func(proxies []*dbtest.Proxy) {
		breakAll(proxies)
		time.Sleep(500 * time.Millisecond) // lets a cancel request arrive
	})
}

func TestFailoverAfterTimedOutCommits(t *testing.T) {
	if *faults < longFaultEvery {
		t.Skip("only the long run, make faults, outlasts the timeout")
	}
	failOver(t, func([]*dbtest.Proxy) { time.Sleep(pastEveryTimeout) })
}

// failOver cuts the standby off under load, and calls provoke while a COMMIT waits. It then crashes
// the primary, promotes the standby, and checks all that the callers saw.
func failOver(t *testing.T, provoke func([]*dbtest.Proxy)) {
	t.Helper()
	primary, standby := startPair(t)
	servers, proxies := startServers(t, primary)
	w := newWorkload(t, servers)
	stop := w.start()
	defer stop()
	w.awaitWrites(t, 15)

	standby.Replication.Cut()
	// The first COMMIT to wait may have reached the standby just before the cut. A later one has not.
	for range 3 {
		must.Do(t, primary.Await(t.Context(), "SELECT "+waitingCommits))
		provoke(proxies)
		w.readEveryHead(t)
	}

	primary.Crash()
	must.Do(t, standby.Promote(t.Context()))
	for _, proxy := range proxies {
		proxy.Redirect(standby.Addr())
	}
	w.awaitWrites(t, 50) // enough to use any lost number or id again
	stop()
	w.verify(t)
}

func startPair(t *testing.T) (*dbtest.Cluster, *dbtest.Standby) {
	t.Helper()
	primary, err := dbtest.StartCluster("fsync=off")
	dbtest.Need(t, err)
	t.Cleanup(primary.Close)
	return primary, primary.StartStandby(t)
}

func breakAll(proxies []*dbtest.Proxy) {
	for _, proxy := range proxies {
		proxy.Break()
	}
}

// Package faulttest runs real server processes under load while things break, and then checks all
// that every caller saw. The seed fixes the faults and each caller's choices, but not their timing.
//
// It runs three server processes on one Postgres under concurrent registers, resets, merges, reads and watches, while
// servers get SIGKILL and Postgres is crashed, cut off, stalled and made read-only. It then checks that each branch's
// history is linearizable (with Porcupine), that no version or schema id that a caller was told is lost or changed,
// that every version passes the gate against its true predecessors, and that each watcher saw each event once, in
// order.
//
// The same must hold after a failover: a synchronous standby is cut off, the connections of waiting commits are broken,
// the primary is crashed and the standby promoted. make faults also lets those commits time out. Under the same faults
// it races conflicting writes on two servers: declaring a consumer against dropping its field, approving and landing a
// proposal against a register, and two landings of one proposal. Exactly one may win, unless a fault hits both.
//
// It also sends batches that each add a version to four streams. Each batch must be wholly in the log or wholly absent,
// and no read may see a part of one, whether it lists all the heads at once or reads one stream after another on any
// servers. With no faults, each batch must land at its first try while the other servers keep writing to one of its
// streams.
package faulttest

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/streamschema/registry/internal/cli"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the faults and the load")
	faults = flag.Int("faults", 8, "how many faults to cause")
)

// asServer is the variable that makes the test binary the registry command.
const asServer = "REGISTRY_TEST_AS_SERVER"

// The callers in testdata/tokens. Only the two sides of a race call as the writers, so an event's author
// tells which side has won.
const admin, secondAdmin = "ann", "bob"

var writers = [2]string{"ci", "dev"}

func TestMain(m *testing.M) {
	if os.Getenv(asServer) != "" {
		os.Exit(cli.Main())
	}
	m.Run()
}

func TestPostgres(t *testing.T) {
	cluster, err := dbtest.StartCluster()
	dbtest.Need(t, err)
	t.Cleanup(cluster.Close)
	servers, proxies := startServers(t, cluster)
	w := newWorkload(t, servers)
	run(t, w,
		func(i int, meanwhile func()) { servers[i].crash(meanwhile) },
		func(i int, meanwhile func()) {
			proxies[i].Cut()
			meanwhile()
			proxies[i].Mend()
		},
		func(i int, meanwhile func()) {
			defer proxies[i].Stall()()
			meanwhile()
		},
		func(_ int, meanwhile func()) {
			cluster.Crash()
			meanwhile()
			if err := cluster.Start(); err != nil {
				t.Fatal(err)
			}
		},
		readOnlySpell(t, w, cluster, proxies))
}

func TestSQLite(t *testing.T) {
	server := newProcess(t, dbtest.SQLite(t))
	w := newWorkload(t, []*process{server})
	run(t, w, func(_ int, meanwhile func()) { server.crash(meanwhile) })
}

// A fault breaks something near one server, calls meanwhile, and mends it.
type fault func(server int, meanwhile func())

// Every so many faults, one lasts past every timeout. Only a long run gets that far.
const (
	longFaultEvery   = 49
	pastEveryTimeout = 16 * time.Second
)

func run(t *testing.T, w *workload, kinds ...fault) {
	t.Helper()
	stop := w.start()
	defer stop()
	random := rand.New(rand.NewPCG(*seed, 0))
	for i := range *faults {
		w.awaitWrites(t, 15)
		length := time.Duration(50+random.IntN(300)) * time.Millisecond
		if len(w.servers) > 1 && (i+1)%longFaultEvery == 0 {
			length = pastEveryTimeout
		}
		kinds[i%len(kinds)](random.IntN(len(w.servers)), func() { time.Sleep(length) })
	}
	w.awaitWrites(t, 15)
	stop()
	w.verify(t)
}

// startServers starts three servers, each with a proxy of its own to the cluster.
func startServers(t *testing.T, cluster *dbtest.Cluster) (servers []*process, proxies []*dbtest.Proxy) {
	t.Helper()
	for range 3 {
		proxy := dbtest.NewProxy(t, cluster.URL())
		proxies = append(proxies, proxy)
		servers = append(servers, newProcess(t, proxy.URL))
	}
	return servers, proxies
}

// A process is a server that keeps its address across crashes.
type process struct {
	t              *testing.T
	database, addr string
	cmd            *exec.Cmd
}

func newProcess(t *testing.T, database string) *process {
	t.Helper()
	p := &process{t: t, database: database, addr: fmt.Sprint("127.0.0.1:", must.Get(dbtest.FreePort())(t))}
	t.Cleanup(p.kill)
	p.start()
	return p
}

// start returns once the server says that it is serving.
func (p *process) start() {
	serving := make(chan struct{})
	p.cmd = exec.CommandContext(context.Background(), must.Get(os.Executable())(p.t), "serve",
		"--database", p.database, "--grpc", p.addr, "--http", "127.0.0.1:0", "--auth", "testdata/tokens")
	p.cmd.Env = append(os.Environ(), asServer+"=1")
	announce := sync.OnceFunc(func() { close(serving) })
	p.cmd.Stderr = writerFunc(func(log string) {
		switch {
		case strings.Contains(log, "msg=serving"):
			announce()
		case strings.Contains(log, "DATA RACE"), strings.Contains(log, "code=Internal"), strings.Contains(log, "registry: "), strings.Contains(log, "diverged"):
			p.t.Errorf("%s: %s", p.addr, log)
		}
	})
	dbtest.Tether(p.cmd)
	if err := p.cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	select {
	case <-serving:
	case <-time.After(patience):
		p.t.Fatal("the server did not start")
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

func (p *process) crash(meanwhile func()) {
	p.kill()
	meanwhile()
	p.start()
}

type writerFunc func(string)

func (w writerFunc) Write(p []byte) (int, error) {
	w(string(p))
	return len(p), nil
}

// patience is how long something that must happen may take.
const patience = time.Minute

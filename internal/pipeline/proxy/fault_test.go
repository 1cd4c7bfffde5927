package proxy_test

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamschema/registry/internal/cli"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

// asCommand makes the test binary run as the registry command.
const asCommand = "PROXY_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Main())
	}
	m.Run()
}

// startProcess runs a proxy in a process of its own. It returns its address, and a function that kills it.
func (f *fixture) startProcess(upstreamURL string, flags ...string) (addr string, kill func()) {
	f.t.Helper()
	addr, cmd := f.startCommand(upstreamURL, flags...)
	return addr, func() {
		_ = cmd.Process.Kill()
		_, _ = cmd.Process.Wait()
	}
}

func (f *fixture) startCommand(upstreamURL string, flags ...string) (string, *exec.Cmd) {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), os.Args[0], "proxy", "--upstream", upstreamURL, "--listen", "127.0.0.1:0", "--server", f.server.GRPCAddr)
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = append(os.Environ(), asCommand+"=1")
	dbtest.Tether(cmd)
	log := must.Get(cmd.StderrPipe())(f.t)
	must.Do(f.t, cmd.Start())
	f.t.Cleanup(func() { _ = cmd.Wait() }) // which reports that the test's end has killed it
	line := must.Get(bufio.NewReader(log).ReadString('\n'))(f.t)
	addr := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(line)
	if addr == "" {
		f.t.Fatal(line)
	}
	return addr, cmd
}

// killBetweenWrites registers a schema through a proxy that is killed at a registration upstream for which
// isTime holds. If stored is set, the upstream has stored that by then.
func (f *fixture) killBetweenWrites(subject, avro string, stored bool, isTime func() bool) {
	f.t.Helper()
	addr, kill := f.startProcess(f.other.URL())
	var killed atomic.Bool
	f.other.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if !isWrite(r) || !isTime() {
			return false
		}
		if stored {
			f.seed(subject, avro)
		}
		killed.Store(true)
		kill()
		return true
	})
	defer f.other.ClearInterceptors()
	if id, err := registerAt(f.t.Context(), "http://"+addr, subject, sr.Schema{Schema: avro}); err == nil || !killed.Load() {
		f.t.Fatalf("got id %d and error %v from a proxy that was to be killed", id, err)
	}
}

func TestARetryConvergesAfterAKillBetweenTheTwoWrites(t *testing.T) {
	t.Run("a first value", func(t *testing.T) {
		f := start(t)
		f.accepts("orders-key", key(intID))
		f.killBetweenWrites("orders-value", value(intID, item), true, func() bool { return true })
		equal(t, f.accepts("orders-value", value(intID, item)), 2)
		f.headIs("id:integer item:string key(id)")
	})
	t.Run("a later value", func(t *testing.T) {
		f := start(t)
		f.startOrders()
		next := value(intID, item, nullNote)
		f.killBetweenWrites("orders-value", next, false, func() bool { return f.head().Ref.Number == 2 })
		equal(t, f.latest("orders-value"), value(intID, item))
		f.refuses("orders-value", value(intID, item, `{"name":"note","type":["null","long"],"default":null}`), "TYPE_CHANGED")
		f.accepts("orders-value", next)
		equal(t, f.latest("orders-value"), next)
		equal(t, f.head().Ref.Number, 2)
	})
	t.Run("an approved key", func(t *testing.T) {
		f := start(t)
		f.startOrders()
		f.approveInPlace(f.refuses("orders-key", key(longID)))
		f.killBetweenWrites("orders-key", key(longID), true, func() bool { return true })
		f.refuses("orders-key", key(intID), "epoch 1")
		f.accepts("orders-key", key(longID))
		equal(t, f.latest("orders-key"), key(longID))
		equal(t, f.head().Epoch, 2)
	})
}

// Each proxy adds the same column with another type, so the gate can take only one.
func TestOfTwoProxiesThatRaceOnlyTheGatesWinnerGivesAnID(t *testing.T) {
	f := start(t)
	f.startOrders()
	urls := []string{f.url, f.startProxy()}

	// Both have read the same head by the time that they ask the upstream, and neither goes on before the other.
	var asked atomic.Int32
	meet := make(chan struct{})
	f.other.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/compatibility/subjects/orders-value/versions/latest" && asked.Add(1) <= 2 {
			select {
			case meet <- struct{}{}:
			case <-meet:
			case <-r.Context().Done():
			}
		}
		return false
	})
	fields := []string{intID, item}
	for round := range 10 {
		asked.Store(0)
		column := func(i int) string {
			return fmt.Sprintf(`{"name":"c%d","type":["null",%q],"default":null}`, round, []string{"string", "boolean"}[i])
		}
		var failures [2]error
		var racers sync.WaitGroup
		for i, url := range urls {
			avro := value(append(fields, column(i))...)
			racers.Go(func() { _, failures[i] = registerAt(t.Context(), url, "orders-value", sr.Schema{Schema: avro}) })
		}
		racers.Wait()

		winner := 0
		if failures[0] != nil {
			winner = 1
		}
		must.Do(t, failures[winner])
		fails(t, failures[1-winner], http.StatusConflict, "TYPE_CHANGED")
		fields = append(fields, column(winner))
		equal(t, f.latest("orders-value"), value(fields...))
		equal(t, f.head().Ref.Number, int32(round+2))
	}
}

func TestProxiesThatRaceWithOneSchemaAgree(t *testing.T) {
	f := start(t)
	urls := []string{f.url, f.startProxy(), f.url, f.startProxy()}
	race := func(subject, avro string) {
		t.Helper()
		ids, failures := make([]int, len(urls)), make([]error, len(urls))
		var racers sync.WaitGroup
		for i, url := range urls {
			racers.Go(func() { ids[i], failures[i] = registerAt(t.Context(), url, subject, sr.Schema{Schema: avro}) })
		}
		racers.Wait()
		for i := range urls {
			equal(t, must.Get(ids[i], failures[i])(t), ids[0])
		}
	}
	race("orders-key", key(intID))
	race("orders-value", value(intID, item))
	f.approveInPlace(f.refuses("orders-key", key(longID)))
	race("orders-key", key(longID))
	race("orders-value", value(longID, item))
	equal(t, f.head().Ref.Number, 2)
}

func TestManySpellingsAtOnceGetOneKeyAndNoFailure(t *testing.T) {
	f := start(t)
	const producers = 200
	var ids [producers]int
	var failures [producers]error
	var racers sync.WaitGroup
	for i := range producers {
		racers.Go(func() {
			spelled := fmt.Sprintf(`{"name":"id","type":"int","doc":"spelling %d"}`, i%20)
			if ids[i], failures[i] = f.register("orders-key", key(spelled)); failures[i] == nil {
				_, failures[i] = f.register("orders-value", value(spelled, item))
			}
		})
	}
	racers.Wait()
	for i := range producers {
		equal(t, must.Get(ids[i], failures[i])(t), ids[0])
	}
}

func TestACallInFlightOutlastsASignal(t *testing.T) {
	f := start(t)
	addr, process := f.startCommand(f.other.URL())
	f.other.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if isWrite(r) {
			must.Do(t, process.Process.Signal(os.Interrupt))
			time.Sleep(1500 * time.Millisecond) // which is longer than other commands get
		}
		return false
	})
	must.Get(registerAt(t.Context(), "http://"+addr, "orders-value", sr.Schema{Schema: value(intID)}))(t)
}

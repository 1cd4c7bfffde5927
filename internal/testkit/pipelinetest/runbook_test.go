package pipelinetest

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

const thousandOrders = `INSERT INTO orders SELECT n, 'item ' || n FROM generate_series(1, 1000) n`

// A reader types a page's commands beside a pipeline, whose name stands in for the page's "shop".
type reader struct {
	*pipeline
	dir string
	env []string
	// blocks are the page's that are yet to be typed.
	blocks    []string
	proxyAddr string
}

func newReader(p *pipeline, page, language string) *reader {
	p.t.Helper()
	r := &reader{pipeline: p, dir: p.t.TempDir(), proxyAddr: must.Get(dbtest.FreeAddr())(p.t)}
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(readFile(p.t, page), -1) {
		r.blocks = append(r.blocks, strings.NewReplacer("shop", p.name, "127.0.0.1:8082", r.proxyAddr).Replace(block[1]))
	}
	server := must.Get(dbtest.FreeAddr())(p.t)
	r.env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", "no_proxy=127.0.0.1",
		"REGISTRY_GRPC="+server, "REGISTRY_SERVER="+server, "REGISTRY_HTTP=127.0.0.1:0", "REGISTRY_LISTEN="+r.proxyAddr,
		"REGISTRY_BROKERS="+shared.broker.Addr, "UPSTREAM="+p.upstream.URL(), "CONNECT=http://"+shared.worker.Addr, "DATABASE_URL="+p.url)
	must.Do(p.t, os.WriteFile(r.dir+"/connector.json", must.Get(json.Marshal(p.settings))(p.t), 0o600))
	return r
}

func (r *reader) command(script string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = r.dir, r.env
	dbtest.Tether(cmd)
	return cmd
}

func (r *reader) nextBlock() string {
	block := r.blocks[0]
	r.blocks = r.blocks[1:]
	return block
}

// types runs the next block, which must pass and print a phrase. It returns what that printed.
func (r *reader) types(phrase string) string {
	r.t.Helper()
	block := r.nextBlock()
	printed, err := r.command(block).CombinedOutput()
	r.t.Logf("%s%s", block, printed)
	if err != nil || !strings.Contains(string(printed), phrase) {
		r.t.Fatalf("want %q, and got %v", phrase, err)
	}
	return string(printed)
}

// starts runs a server, and waits until it listens.
func (r *reader) starts(script string) (stop func()) {
	r.t.Helper()
	cmd := r.command("exec " + script)
	log := must.Get(cmd.StderrPipe())(r.t)
	must.Do(r.t, cmd.Start())
	listens, logged := regexp.MustCompile(`msg=(serving|proxying) `), ""
	for lines := bufio.NewScanner(log); !listens.MatchString(logged); logged += lines.Text() + "\n" {
		if !lines.Scan() {
			r.t.Fatalf("%s has ended: %s", script, logged)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	stop = func() {
		_ = cmd.Process.Signal(os.Interrupt) // which fails if it has been stopped already
		_ = cmd.Wait()
	}
	r.t.Cleanup(stop)
	return stop
}

func TestTheRunbook(t *testing.T) {
	create, widen := readFile(t, "examples/postgres/1-create.sql"), readFile(t, "examples/postgres/2-bigint-id.sql")
	p := newPipeline(t, create+thousandOrders).start()
	scratch := newDatabase(t, create)
	r := newReader(p, "docs/runbook.md", "sh")
	r.env = append(r.env, "SCRATCH_URL="+scratch.url)

	r.types("clean")
	r.types("")
	r.starts(r.nextBlock())
	mends := sqlIn(r.types("SOURCE_PARTIAL_ROWS"))
	scratch.exec(mends)
	p.write(mends)
	r.types("registered as version 1")
	r.types("billing is declared")
	r.types("unchanged")

	stopObserving := r.starts(r.nextBlock())
	p.stop()
	p.registryURL = "http://" + r.proxyAddr
	p.start()
	r.types("key id")
	r.types("NONE")
	stopObserving()
	r.starts(r.nextBlock())
	p.write("UPDATE orders SET item = 'lamp' WHERE id <= 100; DELETE FROM orders WHERE id > 900")

	scratch.exec(widen)
	proposal := regexp.MustCompile(`opened proposal (\d+)`).FindStringSubmatch(r.types("opened proposal"))
	r.env = append(r.env, "ID="+proposal[1])
	r.types("is approved")
	p.exec(widen + "DELETE FROM orders WHERE id % 2 = 0")
	if p.catchUp() == nil {
		t.Fatal("the connector has not been stopped")
	}
	r.types("has moved to")
	p.settle()
	r.types("equal to the 450 rows")
	r.types("every declared consumer has moved")
	if wrong := p.wrongRows(p.topic("orders")+".v2", "orders", "id"); wrong != "" || len(r.blocks) > 0 {
		t.Errorf("%s; these blocks are left: %q", wrong, r.blocks)
	}
}

// The README shows some of the lines that each command prints. Their numbers depend on the schemas' ids.
func TestTheReadmesSplitTopic(t *testing.T) {
	p := newPipeline(t, readFile(t, "examples/postgres/1-create.sql")+"ALTER TABLE orders REPLICA IDENTITY FULL;"+thousandOrders).start()
	p.write(readFile(t, "examples/postgres/2-bigint-id.sql") + "DELETE FROM orders WHERE id > 600")
	r := newReader(p, "README.md", "shell-session")
	r.starts("registry serve")
	must.Do(t, r.command(manualRecipe(t).lenientPull()+" && registry apply schemas").Run())

	numbers := regexp.MustCompile(`\d+`)
	for _, step := range strings.Split("\n"+r.nextBlock(), "\n$ ")[1:] {
		command, shown, _ := strings.Cut(strings.ReplaceAll(step, "\\\n", ""), "\n")
		printed, _ := r.command(command).CombinedOutput() // a finding fails it
		t.Logf("%s\n%s", command, printed)
		for line := range strings.Lines(shown) {
			if !strings.Contains(numbers.ReplaceAllString(string(printed), "N"), numbers.ReplaceAllString(strings.TrimSpace(line), "N")) {
				t.Errorf("%s does not print %s", command, line)
			}
		}
	}
	p.settle()
	if p.wrongRows(p.topic("orders"), "orders", "id") == "" {
		t.Error("the old topic does no harm")
	}
	if wrong := p.wrongRows(p.topic("orders")+".v2", "orders", "id"); wrong != "" {
		t.Error(wrong)
	}
}

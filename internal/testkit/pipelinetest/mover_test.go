package pipelinetest

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/pipeline/topic/rekey"
	"github.com/streamschema/registry/internal/testkit/must"
)

// A mover is a team that moves the stream of its table t from topic to topic. Its tests stop and resume a connector, and so
// do not run beside others.
type mover struct {
	*pipeline
	ci     *ci
	recipe recipe
	stream string
	moves  int
}

const movedTable = guardFunction + `
	CREATE TABLE t (id serial PRIMARY KEY, code text NOT NULL, qty int, n int NOT NULL);
	INSERT INTO t (code, qty, n) SELECT 'c' || n, n % 5, n FROM generate_series(1, 200) n;
	CREATE TABLE other (id int PRIMARY KEY); CREATE TABLE signal (id varchar(42) PRIMARY KEY, type text NOT NULL, data text);
	CREATE PUBLICATION shop FOR ALL TABLES;`

// newMover starts a connector, which registers through the proxy if it is guarded. CI has registered its tables.
func newMover(t *testing.T, isGuarded bool, changes ...settings) *mover {
	t.Helper()
	p := newPipeline(t, movedTable+guardOf("t")+guardOf("other")+guardOf("signal"), append(changes, settings{"signal.data.collection": "public.signal"})...)
	m := &mover{pipeline: p, ci: newCI(t, p.database, p.settings), recipe: manualRecipe(t), stream: p.topic("t")}
	if isGuarded {
		m.ci.guard(p)
	}
	m.ci.pass(m.recipe.lenientPull() + " && registry apply schemas")
	p.start()
	return m
}

// present returns the stream's topic.
func (m *mover) present() string {
	m.t.Helper()
	return must.Get(m.ci.client.Place(m.t.Context(), client.Ref{Stream: m.stream}))(m.t).Topic
}

// next returns the name of a topic that the stream has not had.
func (m *mover) next() string {
	m.moves++
	return fmt.Sprintf("%s.v%d", m.stream, m.moves)
}

func (m *mover) viaConnect() []string {
	return []string{"--connect", "http://" + shared.worker.Addr, "--connector", m.name}
}

// command returns one that moves the stream, and prints JSON.
func (m *mover) command(to string, flags ...string) *exec.Cmd {
	arguments := []string{"topic", "rekey", m.stream, "--to", to, "--brokers", shared.broker.Addr, "--upstream", m.upstream.URL(), "--server", m.ci.server.GRPCAddr, "-o", "json"}
	cmd := exec.CommandContext(m.t.Context(), "registry", append(arguments, flags...)...)
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return cmd
}

// try runs the command, and returns all that it printed, with its exit status.
func (m *mover) try(to string, flags ...string) (result rekey.Result, printed string, status int) {
	m.t.Helper()
	cmd := m.command(to, flags...)
	output, _ := cmd.CombinedOutput()   // whose status is returned
	_ = json.Unmarshal(output, &result) // which an error leaves empty
	return result, string(output), cmd.ProcessState.ExitCode()
}

// move moves the stream with its connector, and commits the settings that it is given.
func (m *mover) move(to string, flags ...string) rekey.Result {
	m.t.Helper()
	result, printed, status := m.try(to, append(flags, m.viaConnect()...)...)
	if status != 0 || result.Outcome != "moved" || m.present() != to {
		m.t.Fatalf("it exits with %d: %s\nand the connector has the failure %v", status, printed, m.failure())
	}
	m.commit(result)
	return result
}

func (m *mover) commit(result rekey.Result) {
	m.t.Helper()
	m.settings = maps.Clone(m.settings)
	maps.Copy(m.settings, result.Settings)
	for name := range result.Settings { // for a run that had no connector to read
		if alias, ok := strings.CutSuffix(strings.TrimPrefix(name, "transforms."), ".type"); ok && !strings.Contains(m.settings["transforms"], alias) {
			m.settings["transforms"] = strings.TrimPrefix(m.settings["transforms"]+","+alias, ",")
		}
	}
	m.ci.configure(m.settings)
}

// isRefused checks that a move is refused with some phrases, and leaves the stream where it is.
func (m *mover) isRefused(to string, flags []string, phrases ...string) {
	m.t.Helper()
	before := m.present()
	_, printed, status := m.try(to, flags...)
	for _, phrase := range phrases {
		if status != 1 || !strings.Contains(printed, phrase) || m.present() != before {
			m.t.Fatalf("want %q and status 1, and got %d: %s", phrase, status, printed)
		}
	}
}

// awaitRefusal waits until the proxy has stopped the connector, and returns the proposal that it names, if any.
func (m *mover) awaitRefusal(phrases ...string) (proposal string) {
	m.t.Helper()
	err := m.catchUp()
	for _, phrase := range append(phrases, "registry topic rekey") {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			m.t.Fatalf("want a refusal with %q, and got %v", phrase, err)
		}
	}
	return strings.TrimPrefix(regexp.MustCompile(`--proposal \d+`).FindString(err.Error()), "--proposal ")
}

// underWrites runs some work while an application inserts, updates and deletes.
func (m *mover) underWrites(work func()) {
	ctx, stop := context.WithCancel(m.t.Context())
	stopped, conn := make(chan struct{}), m.connect()
	go func() {
		defer close(stopped)
		for ctx.Err() == nil {
			const sql = `INSERT INTO t (code, n) SELECT 'c' || max(n) + 1, max(n) + 1 FROM t; UPDATE t SET qty = n + (random() * 99)::int WHERE n > 20 AND random() < 0.05;
				DELETE FROM t WHERE n = (SELECT min(n) FROM t WHERE n > 20); INSERT INTO other SELECT count(*) + 100 FROM other; SELECT pg_sleep(0.02)`
			if _, err := conn.Exec(m.t.Context(), sql); err != nil && ctx.Err() == nil {
				m.t.Error(err)
				return
			}
		}
	}()
	defer func() {
		stop()
		<-stopped
	}()
	work()
}

// wrongRows says how the table that any reader of a topic holds differs from Postgres's, or returns "".
func (p *pipeline) wrongRows(topic, table string, key ...string) string {
	p.t.Helper()
	for name, c := range map[string]consumer{
		"key bytes": {}, "arrival": {key: key}, "the ordering field": {key: key, ordering: "__ts_ns"},
	} {
		if difference := p.difference(c, topic, table); difference != "" {
			return "by " + name + ", " + difference
		}
	}
	return ""
}

// isWhole checks the stream's topic against the table, whose key has some columns.
func (m *mover) isWhole(key ...string) {
	m.t.Helper()
	m.settle()
	topic := m.present()
	if wrong := m.wrongRows(topic, "t", key...) + m.difference(consumer{}, m.topic("other"), "other"); wrong != "" {
		m.t.Error(wrong)
	}
	runVerify(m.t, topic, "--upstream", m.upstream.URL(), "--server", m.ci.server.GRPCAddr, "--stream", m.stream, "--source", m.url, "--table", "t").isClean()
	m.isReadBySink(topic)
}

// isReadBySink checks that each record's schemas are under its topic's subjects, where a sink's converter looks them up.
// If Confluent's converter is at hand, that reads the topic too.
func (p *pipeline) isReadBySink(topic string) {
	p.t.Helper()
	records := p.records(topic)
	for _, r := range records {
		for subject, data := range map[string][]byte{topic + "-key": r.Key, topic + "-value": r.Value} {
			hasID := func(version sr.SubjectSchema) bool { return version.ID == int(binary.BigEndian.Uint32(data[1:])) }
			if data != nil && !slices.ContainsFunc(p.versions(subject), hasID) {
				p.t.Fatalf("%s lacks the schema of partition %d offset %d", subject, r.Partition, r.Offset)
			}
		}
	}
	if confluentJars == "" {
		return
	}
	printed, err := java.Command("streamschema.Sink", shared.broker.Addr, topic, p.upstream.URL(), fmt.Sprint(len(records))).CombinedOutput()
	if err != nil {
		p.t.Errorf("the sink fails: %v\n%s", err, printed)
	}
}

// hasNothingToApply checks that CI, with the committed settings, finds the same stream as it is.
func (m *mover) hasNothingToApply() {
	m.t.Helper()
	if printed := m.ci.pass(m.recipe.onMain()); strings.Contains(printed, "rekey") || strings.Contains(printed, "epoch") || strings.Contains(printed, "created") {
		m.t.Errorf("CI prints:\n%s", printed)
	}
}

package pipelinetest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

const repositoryRoot = "../../../"

// readFile returns one of the repository's files.
func readFile(t *testing.T, path string) string {
	t.Helper()
	return string(must.Get(os.ReadFile(repositoryRoot + path))(t))
}

// settings are a connector's. In changes to them, an empty value takes a setting out.
type settings map[string]string

func (s settings) with(changes settings) settings {
	changed := maps.Clone(s)
	maps.Copy(changed, changes)
	maps.DeleteFunc(changed, func(_, value string) bool { return value == "" })
	return changed
}

// safeSettings returns those that the manual gives.
func safeSettings(t *testing.T) settings {
	t.Helper()
	var file struct{ Config settings }
	must.Do(t, json.Unmarshal([]byte(readFile(t, "examples/postgres/connector.json")), &file))
	return file.Config
}

// enveloped changes the manual's settings so that records keep Debezium's envelope.
var enveloped = settings{"transforms": ""}

// A database is a new one on the shared Postgres.
type database struct {
	t         *testing.T
	name, url string
}

func newDatabase(t *testing.T, sql string) database {
	t.Helper()
	dbtest.Need(t, startShared())
	name := "db_" + strings.ToLower(rand.Text()[:8])
	must.Do(t, dbtest.Exec(t.Context(), shared.postgres.URL(), "CREATE DATABASE "+name))
	d := database{t, name, strings.Replace(shared.postgres.URL(), "/postgres?", "/"+name+"?", 1)}
	d.exec(sql)
	return d
}

func (d database) exec(sql string) {
	d.t.Helper()
	if err := dbtest.Exec(d.t.Context(), d.url, sql); err != nil {
		d.t.Fatalf("%s: %v", sql, err)
	}
}

// connect returns a connection that lasts until the test ends, unless it is closed.
func (d database) connect() *pgx.Conn {
	d.t.Helper()
	conn := must.Get(pgx.Connect(d.t.Context(), d.url+"&default_query_exec_mode=simple_protocol"))(d.t)
	d.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// A pipeline is a database, its connector, and the Confluent-compatible registry that has the connector's schemas.
// The connector, its slot and its topics' prefix have the database's name.
type pipeline struct {
	database
	settings settings
	upstream *srfake.Registry
	// registryURL is where the connector registers: the upstream, or a proxy before it.
	registryURL string
	conn        *pgx.Conn
	// ticks reads the topic of Postgres's logical messages.
	ticks *kgo.Client
}

// newPipeline makes a database, and changes the manual's settings. The connector is yet to be started.
func newPipeline(t *testing.T, sql string, changes ...settings) *pipeline {
	t.Helper()
	p := &pipeline{database: newDatabase(t, sql), upstream: srfake.New()}
	t.Cleanup(p.upstream.Close)
	p.registryURL = p.upstream.URL()
	p.conn = p.connect()
	p.settings = safeSettings(t).with(settings{"topic.prefix": p.name})
	for _, change := range changes {
		p.settings = p.settings.with(change)
	}
	p.ticks = newKafkaClient(t, kgo.ConsumeTopics(p.name+".message"))
	must.Get(kadm.NewClient(p.ticks).CreateTopic(t.Context(), 1, 1, nil, p.name+".message"))(t)
	t.Cleanup(p.remove)
	return p
}

func newKafkaClient(t *testing.T, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client := must.Get(kgo.NewClient(append(options, kgo.SeedBrokers(shared.broker.Addr), kgo.MetadataMinAge(20*time.Millisecond))...))(t)
	t.Cleanup(client.Close)
	return client
}

// topic returns that of a table in the schema public.
func (p *pipeline) topic(table string) string { return p.name + ".public." + table }

// submit gives the worker the connector. What it changes in the settings has no bearing on the records.
func (p *pipeline) submit() {
	p.t.Helper()
	host, port, _ := net.SplitHostPort(shared.postgres.Addr())
	s := p.settings.with(settings{
		"database.hostname": host, "database.port": port, "database.dbname": p.name, "database.user": "postgres", "database.password": "unused",
		"slot.name": p.name, "poll.interval.ms": "10",
		"key.converter.schema.registry.url": p.registryURL, "value.converter.schema.registry.url": p.registryURL,
	})
	for _, converter := range []string{"key.converter", "value.converter"} {
		if strings.HasSuffix(s[converter], ".AvroConverter") && confluentJars == "" {
			s[converter] = "streamschema.StandInConverter"
		}
	}
	must.Get(callWorker("PUT", "/connectors/"+p.name+"/config", s))(p.t)
}

// start starts the connector, and waits until its snapshot is in the topics.
func (p *pipeline) start() *pipeline {
	p.t.Helper()
	p.submit()
	p.settle()
	return p
}

// stop stops the connector, which stores its offsets, and forgets its schemas' ids. It is deleted, since a
// standalone worker can deadlock when one connector is resumed while another is changed.
func (p *pipeline) stop() {
	p.t.Helper()
	must.Get(callWorker("DELETE", "/connectors/"+p.name, nil))(p.t)
	must.Do(p.t, eventually(func() error {
		return p.conn.QueryRow(p.t.Context(), "SELECT FROM pg_replication_slots WHERE slot_name = current_database() AND NOT active").Scan()
	}))
}

// remove takes the connector away, and waits until it has let go of its slot.
func (p *pipeline) remove() {
	_, _ = callWorker("DELETE", "/connectors/"+p.name, nil) // which fails if it was never started
	must.Do(p.t, eventually(func() error {
		return dbtest.Exec(context.Background(), p.url, "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = current_database()")
	}))
}

// write runs SQL, and waits until its records are in the topics.
func (p *pipeline) write(sql string) {
	p.t.Helper()
	p.exec(sql)
	p.settle()
}

func (p *pipeline) settle() {
	p.t.Helper()
	must.Do(p.t, p.catchUp())
}

// catchUp waits until all that has been committed is in the topics. It fails if the connector does.
func (p *pipeline) catchUp() error {
	err := eventually(func() error {
		var isStreaming bool
		const query = "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'START_REPLICATION%')"
		if err := p.conn.QueryRow(p.t.Context(), query).Scan(&isStreaming); err != nil || isStreaming {
			return err
		}
		return errors.Join(p.failure(), errors.New("the connector does not stream"))
	})
	// The first tick may share a request with earlier records, and be stored just before them.
	for i := 0; i < 2 && err == nil; i++ {
		err = p.tick()
	}
	return err
}

// tick sends a message through Postgres's log, and waits for it to come out of Kafka.
func (p *pipeline) tick() error {
	token := rand.Text()
	if _, err := p.conn.Exec(p.t.Context(), "SELECT pg_logical_emit_message(true, $1, '')", token); err != nil {
		return err
	}
	return eventually(func() error {
		ctx, cancel := context.WithTimeout(p.t.Context(), 500*time.Millisecond)
		defer cancel()
		for _, r := range p.ticks.PollFetches(ctx).Records() {
			if bytes.Contains(r.Value, []byte(token)) {
				return nil
			}
		}
		return errors.Join(p.failure(), errors.New("the connector has not caught up"))
	})
}

// failure returns why the connector has failed, or nil.
func (p *pipeline) failure() error {
	type state struct{ State, Trace string }
	var status struct {
		Connector state
		Tasks     []state
	}
	reply, err := callWorker("GET", "/connectors/"+p.name+"/status", nil)
	if err != nil || json.Unmarshal(reply, &status) != nil {
		return err
	}
	for _, s := range append(status.Tasks, status.Connector) {
		if s.State == "FAILED" {
			return fmt.Errorf("the connector has failed %w: %s", errForGood, causesIn(s.Trace))
		}
	}
	return nil
}

// causesIn takes the frames out of a Java stack trace.
func causesIn(trace string) (causes string) {
	for line := range strings.Lines(trace) {
		if !strings.HasPrefix(line, "\t") {
			causes += line
		}
	}
	return causes
}

// callWorker calls Kafka Connect's REST API.
func callWorker(method, path string, body settings) ([]byte, error) {
	var content []byte
	if body != nil {
		content, _ = json.Marshal(body) // which cannot fail for strings
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, "http://"+shared.worker.Addr+path, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, reply)
	}
	return reply, err
}

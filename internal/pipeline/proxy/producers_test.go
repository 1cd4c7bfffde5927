package proxy_test

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

// A producer starts afresh, registers a table's schemas, and returns the message for order 7.
type producer func(f *fixture, t table) (*kgo.Record, error)

// A table has an id, an item, and perhaps a note.
type table struct {
	id      string
	hasNote bool
}

func (t table) columns() []string {
	if t.hasNote {
		return []string{t.id, item, nullNote}
	}
	return []string{t.id, item}
}

func TestProducersGoThroughTheProxy(t *testing.T) {
	for name, produce := range map[string]producer{"franz-go": franzGo, "JavaScript": javaScript, "Debezium": debezium} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t)
			cluster := must.Get(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(64, "orders")))(t)
			defer cluster.Close()
			kafka := must.Get(kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("orders")))(t)
			defer kafka.Close()
			partitionOf := func(orders table) int32 {
				t.Helper()
				return must.Get(kafka.ProduceSync(t.Context(), must.Get(produce(f, orders))(t)).First())(t).Partition
			}

			home := partitionOf(table{id: intID})
			equal(t, f.head().Schema.KeyFieldNames, []string{"id"})
			must.Get(f.gate.DeclareConsumer(t.Context(), "billing", client.Ref{Stream: "orders"}, client.DeclareOptions{}))(t)

			equal(t, partitionOf(table{id: intID, hasNote: true}), home)
			if _, ok := f.head().Schema.Field("note"); !ok {
				t.Error("the stream has not got the new column")
			}
			equal(t, partitionOf(table{id: notedID, hasNote: true}), home)

			nextHead, stop := iter.Pull2(f.gate.Follow(t.Context(), client.Ref{Stream: "orders"}))
			defer stop()
			_, err, _ := nextHead()
			must.Do(t, err)

			wider := table{id: longID, hasNote: true}
			_, refusal := produce(f, wider)
			contains(t, fmt.Sprint(refusal), "409", "KEY_TYPE_CHANGED", "billing")
			f.approveInPlace(refusal.Error())
			if partitionOf(wider) == home {
				t.Error("a new key's id left the row where it was, so this test cannot tell whether rows move")
			}
			head, err, _ := nextHead()
			equal(t, must.Get(head, err)(t).ReplayRequired, true)
			equal(t, f.head().Epoch, 2)
		})
	}
}

// encode registers a schema with franz-go's client, and writes a row as its serializer does.
func encode(f *fixture, subject, text string, row map[string]any) ([]byte, error) {
	registry := must.Get(sr.NewClient(sr.URLs(f.url)))(f.t)
	registered, err := registry.CreateSchema(f.t.Context(), subject, sr.Schema{Schema: text})
	if failure, ok := errors.AsType[*sr.ResponseError](err); ok {
		return nil, fmt.Errorf("%d %w", failure.StatusCode, err)
	}
	must.Do(f.t, err)
	var serde sr.Serde
	serde.Register(registered.ID, row, sr.AppendEncodeFn(func(to []byte, v any) ([]byte, error) { return avro.MustParse(text).AppendEncode(to, v) }))
	return serde.Encode(row)
}

// message registers the key first, and the value only if that passes.
func message(f *fixture, keySchema, valueSchema string, row map[string]any) (_ *kgo.Record, err error) {
	r := new(kgo.Record)
	if r.Key, err = encode(f, "orders-key", keySchema, map[string]any{"id": 7}); err != nil {
		return nil, err
	}
	r.Value, err = encode(f, "orders-value", valueSchema, row)
	return r, err
}

func franzGo(f *fixture, t table) (*kgo.Record, error) {
	return message(f, key(t.id), value(t.columns()...), map[string]any{"id": 7, "item": "tea", "note": nil})
}

// debezium makes the calls that the connector would. Each start is an upgrade, which changes its source record.
func debezium(f *fixture, t table) (*kgo.Record, error) {
	named := func(name string, fields ...string) string {
		return fmt.Sprintf(`{"type":"record","name":%q,"connect.name":%[1]q,"fields":[%s]}`, name, strings.Join(fields, ","))
	}
	f.accepts("__debezium-heartbeat.shop-key", named("io.debezium.connector.common.ServerNameKey", `{"name":"serverName","type":"string"}`))
	f.accepts("__debezium-heartbeat.shop-value", named("io.debezium.connector.common.Heartbeat", `{"name":"ts_ms","type":"long"}`))

	source := []string{`{"name":"lsn","type":["null","long"],"default":null}`}
	if t.hasNote {
		source = append(source, `{"name":"ts_us","type":["null","long"],"default":null}`)
	}
	envelope := named("shop.public.orders.Envelope",
		`{"name":"before","type":["null",`+named("shop.public.orders.Value", t.columns()...)+`],"default":null}`,
		`{"name":"after","type":["null","Value"],"default":null}`,
		`{"name":"source","type":`+named("io.debezium.connector.postgresql.Source", source...)+`}`,
		`{"name":"op","type":"string"}`)
	return message(f, named("shop.public.orders.Key", t.id), envelope,
		map[string]any{"before": nil, "after": nil, "source": map[string]any{"lsn": nil, "ts_us": nil}, "op": "d"})
}

func javaScript(f *fixture, t table) (*kgo.Record, error) {
	return node(f, `{"id":7,"item":"tea","note":null}`, key(t.id), value(t.columns()...))
}

func node(f *fixture, row string, schemas ...string) (*kgo.Record, error) {
	const modules = "../../api/confluent/testdata/node/node_modules"
	if _, err := os.Stat(modules); err != nil {
		dbtest.Need(f.t, fmt.Errorf("the JavaScript client (make node-client) %w", dbtest.ErrNotInstalled))
	}
	cmd := exec.CommandContext(f.t.Context(), "node", append([]string{"--no-warnings", "testdata/produce.js", f.url, row}, schemas...)...)
	cmd.Env = append(os.Environ(), "NODE_PATH="+modules)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	r := new(kgo.Record)
	_, err = fmt.Sscanf(string(output), "%x %x", &r.Key, &r.Value)
	return r, err
}

func TestJavaScriptsDerivedSchemasAreGated(t *testing.T) {
	f := start(t)
	must.Get(node(f, `{"id":7,"item":"tea"}`))(t)
	f.headIs("id:integer item:string key(id)")
	_, refusal := node(f, `{"id":"7","item":"tea"}`)
	contains(t, fmt.Sprint(refusal), "409", "KEY_TYPE_CHANGED")
	f.approveInPlace(refusal.Error())
	must.Get(node(f, `{"id":"7","item":"tea"}`))(t)
	f.headIs("id:string item:string key(id)")
}

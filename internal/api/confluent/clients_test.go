package confluent_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/record"
)

func TestKafkaEndToEnd(t *testing.T) {
	const partitions, keys = 16, 20
	const before, after = "id:string n:integer key(id)", `note:string? id:string'{"doc":"the order"}' n:long key(id)`
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	f := start(t, dbtest.SQLite(t))
	cluster := must.Get(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, "orders")))(t)
	defer cluster.Close()
	kafka := must.Get(kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.ConsumeTopics("orders"), kgo.ProducerLinger(0)))(t)
	defer kafka.Close()
	registry := must.Get(sr.NewClient(sr.URLs(f.url)))(t)

	var header sr.ConfluentHeader
	encode := func(s sr.SubjectSchema, value map[string]any) []byte {
		return must.Get(avro.MustParse(s.Schema.Schema).AppendEncode(must.Get(header.AppendEncode(nil, s.ID, nil))(t), value))(t)
	}
	var want []map[string]any
	for _, version := range []struct {
		notation string
		note     any
	}{{before, nil}, {after, "new"}} {
		head := f.register("orders", version.notation)
		key := must.Get(registry.SchemaByVersion(ctx, "orders-key", -1))(t)
		value := must.Get(registry.CreateSchema(ctx, "orders-value", sr.Schema{Schema: avroOf(t, version.notation)}))(t)
		for i := range keys {
			id := fmt.Sprint("order-", i)
			row := map[string]any{"id": id, "n": int64(len(want)), "note": version.note}
			sent := &kgo.Record{Topic: "orders", Key: encode(key, row), Value: encode(value, row)}
			must.Do(t, kafka.ProduceSync(ctx, sent).FirstErr())
			want = append(want, row)

			// The key schema is the first version's throughout, so a key's partition does not move.
			bare := must.Get(must.Get(record.NewValidator(head.Schema))(t).Key(fmt.Appendf(nil, `{"id": %q, "n": 0}`, id)))(t)
			if predicted := record.Partition(record.Frame(2, bare), partitions); sent.Partition != predicted {
				t.Errorf("%s went to partition %d, not %d", id, sent.Partition, predicted)
			}
		}
	}

	reader := avro.MustParse(must.Get(registry.SchemaByVersion(ctx, "orders-value", -1))(t).Schema.Schema)
	got := make([]map[string]any, len(want))
	for received := 0; received < len(want); {
		fetches := kafka.PollFetches(ctx)
		for _, message := range must.Get(fetches.Records(), fetches.Err())(t) {
			id, payload, err := header.DecodeID(message.Value)
			writer := avro.MustParse(must.Get(registry.SchemaTextByID(ctx, must.Get(id, err)(t)))(t))
			var row map[string]any
			must.Get(must.Get(avro.Resolve(writer, reader))(t).Decode(payload, &row))(t)
			n, _ := row["n"].(int64)
			got[n], received = row, received+1
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestConfluentsJavaScriptClient(t *testing.T) {
	if _, err := os.Stat("testdata/node/node_modules"); err != nil {
		dbtest.Need(t, fmt.Errorf("the JavaScript client (make node-client) %w", dbtest.ErrNotInstalled))
	}
	f := start(t, dbtest.SQLite(t))
	f.register("orders", "id:string note:string? to:struct<zip:short>? qty:map<integer,long> key(id)")
	const key, value = `{"id":"a"}`, `{"id":"a","note":null,"to":{"zip":3},"qty":[{"key":1,"value":2}]}`
	output, err := exec.CommandContext(t.Context(), "node", "--no-warnings", "testdata/node/roundtrip.js", f.url, "orders", key, value).CombinedOutput()
	if want := "00000000020261 " + key + "\n0000000001026100020602020400 " + value + "\n"; err != nil || string(output) != want {
		t.Errorf("%v\ngot  %s\nwant %s", err, output, want)
	}
}

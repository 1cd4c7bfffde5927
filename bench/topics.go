package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/streamschema/registry/internal/testkit/kafkatest"
)

const (
	verifyLoad = "verify a topic"
	rekeyLoad  = "rekey a topic"
)

// The topics have one record for each key, which is the most that there can be to remember.
const (
	fewKeys    = 1_000_000
	manyKeys   = 10 * fewKeys
	partitions = 6
)

// topics is a real broker, and a registry with the Avro of its records.
type topics struct {
	broker   *kafkatest.Server
	upstream *srfake.Registry
}

func (t *topics) close() {
	if t != nil {
		t.broker.Kill()
		t.upstream.Close()
	}
}

func topicOf(keys int) string { return fmt.Sprint("orders", keys) }

// startTopics starts the broker and fills its topics, unless that is done.
func (l *lab) startTopics(ctx context.Context) error {
	if l.topics != nil {
		return nil
	}
	java := kafkatest.Java{Root: "."}
	if err := java.Check(); err != nil {
		return err
	}
	broker, err := java.StartBroker(l.dir)
	if err != nil {
		return err
	}
	l.topics = &topics{broker, srfake.New()}
	return errors.Join(l.topics.fill(ctx, fewKeys), l.topics.fill(ctx, manyKeys))
}

// These are a key and a flattened row, as Debezium would send them.
const (
	orderKey   = `{"type":"record","name":"Key","fields":[{"name":"id","type":"int"}]}`
	orderValue = `{"type":"record","name":"Value","fields":[
		{"name":"id","type":"int"},{"name":"customer","type":"long"},{"name":"email","type":"string"},{"name":"state","type":"string"},
		{"name":"note","type":["null","string"]},{"name":"quantity","type":"int"},{"name":"price","type":"double"},
		{"name":"placed","type":{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}},
		{"name":"__deleted","type":["null","string"]},{"name":"__ts_ns","type":["null","long"]}]}`
)

type order struct {
	ID       int32   `avro:"id"`
	Customer int64   `avro:"customer"`
	Email    string  `avro:"email"`
	State    string  `avro:"state"`
	Note     *string `avro:"note"`
	Quantity int32   `avro:"quantity"`
	Price    float64 `avro:"price"`
	Placed   int64   `avro:"placed"`
	Deleted  *string `avro:"__deleted"`
	Sent     *int64  `avro:"__ts_ns"`
}

func (t *topics) fill(ctx context.Context, keys int) error {
	const connectsBatch = 16 << 10
	client, err := kgo.NewClient(kgo.SeedBrokers(t.broker.Addr), kgo.DefaultProduceTopic(topicOf(keys)),
		kgo.ProducerBatchMaxBytes(connectsBatch), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		return err
	}
	defer client.Close()
	_, createErr := kadm.NewClient(client).CreateTopic(ctx, partitions, 1, nil, topicOf(keys))
	keyID, _, keyErr := t.upstream.RegisterSchema(topicOf(keys)+"-key", sr.Schema{Schema: orderKey})
	valueID, _, valueErr := t.upstream.RegisterSchema(topicOf(keys)+"-value", sr.Schema{Schema: orderValue})
	if err := errors.Join(createErr, keyErr, valueErr); err != nil {
		return err
	}
	frame := func(id int) []byte { return binary.BigEndian.AppendUint32([]byte{0}, uint32(id)) }
	valueSchema := avro.MustParse(orderValue)
	var written failures
	for id := range int64(keys) {
		now := time.Now()
		value, err := valueSchema.AppendEncode(frame(valueID), &order{
			int32(id), id * 7919, fmt.Sprint("customer", id, "@example.com"), "paid", new("Leave it with a neighbour, please"), 2, 19.99, now.UnixMicro(), new("false"), new(now.UnixNano()),
		})
		if err != nil {
			return err
		}
		client.Produce(ctx, &kgo.Record{Key: binary.AppendVarint(frame(keyID), id), Value: value}, written.count)
	}
	return written.flush(ctx, client)
}

// fetchBare is the limit for reading a topic: franz-go's consumer, as it comes, counting the records. Unless copyTo is
// empty, its producer also writes them there, and that is the limit for copying.
func fetchBare(broker, topic, copyTo string) error {
	ctx := context.Background()
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return err
	}
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(ctx, topic)
	var left int64
	ends.Each(func(end kadm.ListedOffset) { left += end.Offset })
	var written failures
	for left > 0 && err == nil {
		fetches := client.PollFetches(ctx)
		left -= int64(fetches.NumRecords())
		err = fetches.Err()
		if copyTo != "" {
			fetches.EachRecord(func(r *kgo.Record) {
				r.Topic = copyTo
				client.Produce(ctx, r, written.count)
			})
		}
	}
	return errors.Join(err, written.flush(ctx, client))
}

// failures counts the records that a producer could not write.
type failures struct{ atomic.Int64 }

func (f *failures) count(_ *kgo.Record, err error) {
	if err != nil {
		f.Add(1)
	}
}

func (f *failures) flush(ctx context.Context, client *kgo.Client) error {
	if err := client.Flush(ctx); err != nil || f.Load() == 0 {
		return err
	}
	return fmt.Errorf("%d records were not written", f.Load())
}

func (l *lab) measureVerify(ctx context.Context) ([]result, error) {
	if err := l.startTopics(ctx); err != nil {
		return nil, err
	}
	broker := l.topics.broker.Addr
	verify := func(keys int) func(context.Context, int) (result, error) {
		return func(ctx context.Context, _ int) (result, error) {
			return l.timeCommand(ctx, keys, "registry", "topic", "verify", topicOf(keys), "--brokers", broker, "--upstream", l.topics.upstream.URL())
		}
	}
	return takeTurns(ctx, verifyLoad, []row{
		{"registry, 10,000,000 keys", l.rounds, verify(manyKeys)},
		{"registry, 1,000,000 keys", l.rounds, verify(fewKeys)},
		{limit, l.rounds, func(ctx context.Context, _ int) (result, error) {
			return l.timeCommand(ctx, manyKeys, "fetch", broker, topicOf(manyKeys), "")
		}},
	})
}

// timeCommand runs this program in a role, from its start to its end. Each record counts as a call.
func (l *lab) timeCommand(ctx context.Context, records int, role string, args ...string) (result, error) {
	p := &process{exec.CommandContext(ctx, thisProgram, args...)}
	p.Env, p.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	if l.profile != "" && records == manyKeys {
		p.Env = append(p.Env, profileVariable+"="+l.profile+".topic")
	}
	began := time.Now()
	if err := p.Start(); err != nil {
		return result{}, err
	}
	ended := make(chan error)
	go func() { ended <- p.Wait() }()
	var r result
	for tick := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-tick: // since the peak that a process leaves behind includes its parent's
			r.PeakMB = max(r.PeakMB, p.takePeakMB())
		case err := <-ended:
			took, used := time.Since(began), p.ProcessState.UserTime()+p.ProcessState.SystemTime()
			r.PerSecond, r.P50, r.CPU = float64(records)/took.Seconds(), took.Seconds()*1e3, used.Seconds()*1e6/float64(records)
			return r, err
		}
	}
}

package pipelinetest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"os/exec"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

// These are the tests of "topic verify" that need a real broker, and producers other than Debezium.

func newTopic(t *testing.T, partitions int32) (name string) {
	t.Helper()
	dbtest.Need(t, startShared())
	name = "t_" + rand.Text()[:8]
	must.Get(kadm.NewClient(newKafkaClient(t)).CreateTopic(t.Context(), partitions, 1, nil, name))(t)
	return name
}

// produceRows writes the rows with the first ids, in JSON.
func produceRows(t *testing.T, client *kgo.Client, topic string, count, order int) {
	t.Helper()
	var records []*kgo.Record
	for id := range count {
		records = append(records, &kgo.Record{Topic: topic, Key: fmt.Appendf(nil, `{"id":%d}`, id), Value: fmt.Appendf(nil, `{"id":%d,"n":%d,"__ts_ns":%[2]d}`, id, order)})
	}
	must.Do(t, client.ProduceSync(t.Context(), records...).FirstErr())
}

func TestVerifyNamesEachPartitioner(t *testing.T) {
	fnv1a := func(key []byte) uint32 {
		hash := fnv.New32a()
		hash.Write(key)
		return hash.Sum32()
	}
	for want, partitioner := range map[string]kgo.Partitioner{
		"CRC32 (librdkafka) over 12":              kgo.StickyKeyPartitioner(kgo.SaramaHasher(crc32.ChecksumIEEE)),
		"FNV-1a (Sarama's default) over 12":       kgo.StickyKeyPartitioner(kgo.SaramaCompatHasher(fnv1a)),
		"FNV-1a (Sarama's reference partitioner)": kgo.StickyKeyPartitioner(kgo.KafkaHasher(fnv1a)),
		"no known partitioner":                    kgo.RoundRobinPartitioner(),
	} {
		topic := newTopic(t, 12)
		produceRows(t, newKafkaClient(t), topic, 1000, 1)
		produceRows(t, newKafkaClient(t, kgo.RecordPartitioner(partitioner)), topic, 1000, 2)
		v := runVerify(t, topic).hasOnly("KEY_SPLIT")
		if causes := v.Findings[0].Causes; len(causes) != 1 || strings.Count(causes[0], "and then by") != 1 {
			t.Errorf("the causes are %q", causes)
		}
		v.has("KEY_SPLIT", int(v.Findings[0].Count), "by murmur2 (Java and Kafka Connect) over 12 partitions, and then by "+want)
	}
}

func TestVerifyReadsOnlyCommittedRecords(t *testing.T) {
	topic := newTopic(t, 1)
	begin := func() *kgo.Client {
		client := newKafkaClient(t, kgo.TransactionalID(rand.Text()))
		must.Do(t, client.BeginTransaction())
		return client
	}
	committed := begin()
	produceRows(t, committed, topic, 10, 5)
	must.Do(t, committed.EndTransaction(t.Context(), kgo.TryCommit))
	// The last offsets before the open transaction are aborted, and their marker comes after it.
	aborted, open := begin(), begin()
	produceRows(t, aborted, topic, 20, 1)
	produceRows(t, open, topic, 30, 1)
	must.Do(t, aborted.EndTransaction(t.Context(), kgo.TryAbort))
	must.Do(t, eventually(func() error { // since a marker is written after its call has returned
		if v := runVerify(t, topic, "--settle", "0s"); v.Status != "unverified" || v.Records != 10 || !strings.Contains(v.json, "holds back the last 31 offsets") {
			return errors.New(v.json)
		}
		return nil
	}))
	must.Do(t, open.EndTransaction(t.Context(), kgo.TryCommit))
	runVerify(t, topic).hasOnly("ORDER_BROKEN").has("ORDER_BROKEN", 10)
}

// compacted makes a connector's topics so that they lose what they can at once.
var compacted = settings{
	"topic.creation.default.partitions": "1", "topic.creation.default.replication.factor": "1", "topic.creation.default.cleanup.policy": "compact",
	"topic.creation.default.segment.ms": "1", "topic.creation.default.min.cleanable.dirty.ratio": "0", "topic.creation.default.delete.retention.ms": "0",
}

func TestVerifyFindsACompactedTopicClean(t *testing.T) {
	p := newPipeline(t, hundredItems, compacted).start()
	p.write("UPDATE item SET qty = 0; DELETE FROM item WHERE id > 50")
	must.Do(t, eventually(func() error {
		p.write("UPDATE item SET qty = qty + 1 WHERE id = 1") // since the last segment is never compacted
		if v := p.compare("item").isClean(); v.Keys > 50 {
			return errors.New("the tombstones are still there")
		}
		return nil
	}))
}

func TestVerifyFindsLostHistory(t *testing.T) {
	p := newPipeline(t, hundredItems).start()
	admin := kadm.NewClient(p.ticks)
	ends := must.Get(admin.ListEndOffsets(t.Context(), p.topic("item")))(t)
	p.write("UPDATE item SET qty = 0 WHERE id <= 60")
	must.Do(t, must.Get(admin.DeleteRecords(t.Context(), ends.Offsets()))(t).Error())
	p.verify("item").hasOnly("HISTORY_LOST").has("HISTORY_LOST", 100)
	p.compare("item").hasOnly("ROWS_DIFFER", "HISTORY_LOST").has("ROWS_DIFFER", 40, "missing")
	p.write("UPDATE item SET qty = 1")
	p.compare("item").isClean()
}

func TestVerifyCallsNothingCleanThatItDidNotRead(t *testing.T) {
	p := newPipeline(t, hundredItems).start()
	runVerify(t, newTopic(t, 2)).isUnverified("no committed records")
	for range 2 { // or else the first call would have made the topic
		runVerify(t, p.topic("absent")).isUnverified("no such topic")
	}
	runVerify(t, p.topic("item")).isUnverified("the values of 100 records were not read")
	p.compare("item", "--table", "public.other").isUnverified("no table")
	p.exec("CREATE ROLE " + p.name + " LOGIN; ALTER TABLE item ENABLE ROW LEVEL SECURITY")
	asUser := []string{"--source", p.url + "&user=" + p.name}
	p.verify("item", asUser...).isUnverified("permission denied")
	p.exec("GRANT SELECT ON item TO " + p.name)
	p.verify("item", asUser...).isUnverified("row-level security")
	p.exec("ALTER TABLE item DISABLE ROW LEVEL SECURITY")
	p.verify("item", asUser...).isClean()

	groups := must.Get(kadm.NewClient(p.ticks).ListGroups(t.Context()))(t)
	if len(groups) > 0 {
		t.Errorf("there are the groups %s", groups.Groups())
	}
}

func TestVerifyTakesAPattern(t *testing.T) {
	p := newPipeline(t, hundredItems+"CREATE TABLE other (id int PRIMARY KEY); INSERT INTO other VALUES (1); ALTER PUBLICATION shop ADD TABLE other").start()
	p.write("TRUNCATE other")
	cmd := exec.CommandContext(t.Context(), "registry", "topic", "verify", p.topic("*"), "--brokers", shared.broker.Addr, "--upstream", p.upstream.URL(), "--source", p.url, "--settle", "150ms")
	printed, _ := cmd.CombinedOutput() // whose status is checked
	for _, want := range []string{p.topic("item") + ": clean", "equal to the 100 rows of public.item", p.topic("other") + ": 1 finding", "2 topics: 1 clean, 1 with findings"} {
		if !strings.Contains(string(printed), want) || cmd.ProcessState.ExitCode() != 1 {
			t.Errorf("want %q, and status 1, from:\n%s", want, printed)
		}
	}
}

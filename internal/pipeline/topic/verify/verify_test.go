package verify_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/streamschema/registry/internal/pipeline/topic"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/topic/verify"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/record"
)

// These tests have a fake broker, for what a real one cannot be made to do. The others are in pipelinetest.

type fixture struct {
	t        *testing.T
	broker   *kfake.Cluster
	settings topic.Settings
	secure   *tls.Config
	options  verify.Options
}

func start(t *testing.T, options ...kfake.Opt) *fixture {
	t.Helper()
	broker := must.Get(kfake.NewCluster(append(options, kfake.SeedTopics(2, "t"))...))(t)
	t.Cleanup(broker.Close)
	return &fixture{t: t, broker: broker, settings: topic.Settings{Brokers: broker.ListenAddrs()}, options: verify.Options{Pipeline: verify.Pipeline{Placeholder: codec.DefaultPlaceholder, Timeout: time.Minute}}}
}

func (f *fixture) produce(records []*kgo.Record, options ...kgo.Opt) {
	f.t.Helper()
	client := must.Get(kgo.NewClient(append(options, kgo.SeedBrokers(f.settings.Brokers...), kgo.DefaultProduceTopic("t"), kgo.RecordPartitioner(kgo.ManualPartitioner()))...))(f.t)
	defer client.Close()
	must.Do(f.t, client.ProduceSync(f.t.Context(), records...).FirstErr())
}

func (f *fixture) verify() *verify.Report {
	f.t.Helper()
	f.options.Cluster = must.Get(topic.Open(f.settings, f.secure, f.options.Timeout))(f.t)
	defer f.options.Cluster.Close()
	return verify.Topic(f.t.Context(), "t", f.options)
}

// expect checks a report's status, and that it has some phrases.
func (f *fixture) expect(status verify.Status, phrases ...string) {
	f.t.Helper()
	report := f.verify()
	for _, phrase := range append(phrases, "Status:"+string(status)) {
		if said := fmt.Sprintf("%+v", *report); !strings.Contains(said, phrase) {
			f.t.Errorf("want %q in %s", phrase, said)
		}
	}
}

func change(id, n, order int) *kgo.Record {
	return &kgo.Record{Key: fmt.Appendf(nil, `{"id":%d}`, id), Value: fmt.Appendf(nil, `{"id":%d,"n":%d,"__deleted":%t,"__lsn":%d}`, id, n, n == 0, order)}
}

// The oracle is the package record, given each key's records once as they are, and once with their places as the ordering field.
func TestOrderIsBrokenJustIfTwoReadersDisagree(t *testing.T) {
	stream := schematest.Of("key(id) cdc(__deleted,__lsn) id:long n:long __deleted:boolean __lsn:long")
	random := rand.New(rand.NewPCG(1, 0))
	var records []*kgo.Record
	var disagreements, rows int64
	for id := range 20_000 { // which is enough to be read by several readers
		byOrder, byArrival := must.Get(record.NewTable(stream))(t), must.Get(record.NewTable(stream))(t)
		for place, order := range random.Perm(1 + random.IntN(6)) {
			n := random.IntN(3)
			records = append(records, change(id, n, order))
			must.Do(t, byOrder.Apply(change(id, n, order).Value))
			must.Do(t, byArrival.Apply(change(id, n, place).Value))
		}
		contents := func(table *record.Table) (row string) {
			for _, r := range table.Rows() {
				row, _, _ = strings.Cut(string(r.Record), "__lsn")
			}
			return row
		}
		rows += int64(len(byArrival.Rows()))
		if contents(byOrder) != contents(byArrival) {
			disagreements++
		}
	}
	f := start(t)
	f.produce(records)
	if r := f.verify(); len(r.Findings) != 1 || r.Findings[0].Count != disagreements || r.Rows != rows || r.Records != int64(len(records)) {
		t.Errorf("want %d disagreements and %d rows in %+v", disagreements, rows, r)
	}
}

func TestRecordsThatAreBeingSentAgainAreNoFault(t *testing.T) {
	f := start(t)
	f.produce([]*kgo.Record{change(1, 1, 10), change(1, 2, 20), change(1, 0, 30), change(1, 1, 10), change(1, 2, 20)})
	f.expect(verify.Clean)
	f.produce([]*kgo.Record{change(2, 1, 100), change(2, 2, 90), change(2, 2, 90)})
	f.expect(verify.Faulty, "TOPIC_ORDER_BROKEN Count:1", "id=2")
}

func TestKeysThatAreNotDecodedAreComparedAsBytes(t *testing.T) {
	f := start(t)
	f.produce([]*kgo.Record{{Key: []byte("a\x1b"), Value: []byte("{}")}, {Key: []byte("b"), Value: []byte("{}")}})
	f.expect(verify.Clean, "compared as bytes")
	f.produce([]*kgo.Record{{Key: []byte("a\x1b"), Partition: 1}})
	f.expect(verify.Faulty, "TOPIC_KEY_SPLIT Count:1", `Key:"a\x1b"`, "1 deleted row can come back")
}

// A producer with CRC32 is replaced by one with murmur2. Its latest record may fit both, by chance.
func TestStrandedRowsAreFoundWhicheverKeyCameLast(t *testing.T) {
	murmur2 := kgo.StickyKeyPartitioner(nil).ForTopic("t")
	longAgo := time.Now().Add(-time.Hour)
	for last := 130; last < 150; last++ {
		var records []*kgo.Record
		stranded := 0
		for id := last - 120; id <= last; id++ {
			r := change(id, 1, 1)
			r.Timestamp = longAgo.Add(time.Duration(id) * time.Second)
			r.Partition = int32(murmur2.Partition(r, 2))
			if byCRC32 := int32(crc32.ChecksumIEEE(r.Key) % 2); id < last-40 && byCRC32 != r.Partition {
				r.Partition = byCRC32
				stranded++
			}
			records = append(records, r)
		}
		f := start(t)
		f.produce(records)
		f.expect(verify.Faulty, fmt.Sprint(stranded, " live rows are on another partition"))
	}
}

func TestATombstoneAfterAnUnreadValueIsNoFinding(t *testing.T) {
	f := start(t)
	f.options.CDC.OrderingFieldName = "__ts_ns"
	f.produce([]*kgo.Record{{Key: []byte("k"), Value: []byte{0, 0, 0, 0, 1, 2}}, {Key: []byte("k")}})
	f.expect(verify.Unverified, "Findings:[]", "no --upstream")
}

func TestRawKeysHaveNoID(t *testing.T) {
	f := start(t)
	f.produce([]*kgo.Record{{Key: []byte{0, 0, 0, 0, 1, 0, 0, 5}, Value: []byte("{}")}, {Key: []byte{0, 0, 0, 0, 2, 0, 0, 5}, Value: []byte("{}")}})
	f.expect(verify.Faulty, "--raw-keys")
	f.options.HasRawKeys = true
	f.expect(verify.Clean, "Keys:2")
}

func TestValuesThatCannotBeRead(t *testing.T) {
	f, registry := start(t), srfake.New()
	defer registry.Close()
	other, _, err := upstream.Open(registry.URL(), upstream.Options{})
	must.Do(t, err)
	f.options.Registry = new(other.AsUser(nil))
	registry.SeedSchema("t-value", 1, 1, sr.Schema{Schema: `"long"`})
	registry.SeedSchema("p-value", 1, 2, sr.Schema{Schema: `syntax = "proto3";`, Type: sr.TypeProtobuf})
	produce := func(value ...byte) { f.produce([]*kgo.Record{{Key: []byte("k"), Value: value}}) }

	produce(0, 0, 0, 0, 2, 0)
	f.expect(verify.Unverified, "schema 2 is not Avro")
	produce(0, 0, 0, 0, 1, 2)
	produce(0, 0, 0, 0, 1, 2, 2)
	produce(0, 0, 0, 0, 9, 2)
	f.expect(verify.Faulty, "value cannot be read: schema 2 is not Avro", "value does not fit the schema", "value names schema 9, which the registry does not have")
	registry.Close()
	f.expect(verify.Unverified, "gave no usable answer")
}

func TestItSignsInOverTLS(t *testing.T) {
	server := httptest.NewTLSServer(nil) // for its certificate
	server.Close()
	reader := kfake.ACL{Resource: kmsg.ACLResourceTypeTopic, Name: "t", Pattern: kmsg.ACLResourcePatternTypeLiteral, Operation: kmsg.ACLOperationRead, Allow: true}
	looker := reader
	looker.Operation = kmsg.ACLOperationDescribe
	options := []kfake.Opt{
		kfake.TLS(&tls.Config{Certificates: server.TLS.Certificates}), kfake.EnableSASL(), kfake.EnableACLs(),
		kfake.Superuser("PLAIN", "root", "p"), kfake.User("PLAIN", "looker", "p", looker), kfake.User("PLAIN", "stranger", "p"),
	}
	for _, mechanism := range topic.Mechanisms() {
		options = append(options, kfake.User(mechanism, mechanism, "p", reader))
	}
	f := start(t, options...)
	f.secure = &tls.Config{RootCAs: x509.NewCertPool()}
	f.secure.RootCAs.AddCert(server.Certificate())
	f.produce([]*kgo.Record{change(1, 1, 1)}, kgo.DialTLSConfig(f.secure), kgo.SASL(plain.Auth{User: "root", Pass: "p"}.AsMechanism()))

	for _, mechanism := range topic.Mechanisms() {
		f.settings.Mechanism, f.settings.User, f.settings.Password = mechanism, mechanism, "p"
		f.expect(verify.Clean)
	}
	f.settings.Mechanism = "PLAIN"
	for _, f.settings.User = range []string{"looker", "stranger"} {
		f.expect(verify.Unverified, "deny this user")
	}
	f.secure = &tls.Config{RootCAs: x509.NewCertPool()}
	f.expect(verify.Unverified, "certificate")
}

func TestAPartitionWithNoLeaderIsNotClean(t *testing.T) {
	f := start(t, kfake.NumBrokers(1))
	f.produce([]*kgo.Record{change(1, 1, 1)})
	f.broker.ControlKey(kmsg.Metadata.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.broker.KeepControl()
		response, _ := request.ResponseKind().(*kmsg.MetadataResponse)
		partitions := []kmsg.MetadataResponseTopicPartition{{Partition: 0}, {Partition: 1, Leader: -1, ErrorCode: kerr.LeaderNotAvailable.Code}}
		response.Topics = []kmsg.MetadataResponseTopic{{Topic: new("t"), Partitions: partitions}}
		return response, nil, true
	})
	f.options.Timeout = time.Second
	f.expect(verify.Unverified, "partition 1 has no leader")
}

func TestABrokerThatStopsAnsweringIsNotClean(t *testing.T) {
	f := start(t)
	f.produce([]*kgo.Record{change(1, 1, 1)})
	f.broker.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		f.broker.KeepControl()
		return nil, nil, true
	})
	f.options.Timeout = time.Second
	f.expect(verify.Unverified, "read partition 0 at offset 0", "no answer within 1s")
}

func TestItFollowsALeaderThatMoves(t *testing.T) {
	f := start(t, kfake.NumBrokers(2))
	f.produce([]*kgo.Record{change(1, 1, 1)})
	other := 1 - f.broker.LeaderFor("t", 0)
	f.broker.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		f.broker.DropControl()
		f.broker.SleepControl(func() { _ = f.broker.MoveTopicPartition("t", 0, other) }) // which is checked below
		return nil, nil, false
	})
	if f.expect(verify.Clean, "Records:1"); f.broker.LeaderFor("t", 0) != other {
		t.Error("the leader has not moved")
	}
}

func TestANamedFieldLeavesTheStreamsOtherOne(t *testing.T) {
	f := start(t)
	f.produce([]*kgo.Record{{Key: []byte(`{"id":1}`), Value: []byte(`{"id":1,"gone":true,"a":1,"b":1}`)}})
	f.options.Stream = schematest.Of("key(id) cdc(gone,a) id:long gone:boolean a:long b:long")
	f.options.CDC.OrderingFieldName = "b"
	f.expect(verify.Clean, "Rows:0", "Ordering:b")
	f.options.CDC.DeletionFieldName = "typo"
	f.expect(verify.Unverified, "no record has the deletion field typo")
}

func TestJSONMustFitItsSchemaAndTheStream(t *testing.T) {
	const typed = `{"schema":{"type":"struct","fields":[{"field":"n","type":"int32"}]},"payload":{"n":%s}}`
	for value, want := range map[string]string{
		fmt.Sprintf(typed, `"abc"`): "does not fit the schema", fmt.Sprintf(typed, "null"): "does not fit the schema",
		`{"n":"abc"}`: "n has a value of another type", `{"n":`: "cannot be read",
	} {
		f := start(t)
		f.options.Stream = schematest.Of("n:long?")
		f.produce([]*kgo.Record{{Key: []byte("a"), Value: fmt.Appendf(nil, typed, "1")}, {Key: []byte("b"), Value: []byte(`{"n":null}`)}})
		f.expect(verify.Clean)
		f.produce([]*kgo.Record{{Key: []byte("c"), Value: []byte(value)}})
		f.expect(verify.Faulty, "TOPIC_RECORD_INVALID Count:1", want)
	}
}

func TestKeysOfEveryLengthAreToldApart(t *testing.T) {
	f := start(t)
	var records []*kgo.Record
	for length := range 300 {
		for partition := range int32(2) {
			records = append(records, &kgo.Record{Key: fmt.Appendf(nil, `{"a":%q,"b":1}`, strings.Repeat("x", length)), Value: []byte("{}"), Partition: partition})
		}
	}
	f.produce(records)
	f.expect(verify.Faulty, "Keys:300", "TOPIC_KEY_SPLIT Count:300", "b=1")
}

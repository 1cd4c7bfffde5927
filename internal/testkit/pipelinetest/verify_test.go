package pipelinetest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamschema/registry/internal/testkit/must"
)

// These are the tests of "topic verify" on what Debezium has written.

const hundredItems = `
	CREATE TABLE item (id int PRIMARY KEY, name text, qty int DEFAULT 5); ALTER TABLE item REPLICA IDENTITY FULL;
	INSERT INTO item SELECT n, 'private ' || n, n FROM generate_series(1, 100) n;
	CREATE PUBLICATION shop FOR TABLE item;`

var (
	inJSON = settings{
		"key.converter": "org.apache.kafka.connect.json.JsonConverter", "value.converter": "org.apache.kafka.connect.json.JsonConverter",
		"value.converter.replace.null.with.default": "false",
	}
	inBareJSON = inJSON.with(settings{"key.converter.schemas.enable": "false", "value.converter.schemas.enable": "false"})
)

// inEachFormat runs a test for each way in which a connector may write its records.
func inEachFormat(t *testing.T, test func(t *testing.T, format settings)) {
	t.Helper()
	for name, format := range map[string]settings{"Avro": {}, "JSON": inJSON, "bare JSON": inBareJSON} {
		t.Run(name, func(t *testing.T) { test(t, format) })
		t.Run(name+" in envelopes", func(t *testing.T) {
			withEnvelope := settings{"transforms": ""}
			maps.Copy(withEnvelope, format)
			test(t, withEnvelope)
		})
	}
}

func TestVerifyFindsAHealthyTopicClean(t *testing.T) {
	inEachFormat(t, func(t *testing.T, format settings) {
		p := newPipeline(t, hundredItems, format).start()
		p.write("UPDATE item SET qty = NULL WHERE id <= 30; DELETE FROM item WHERE id > 90; INSERT INTO item VALUES (95, 'again', 1)")
		p.write("UPDATE item SET id = id + 1000 WHERE id <= 5")
		p.write("ALTER TABLE item ADD note text; UPDATE item SET note = 'new' WHERE id = 50")
		v := p.compare("item").isClean()
		if v.Keys != 105 || v.Rows != 91 || v.Source.Rows != 91 || len(v.Source.Columns) != 4 || v.Ordering != "__ts_ns" {
			t.Errorf("it counts wrongly: %s", v.json)
		}
		p.write("ALTER TABLE item ALTER name TYPE text USING CASE id WHEN 7 THEN 'other' ELSE name END")
		p.compare("item").hasOnly("ROWS_DIFFER").has("ROWS_DIFFER", 1, "name has another value")
	})
}

// splitIn counts the ids that a topic has on more than one partition. Their Avro is the same for an int and a long.
func (p *pipeline) splitIn(topic string) (count int) {
	partitions := map[string][]int32{}
	for _, r := range p.records(topic) {
		if id := string(r.Key[5:]); !slices.Contains(partitions[id], r.Partition) {
			partitions[id] = append(partitions[id], r.Partition)
			count += min(len(partitions[id])-1, 1)
		}
	}
	return count
}

func TestVerifyFindsAWiderKey(t *testing.T) {
	p := newPipeline(t, hundredItems).start()
	widened := time.Now().Truncate(time.Millisecond)
	p.write("ALTER TABLE item ALTER id TYPE bigint; UPDATE item SET qty = 0 WHERE id <= 10")
	p.verify("item").has("KEY_RESPELLED", 90, "only under a form of key")

	p.write("DELETE FROM item")
	v, split := p.compare("item").hasOnly("KEY_SPLIT", "KEY_RESPELLED"), p.splitIn(p.topic("item"))
	f := v.has("KEY_SPLIT", split, "(id int) are placed by murmur2 (Java and Kafka Connect) over 3", "(id long) are placed by murmur2", fmt.Sprint(split, " deleted rows"))
	v.has("KEY_RESPELLED", 100, "100 deleted", "(id int) to schema")
	if f.Began.Before(widened) || len(f.Examples[0].Records) != 2 || !strings.HasPrefix(f.Examples[0].Key, "id=") || strings.Contains(v.json, "private") {
		t.Errorf("it began at %s: %s", widened, v.json)
	}
	// With no registry, the bytes after the id still show it.
	runVerify(t, p.topic("item")).has("KEY_SPLIT", split)
}

func TestVerifyFindsAKeyWhoseJSONSchemaHasChanged(t *testing.T) {
	p := newPipeline(t, hundredItems, inJSON).start()
	p.write("ALTER TABLE item ALTER id SET DEFAULT 0; UPDATE item SET qty = 0")
	p.compare("item").hasOnly("KEY_SPLIT", "KEY_RESPELLED").has("KEY_RESPELLED", 100, "100 outdated")
}

func TestVerifyFindsAKeyOfOtherColumns(t *testing.T) {
	p := newPipeline(t, hundredItems).start()
	p.write("ALTER TABLE item DROP CONSTRAINT item_pkey, ADD PRIMARY KEY (id, name)")
	p.write("DELETE FROM item WHERE id = 1")
	p.verify("item").hasOnly("KEY_RESPELLED").has("KEY_RESPELLED", 100, "(id int, name string)")
}

func TestVerifyFindsAddedPartitions(t *testing.T) {
	p := newPipeline(t, hundredItems).start()
	p.stop()
	must.Do(t, must.Get(kadm.NewClient(p.ticks).UpdatePartitions(t.Context(), 7, p.topic("item")))(t).Error())
	p.start().write("UPDATE item SET qty = 0")
	p.compare("item").hasOnly("KEY_SPLIT").has("KEY_SPLIT", p.splitIn(p.topic("item")), "over 3 partitions, and then by murmur2 (Java and Kafka Connect) over 7")
}

func TestVerifyFindsEachFormOfThePlaceholder(t *testing.T) {
	const many = "FROM generate_series(1, 3000) n)"
	large := map[string]string{
		"text": longText, "bytea": "(" + longText + ")::bytea", "jsonb": "to_jsonb(" + longText + ")",
		"text[]": "ARRAY(SELECT md5(n::text) " + many, "bytea[]": "ARRAY(SELECT md5(n::text)::bytea " + many, "uuid[]": "ARRAY(SELECT md5(n::text)::uuid " + many,
		"int[]": "ARRAY(SELECT hashint4(n) " + many, "bigint[]": "ARRAY(SELECT hashint4(n)::bigint " + many, "hstore": "hstore('a', " + longText + ")",
	}
	create, columns := "CREATE EXTENSION hstore; CREATE TABLE doc (id int PRIMARY KEY, n int); CREATE PUBLICATION shop FOR TABLE doc;", []string{}
	for i, name := range slices.Sorted(maps.Keys(large)) {
		columns = append(columns, fmt.Sprint("c", i))
		create += fmt.Sprintf("ALTER TABLE doc ADD c%d %s; INSERT INTO doc (id, c%[1]d) VALUES (%[1]d, %[3]s);", i, name, large[name])
	}
	for name, modes := range map[string]settings{
		"Avro": {}, "JSON": inJSON, "bare JSON": inBareJSON,
		"maps": {"hstore.handling.mode": "map"}, "its own text": {"unavailable.value.placeholder": "not here at all"},
	} {
		t.Run(name, func(t *testing.T) {
			flags := []string{"--placeholder", cmp.Or(modes["unavailable.value.placeholder"], "__debezium_unavailable_value")}
			p := newPipeline(t, create, modes).start()
			p.verify("doc", flags...).isClean()
			p.write("UPDATE doc SET n = 1")
			p.verify("doc", flags...).hasOnly("PARTIAL_ROW").has("PARTIAL_ROW", len(large), strings.Join(columns, ", "))
			p.write("ALTER TABLE doc REPLICA IDENTITY FULL; UPDATE doc SET n = 2")
			p.compare("doc", flags...).isClean()
		})
	}
}

func TestVerifyFindsInvalidRecords(t *testing.T) {
	p := newPipeline(t, hundredItems+`
		CREATE TABLE keyless (n int); INSERT INTO keyless VALUES (1), (2);
		CREATE TABLE masked (email text PRIMARY KEY); INSERT INTO masked VALUES ('a'), ('b'), ('c');
		ALTER PUBLICATION shop ADD TABLE keyless, masked`, settings{"column.mask.with.4.chars": "public.masked.email"}).start()
	p.verify("keyless").hasOnly("RECORD_INVALID").has("RECORD_INVALID", 2, "no key")
	p.verify("masked").hasOnly("RECORD_INVALID").has("RECORD_INVALID", 3, "differ in email")

	c := newCI(t, p.database, p.settings)
	pull := func() []string {
		c.pass(`rm -rf schemas; registry pull "$DATABASE_URL" schemas --connector connector.json --table item --deletion-field __deleted --ordering-field __ts_ns`)
		return []string{"--stream", c.pathOf(p.topic("item"))}
	}
	p.compare("item", pull()...).isClean()
	p.write("INSERT INTO item VALUES (0, NULL)")
	p.write("UPDATE item SET name = '' WHERE id = 0; ALTER TABLE item ALTER name SET NOT NULL")
	p.compare("item", pull()...).hasOnly("RECORD_INVALID").has("RECORD_INVALID", 1, "the required field name is null")
	p.write("ALTER TABLE item ALTER qty TYPE text")
	p.verify("item", pull()...).has("RECORD_INVALID", 101, "at qty")
}

func TestVerifyFindsWhatNoSchemaShows(t *testing.T) {
	t.Run("a truncation", func(t *testing.T) {
		p := newPipeline(t, hundredItems).start()
		p.write("TRUNCATE item; INSERT INTO item VALUES (1)")
		p.verify("item").isClean()
		p.compare("item").hasOnly("ROWS_DIFFER").has("ROWS_DIFFER", 99, "not in public.item", "truncated")
	})
	t.Run("keys that were rewritten", func(t *testing.T) {
		p := newPipeline(t, hundredItems).start()
		p.write("ALTER TABLE item ALTER id TYPE int USING id + 1000")
		v := p.compare("item").hasOnly("ROWS_DIFFER")
		v.has("ROWS_DIFFER", 100, "missing from the topic", "rewritten in place")
		v.has("ROWS_DIFFER", 100, "not in public.item", "rewritten in place")
	})
	t.Run("a null that is sent as a default", func(t *testing.T) {
		p := newPipeline(t, hundredItems, settings{"value.converter.ignore.default.for.nullables": ""}).start()
		p.write("UPDATE item SET qty = NULL WHERE id <= 4")
		p.compare("item").hasOnly("ROWS_DIFFER").has("ROWS_DIFFER", 4, "qty has a value where the table has null")
	})
	t.Run("a type that Debezium sends only in its snapshot", func(t *testing.T) {
		p := newPipeline(t, hundredItems+"ALTER TABLE item ALTER name TYPE name").start()
		p.write("UPDATE item SET qty = 0 WHERE id <= 4")
		p.compare("item").hasOnly("ROWS_DIFFER").has("ROWS_DIFFER", 4, "name has another value")
	})
	t.Run("dropped records", func(t *testing.T) {
		p := newPipeline(t, hundredItems, settings{"skipped.operations": "c,u"}).start()
		p.write("INSERT INTO item VALUES (101), (102); UPDATE item SET name = 'secret' WHERE id <= 3")
		v := p.compare("item").hasOnly("ROWS_DIFFER")
		v.has("ROWS_DIFFER", 2, "missing from the topic")
		v.has("ROWS_DIFFER", 3, "name has another value")
		if strings.Contains(v.json, "secret") || strings.Contains(v.json, "private") {
			t.Errorf("it shows a value: %s", v.json)
		}
	})
}

func TestVerifyWaitsForATableUnderLoad(t *testing.T) {
	p := newPipeline(t, hundredItems, settings{"max.batch.size": "20"}).start()
	ctx, stop := context.WithCancel(t.Context())
	stopped, conn := make(chan int), p.connect()
	go func() {
		n := 0
		for ; ctx.Err() == nil; n++ {
			const work = "UPDATE item SET qty = %d WHERE id <= 3 OR id = %[1]d %% 100; INSERT INTO item VALUES (%[1]d + 1000); DELETE FROM item WHERE id = %[1]d + 990; SELECT pg_sleep(0.002)"
			if _, err := conn.Exec(t.Context(), fmt.Sprintf(work, n)); err != nil {
				t.Error(err)
			}
		}
		stopped <- n
	}()
	for range 5 {
		p.verify("item", "--source", p.url, "--settle", "1m").isClean()
	}
	stop()
	if writes := <-stopped; writes < 5 {
		t.Errorf("there were only %d writes", writes)
	}
}

func TestVerifyDoesNotJudgeTheRowsOfAStoppedConnector(t *testing.T) {
	p := newPipeline(t, hundredItems).start()
	p.stop()
	p.exec("UPDATE item SET qty = 0 WHERE id <= 2")
	p.compare("item").isUnverified("2 rows did not settle")
	p.start().compare("item").isClean()
}

func TestVerifyNeverCallsARowCleanThatKeepsChangingWrongly(t *testing.T) {
	p := newPipeline(t, hundredItems, settings{"value.converter.ignore.default.for.nullables": ""}).start()
	p.write("UPDATE item SET qty = NULL WHERE id = 1")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	conn := p.connect()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for ctx.Err() == nil {
			_, _ = conn.Exec(ctx, "UPDATE item SET name = random() WHERE id = 1; SELECT pg_sleep(0.005)") // which fails at the end
		}
	}()
	if v := p.compare("item"); v.Status == "clean" || !strings.Contains(v.json, "id=1") {
		t.Errorf("it says %s", v.json)
	}
	stop()
	<-stopped
}

func TestVerifyKnowsTheEpochsPlace(t *testing.T) {
	p := newPipeline(t, hundredItems)
	c := newCI(t, p.database, p.settings)
	c.guard(p)
	p.start()
	set := func(flags string) verified {
		c.pass("registry topic set " + p.topic("item") + " " + flags)
		return p.verify("item", "--server", c.server.GRPCAddr, "--stream", p.topic("item"))
	}
	set("--partitions 3 --partitioner murmur2").isClean()
	set("--key-id 99 --acknowledge KEY_ID_CHANGED --reason test").hasOnly("PLACE_DIFFERS").has("PLACE_DIFFERS", 100, "key id, 99")
	v := set("--partitions 4 --acknowledge PARTITIONS_CHANGED --reason test").hasOnly("PLACE_DIFFERS")
	v.has("PLACE_DIFFERS", 1, "has 3 partitions, and the epoch 4")
	if !strings.Contains(v.json, "the epoch's partitioner, murmur2") {
		t.Errorf("it says %s", v.json)
	}
}

func TestVerifyComparesKeysThatAreNoRecords(t *testing.T) {
	const create = "CREATE TABLE t (id %s PRIMARY KEY, n real); INSERT INTO t SELECT n, n / 10.0 FROM generate_series(1, 9) n; CREATE PUBLICATION shop FOR TABLE t"
	bare := inBareJSON.with(settings{"transforms": "flatten,id", "transforms.id.type": "org.apache.kafka.connect.transforms.ExtractField$Key", "transforms.id.field": "id"})
	// The harness's own ticks have keys without that field.
	bare = bare.with(settings{"predicates": "table", "predicates.table.type": "org.apache.kafka.connect.transforms.predicates.TopicNameMatches", "predicates.table.pattern": ".*[.]t", "transforms.id.predicate": "table"})
	newPipeline(t, fmt.Sprintf(create, "text"), bare).start().compare("t").isClean()
	newPipeline(t, fmt.Sprintf(create, "int"), bare).start().compare("t").isClean()

	p := newPipeline(t, fmt.Sprintf(create, "int")).start()
	p.write("ALTER TABLE t ALTER n TYPE float8")
	p.compare("t").isClean()
}

func TestVerifyComparesWhatOtherProducersWrite(t *testing.T) {
	d := newDatabase(t, "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'right'), (2, NULL)")
	compare := func(keysAndValues ...string) verified {
		topic := newTopic(t, 1)
		for pair := range slices.Chunk(keysAndValues, 2) {
			must.Do(t, newKafkaClient(t).ProduceSync(t.Context(), &kgo.Record{Topic: topic, Key: []byte(pair[0]), Value: []byte(pair[1])}).FirstErr())
		}
		return runVerify(t, topic, "--source", d.url, "--table", "t", "--settle", "0s")
	}
	compare("1", `{"id":1,"v":"right"}`, "2", `{"id":2}`).isClean()
	compare("1", `{"id":1,"v":"wrong"}`, "2", `{"id":2}`).has("ROWS_DIFFER", 1, "v has another value")
	compare("\x00\x00\x00\x01", `{"id":1}`).isUnverified("none is the text of a row's key")
}

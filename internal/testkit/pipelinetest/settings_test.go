package pipelinetest

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/testkit/must"
)

func TestPullWritesTheTopicsKeysAndFieldsOfItsConnector(t *testing.T) {
	const sql = `
		CREATE SCHEMA "Back Office";
		CREATE TABLE "Back Office"."día" ("1st" int PRIMARY KEY, "unit price" int, "größe_m" int, "€😀" int);
		CREATE TABLE lines (a int, b int, c int NOT NULL, secret text, PRIMARY KEY (b, a));
		CREATE TABLE shard_1 (id int PRIMARY KEY); CREATE TABLE shard_2 (id int PRIMARY KEY);
		CREATE TABLE indexed (a int NOT NULL, b int NOT NULL, c int NOT NULL, d int);
		CREATE UNIQUE INDEX z ON indexed (a); CREATE UNIQUE INDEX m ON indexed (c, b) INCLUDE (d); CREATE UNIQUE INDEX a ON indexed (abs(a));
		CREATE TABLE clustered (a int NOT NULL UNIQUE, b int NOT NULL UNIQUE); CLUSTER clustered USING clustered_b_key;
		CREATE TABLE partly (a int NOT NULL, b int NOT NULL UNIQUE); CREATE UNIQUE INDEX b ON partly (a) WHERE a > 0;
		CREATE TABLE keyless (a int);
		CREATE PUBLICATION shop FOR ALL TABLES;`
	const writes = `
		INSERT INTO "Back Office"."día" VALUES (#); INSERT INTO lines VALUES (#, #, #); INSERT INTO shard_1 VALUES (#); INSERT INTO shard_2 VALUES (#);
		INSERT INTO indexed VALUES (#, #, #); INSERT INTO clustered VALUES (#, #); INSERT INTO partly VALUES (#, #); INSERT INTO keyless VALUES (#);`
	router := func(class, pattern, replacement string) settings {
		return settings{
			"transforms": "route,flatten", "transforms.route.type": class,
			"transforms.route.regex": pattern, "transforms.route.replacement": replacement,
			"transforms.route.topic.regex": pattern, "transforms.route.topic.replacement": replacement,
		}
	}
	const kafkas, debeziums = "org.apache.kafka.connect.transforms.RegexRouter", "io.debezium.transforms."

	for name, changes := range map[string]settings{
		"the manual's":      {},
		"an envelope":       enveloped,
		"Unicode in names":  {"field.name.adjustment.mode": "avro_unicode", "schema.name.adjustment.mode": "avro_unicode"},
		"another delimiter": {"topic.delimiter": "_", "transforms": "ticks,flatten", "transforms.ticks.type": kafkas, "transforms.ticks.regex": "(.*)_message", "transforms.ticks.replacement": "$1.message"},
		"included tables":   {"table.include.list": `PUBLIC\.shard_\d{1\,2}, public.lines`, "column.include.list": `.*\.(id|a|b)`},
		"excluded tables":   {"schema.exclude.list": "back.*", "table.exclude.list": "public.shard", "column.exclude.list": "public.lines.secret"},
		"chosen keys":       {"message.key.columns": `public.lines:c,a;(.*).keyless:a;public.shard_1:missing`},
		"added fields": {
			"transforms.flatten.add.fields": "op,source.ts_ms,lsn:position,table,transaction.id,total_order,snapshot", "transforms.flatten.add.fields.prefix": "__dbz_",
			"transforms.flatten.delete.tombstone.handling.mode": "",
		},
		"Kafka's router":    router(kafkas, `([^.]+)\.public\.(l.*)`, `$1_cdc.$2_v2`),
		"Debezium's router": router(debeziums+"ToLogicalTopicRouter", `(.*)shard_\d+`, "$1shards"),
		"its older router":  router(debeziums+"ByLogicalTableRouter", `(.*)shard_\d+`, "$1shards"),
		"a router with short names": router(debeziums+"ToLogicalTopicRouter", `(.*)shard_\d+`, "$1shards").
			with(settings{"transforms.route.key.field.regex": `.*_(\d+)`, "transforms.route.key.field.replacement": "s$1"}),
		"a router that adds no field": router(debeziums+"ToLogicalTopicRouter", `(.*)shard_\d+`, "$1shards").
			with(settings{"transforms.route.key.enforce.uniqueness": "false"}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPipeline(t, sql+strings.ReplaceAll(writes, "#", "1"), changes).start()
			p.write(strings.ReplaceAll(writes, "#", "2"))
			c := newCI(t, p.database, p.settings)
			c.pass(`registry pull "$DATABASE_URL" schemas --connector connector.json`)

			var files []string
			for _, path := range must.Get(filepath.Glob(c.pathOf("*")))(t) {
				files = append(files, strings.TrimSuffix(filepath.Base(path), ".json"))
			}
			slices.Sort(files)
			topics := slices.DeleteFunc(must.Get(kadm.NewClient(p.ticks).ListTopics(t.Context()))(t).Names(), func(topic string) bool {
				return !strings.HasPrefix(topic, p.name) || topic == p.name+".message"
			})
			if !slices.Equal(files, topics) {
				t.Fatalf("the files are %v, and the topics %v", files, topics)
			}
			for _, topic := range topics {
				p.expectFile(c, topic)
			}
		})
	}
}

// expectFile checks a topic's file against each key and value that the connector has registered.
func (p *pipeline) expectFile(c *ci, topic string) {
	p.t.Helper()
	file := c.file(topic)
	keys := p.registered(topic + "-key")
	if (len(keys) == 0) != (len(file.KeyFieldNames) == 0) || len(keys) > 1 {
		p.t.Errorf("%s has the key %v, and registers %v", topic, file.KeyFieldNames, keys)
	}
	for _, avro := range keys {
		key := imported(p.t, avro)
		if !slices.Equal(mapping.Names(key.Fields), file.KeyFieldNames) {
			p.t.Errorf("%s has the key %v, and registers %s", topic, file.KeyFieldNames, avro)
		}
		field, _ := file.Field(key.Fields[0].Name)
		if record := fieldmeta.SpellingOf(field.Metadata).Record; !strings.Contains(avro, `"connect.name":"`+record+`"`) {
			p.t.Errorf("%s has the key's record %s, and registers %s", topic, record, avro)
		}
	}
	// A router's field is in the key alone, and comes last.
	if last := file.Fields[len(file.Fields)-1]; strings.HasPrefix(last.Name, "__dbz__") {
		column, _ := fieldmeta.ColumnOf(last.Metadata)
		for _, m := range p.read(topic) {
			if !slices.ContainsFunc(column.Labels, func(label string) bool { return strings.HasSuffix(m.key, label) }) {
				p.t.Errorf("%s has the key %q, and the file has %v", topic, m.key, column.Labels)
			}
		}
		file.Fields = file.Fields[:len(file.Fields)-1]
	}
	for _, avro := range p.registered(topic + "-value") {
		if sent, pulled := shapes(imported(p.t, avro), nil), shapes(file, nil); !slices.Equal(sent, pulled) {
			p.t.Errorf("%s registers\n%s\nand the file has\n%s", topic, strings.Join(sent, "\n"), strings.Join(pulled, "\n"))
		}
	}
}

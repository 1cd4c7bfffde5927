package pipelinetest

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamschema/registry/internal/testkit/must"
)

// A recording has the schemas that Confluent's AvroConverter 8.3.1 registered for a table.
type recording struct {
	SQL  string
	Runs []struct {
		Topic      string
		Settings   settings
		Key, Value any
	}
}

func readRecording(t *testing.T) (r recording) {
	t.Helper()
	must.Do(t, json.Unmarshal(must.Get(os.ReadFile("testdata/recorded.json"))(t), &r))
	return r
}

// unsafe takes the manual's settings back to Debezium's defaults.
var unsafe = settings{
	"transforms": "", "publication.autocreate.mode": "", "schema.name.adjustment.mode": "", "field.name.adjustment.mode": "",
	"value.converter.ignore.default.for.nullables": "", "event.converting.failure.handling.mode": "",
}

func TestTheStandInRegistersWhatConfluentsConverterDoes(t *testing.T) {
	recorded := readRecording(t)
	for _, run := range recorded.Runs {
		t.Run(run.Topic, func(t *testing.T) {
			t.Parallel()
			prefix := run.Settings["topic.prefix"]
			p := newPipeline(t, recorded.SQL, unsafe, run.Settings.with(settings{"topic.prefix": ""})).start()
			for suffix, want := range map[string]any{"-key": run.Key, "-value": run.Value} {
				var got any
				must.Do(t, json.Unmarshal([]byte(strings.ReplaceAll(p.registered(p.topic("orders") + suffix)[0], p.name, prefix)), &got))
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("%s (-recorded +registered):\n%s", suffix, diff)
				}
			}
		})
	}
}

// awkwardTables have what Debezium describes otherwise than a catalog does.
const awkwardTables = `
	CREATE TABLE blobs (id bytea PRIMARY KEY, n serial, tag text NOT NULL DEFAULT md5('a'), doc jsonb NOT NULL DEFAULT jsonb_build_array(),
		wait interval NOT NULL DEFAULT '1 day', place point, day date NOT NULL DEFAULT current_date, done boolean NOT NULL DEFAULT false);
	COMMENT ON COLUMN blobs.n IS 'A count';
	CREATE TABLE readings (at float8 PRIMARY KEY);
	CREATE TABLE tokens (id uuid PRIMARY KEY DEFAULT gen_random_uuid());
	CREATE TABLE codes (code text NOT NULL UNIQUE); ALTER TABLE codes REPLICA IDENTITY FULL;`

const awkwardWrites = `INSERT INTO orders (total) VALUES (2); INSERT INTO blobs (id) VALUES (random()::text::bytea); INSERT INTO readings VALUES (random());
	INSERT INTO tokens DEFAULT VALUES; INSERT INTO codes VALUES (random());`

var awkwardNames = []string{"orders", "blobs", "readings", "tokens", "codes"}

func (c *ci) versions(p *pipeline) (numbers []int32) {
	for _, table := range awkwardNames {
		numbers = append(numbers, c.head(p.topic(table)).Ref.Number)
	}
	return numbers
}

// eachForm runs a test for each way in which a connector and a pull may be set up. The connector is yet to start.
func eachForm(t *testing.T, test func(t *testing.T, p *pipeline, c *ci, pull string)) {
	const cdc = " --deletion-field __deleted --ordering-field "
	recorded := readRecording(t)
	for name, form := range map[string]struct {
		settings []settings
		flags    string
	}{
		"the manual's":       {[]settings{{"publication.autocreate.mode": ""}}, "--connector connector.json" + cdc + "__ts_ns"},
		"more added fields":  {[]settings{{"publication.autocreate.mode": "", "transforms.flatten.add.fields": "op,ts_ns,table"}}, "--connector connector.json" + cdc + "__ts_ns"},
		"flattened, no file": {[]settings{unsafe, recorded.Runs[1].Settings.with(settings{"topic.prefix": ""})}, "--prefix PREFIX" + cdc + "__lsn"},
		"enveloped, no file": {[]settings{unsafe}, "--prefix PREFIX" + cdc + "__lsn"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPipeline(t, recorded.SQL+awkwardTables+awkwardWrites, form.settings...)
			c := newCI(t, p.database, p.settings)
			c.guard(p)
			test(t, p, c, `registry pull "$DATABASE_URL" schemas `+strings.Replace(form.flags, "PREFIX", p.name, 1))
		})
	}
}

// expectRest checks that neither the connector nor CI moves a head any more, once the connector has started.
func expectRest(t *testing.T, p *pipeline, c *ci, pull string) {
	t.Helper()
	before := c.versions(p)
	p.start().write(awkwardWrites)
	c.pass(pull + " && registry apply schemas")
	if after := c.versions(p); !slices.Equal(before, after) {
		t.Errorf("the heads of %v have gone from %v to %v", awkwardNames, before, after)
	}
	for _, table := range awkwardNames {
		if keys := p.registered(p.topic(table) + "-key"); len(keys) != 1 {
			t.Errorf("%s has the keys %v", table, keys)
		}
	}
}

func TestAPulledStreamTakesItsConnector(t *testing.T) {
	eachForm(t, func(t *testing.T, p *pipeline, c *ci, pull string) {
		c.pass(pull + " && registry apply schemas")
		expectRest(t, p, c, pull)
	})
}

func TestAConnectorsStreamNeedsOnlyCDCTurnedOn(t *testing.T) {
	eachForm(t, func(t *testing.T, p *pipeline, c *ci, pull string) {
		p.start()
		c.pass(pull)
		printed, _ := c.run("registry apply schemas --dry-run")
		if rules := rulesIn(printed, "GATED", "BREAKING", "WARNING"); !slices.Equal(rules, []string{"CDC_ENABLED"}) {
			t.Fatalf("apply printed:\n%s", printed)
		}
		c.pass("registry apply schemas --propose --reason 'It is a table' && registry apply schemas")
		p.stop()
		expectRest(t, p, c, pull)
	})
}

func TestAStreamThatTheLastReleasePulledTakesItsConnector(t *testing.T) {
	recorded := readRecording(t)
	for _, run := range recorded.Runs {
		t.Run(run.Topic, func(t *testing.T) {
			t.Parallel()
			p := newPipeline(t, recorded.SQL+awkwardTables+awkwardWrites, unsafe, run.Settings.with(settings{"topic.prefix": ""}))
			c := newCI(t, p.database, p.settings)
			c.guard(p)
			must.Do(t, os.Mkdir(c.dir+"/schemas", 0o700))
			for _, table := range awkwardNames {
				must.Do(t, os.WriteFile(c.pathOf(p.topic(table)), must.Get(os.ReadFile("testdata/46c3b91/public."+table+".json"))(t), 0o600))
			}
			c.pass("registry apply schemas")
			p.start().write(awkwardWrites)
			for _, table := range awkwardNames {
				// That release took codes for a table with no key, and so gave it none of the fields that flattening adds.
				if head := c.head(p.topic(table)); head.Epoch != 1 || head.Ref.Number != 1 && table != "codes" {
					t.Errorf("%s is at version %d, in epoch %d", table, head.Ref.Number, head.Epoch)
				}
			}
		})
	}
}

func TestTheProxyKeepsARespelledKeysIDAndStopsAWiderOne(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, guardFunction+"CREATE TABLE t (id serial PRIMARY KEY, n int); CREATE TABLE other (id int PRIMARY KEY);"+guardOf("t")+guardOf("other")+
		"INSERT INTO t (n) VALUES (1), (2); CREATE PUBLICATION shop FOR ALL TABLES")
	c, recipe := newCI(t, p.database, p.settings), manualRecipe(t)
	c.guard(p)
	c.pass(recipe.onMain())
	p.start().write("ALTER TABLE t ALTER id DROP DEFAULT; UPDATE t SET n = 3")
	if printed := c.pass(recipe.onPullRequest()); !slices.Equal(rulesIn(printed, "WARNING"), []string{"KEY_RESPELLED"}) {
		t.Errorf("the job printed:\n%s", printed)
	}
	if harm := p.difference(consumer{ordering: "__ts_ns"}, p.topic("t"), "t"); harm != "" {
		t.Error(harm)
	}

	p.exec("ALTER TABLE t ALTER id TYPE bigint; UPDATE t SET n = 4; INSERT INTO other VALUES (1)")
	if err := p.catchUp(); err == nil || !strings.Contains(err.Error(), "KEY_TYPE_CHANGED") || len(p.records(p.topic("other"))) > 0 {
		t.Errorf("the connector goes on, or fails with %v", err)
	}
}

func TestPuttingTheProxyBeforeARunningConnectorMovesNoRow(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, `CREATE TABLE t (id serial PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (n * 2) STORED); ALTER TABLE t REPLICA IDENTITY FULL;
		INSERT INTO t (n) SELECT generate_series(1, 20); CREATE PUBLICATION shop FOR ALL TABLES`).start()
	// Someone else has registered another spelling since, so the latest key is not the one in use.
	respelled := strings.Replace(p.registered(p.topic("t") + "-key")[0], `"name":"id"`, `"name":"id","doc":"The number"`, 1)
	_, _, err := p.upstream.RegisterSchema(p.topic("t")+"-key", sr.Schema{Schema: respelled})
	must.Do(t, err)

	p.stop()
	newCI(t, p.database, p.settings).guard(p)
	p.start()
	p.write("UPDATE t SET n = 0") // which lacks the generated column
	p.write("ALTER TABLE t DROP twice; DELETE FROM t WHERE id > 2")
	if harm := p.difference(consumer{ordering: "__ts_ns"}, p.topic("t"), "t"); harm != "" {
		t.Error(harm)
	}
}

func TestTheManualShowsTheSettingsThatAreTested(t *testing.T) {
	page, file := must.Get(os.ReadFile(repositoryRoot+"docs/debezium.md"))(t), must.Get(os.ReadFile(repositoryRoot+"examples/postgres/connector.json"))(t)
	if !strings.Contains(string(page), string(file)) {
		t.Error("docs/debezium.md does not have examples/postgres/connector.json as it is")
	}
}

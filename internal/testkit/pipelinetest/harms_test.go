package pipelinetest

import (
	"slices"
	"strings"
	"testing"
)

// guardFunction and guardOf make a table safe from TRUNCATE, and have Postgres log its whole rows.
const guardFunction = `CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no'; END $$;`

func guardOf(table string) string {
	return "ALTER TABLE " + table + " REPLICA IDENTITY FULL; CREATE TRIGGER guard BEFORE TRUNCATE ON " + table + " EXECUTE FUNCTION guard();"
}

// longText is too long and too random to be stored within its row.
const longText = "(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 300) i)"

func TestEachFindingIsAHarmThatItsSQLEnds(t *testing.T) {
	const (
		columns   = "(id int, n int, PRIMARY KEY (id))"
		rows      = "INSERT INTO t (id, n) VALUES (1, 1), (2, 2), (3, 3);"
		publish   = "CREATE PUBLICATION shop FOR TABLE t"
		byRoot    = " WITH (publish_via_partition_root)"
		usualWork = "UPDATE t SET n = n + 1; DELETE FROM t WHERE id = 2; INSERT INTO t (id, n) VALUES (4, NULL);"
	)
	sound := "CREATE TABLE t " + columns + ";" + guardOf("t") + rows
	partitioned := "CREATE TABLE t " + columns + ` PARTITION BY RANGE (id);
		CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (1) TO (3); CREATE TABLE t2 PARTITION OF t DEFAULT;` + guardOf("t1") + guardOf("t2") + rows
	onlyTheTable := settings{"table.include.list": "public.t"}

	for _, c := range []struct {
		name, sql, work string
		settings        settings
		// rules has those of the findings, with spaces between. With none, there must be no harm.
		rules string
	}{
		{name: "the manual's settings", sql: sound + "ALTER TABLE t ALTER n SET DEFAULT 7;" + publish, work: usualWork},
		{
			name: "nulls in the converter", sql: sound + "ALTER TABLE t ALTER n SET DEFAULT 7;" + publish, work: usualWork,
			settings: settings{"value.converter.ignore.default.for.nullables": ""}, rules: "SOURCE_NULL_BECOMES_DEFAULT",
		},
		{
			name: "nulls in the transform", sql: sound + "ALTER TABLE t ALTER n SET DEFAULT 7;" + publish, work: usualWork,
			settings: settings{"transforms.flatten.replace.null.with.default": ""}, rules: "SOURCE_NULL_BECOMES_DEFAULT",
		},
		{name: "TRUNCATE", sql: sound + "DROP TRIGGER guard ON t;" + publish, work: "TRUNCATE t", rules: "SOURCE_TRUNCATE_NOT_SENT"},
		{
			name: "a long value", work: usualWork, rules: "SOURCE_PARTIAL_ROWS",
			sql: sound + "ALTER TABLE t ADD body text, REPLICA IDENTITY DEFAULT; UPDATE t SET body = " + longText + ";" + publish,
		},
		{
			name: "an identity without the key", work: "DELETE FROM t WHERE id = 2", rules: "SOURCE_KEY_NOT_IN_IDENTITY",
			sql: sound + "ALTER TABLE t ALTER n SET NOT NULL; CREATE UNIQUE INDEX i ON t (n); ALTER TABLE t REPLICA IDENTITY USING INDEX i;" + publish,
		},
		{
			name: "a deferrable key", work: "UPDATE t SET id = id + 1", rules: "SOURCE_KEY_DEFERRABLE",
			sql: "CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, n int);" + guardOf("t") + rows + publish,
		},
		{name: "no key", sql: "CREATE TABLE t (id int, n int);" + guardOf("t") + rows + publish, work: usualWork, rules: "SOURCE_NO_KEY"},
		{
			name: "a unique index that allows null", work: "INSERT INTO t VALUES (4, NULL), (5, NULL)", rules: "SOURCE_NO_KEY",
			sql: "CREATE TABLE t (id int, n int UNIQUE);" + guardOf("t") + rows + publish,
		},
		{name: "a unique index as the key", sql: "CREATE TABLE t (id int NOT NULL UNIQUE, n int);" + guardOf("t") + rows + publish, work: usualWork},
		{
			name: "a chosen key that is not unique", sql: sound + publish, work: "UPDATE t SET n = 0",
			settings: settings{"message.key.columns": "public.t:n"}, rules: "SOURCE_NO_KEY",
		},
		{name: "a publication without deletes", sql: sound + publish + " WITH (publish = 'insert, update')", work: usualWork, rules: "SOURCE_ROWS_NOT_SENT"},
		{name: "a row filter", sql: sound + publish + " WHERE (id > 1)", work: usualWork, rules: "SOURCE_ROWS_NOT_SENT"},
		{
			name: "a table outside the publication", work: usualWork, rules: "SOURCE_ROWS_NOT_SENT",
			sql: sound + "CREATE TABLE other " + columns + ";" + guardOf("other") + "CREATE PUBLICATION shop FOR TABLE other",
		},
		{name: "partitions by the root", sql: partitioned + publish + byRoot, work: usualWork},
		{name: "partitions by themselves", sql: partitioned + publish, work: usualWork, rules: "SOURCE_PARTITION_TOPICS"},
		{
			name: "a partition outside the publication", sql: partitioned + "CREATE PUBLICATION shop FOR TABLE t1", work: usualWork,
			settings: onlyTheTable, rules: "SOURCE_PARTITION_TOPICS SOURCE_ROWS_NOT_SENT",
		},
		{name: "an unlogged partition", sql: partitioned + "ALTER TABLE t2 SET UNLOGGED;" + publish + byRoot, work: usualWork, rules: "SOURCE_ROWS_NOT_SENT"},
		{
			name: "partitions in the connector's own publication", sql: partitioned, work: usualWork,
			settings: settings{"publication.autocreate.mode": ""}, rules: "SOURCE_PARTITION_TOPICS",
		},
		{
			name: "partitions in its own, by the root", sql: partitioned, work: usualWork,
			settings: settings{"publication.autocreate.mode": "", "publish.via.partition.root": "true"},
		},
		{
			name: "a generated column", sql: sound + "ALTER TABLE t ADD twice int GENERATED ALWAYS AS (n * 2) STORED;" + publish, work: usualWork,
			rules: "SOURCE_COLUMN_NOT_SENT",
		},
		{
			name: "a value that cannot be converted", sql: sound + "ALTER TABLE t ADD due date;" + publish, work: "UPDATE t SET due = '0044-03-15 BC'",
			settings: settings{"event.converting.failure.handling.mode": ""}, rules: "CONNECTOR_DROPS_RECORDS",
		},
		{name: "skipped deletes", sql: sound + publish, work: usualWork, settings: settings{"skipped.operations": "d"}, rules: "CONNECTOR_DROPS_RECORDS"},
		{name: "no snapshot", sql: sound + publish, work: "DELETE FROM t WHERE id = 2", settings: settings{"snapshot.mode": "no_data"}, rules: "CONNECTOR_DROPS_RECORDS"},
		{
			name: "dropped deletes", sql: sound + publish, work: usualWork,
			settings: settings{"transforms.flatten.delete.tombstone.handling.mode": "drop"}, rules: "CONNECTOR_DROPS_RECORDS CONNECTOR_LACKS_FIELD",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			// try pulls, and then sees what the work does. It returns what the pull printed, and the harm.
			try := func(mend string) (printed string, passed bool, harm string) {
				p := newPipeline(t, guardFunction+c.sql, c.settings)
				p.exec(mend)
				printed, passed = newCI(t, p.database, p.settings).run(manualRecipe(t).pull)
				p.start()
				if _, err := p.conn.Exec(t.Context(), c.work); err != nil && mend == "" { // a mended table may refuse the work
					t.Fatal(err)
				}
				if err := p.catchUp(); err != nil {
					return printed, passed, err.Error()
				}
				return printed, passed, p.difference(consumer{ordering: "__ts_ns"}, p.topic("t"), "t")
			}
			printed, passed, harm := try("")
			if want := strings.Fields(c.rules); !slices.Equal(rulesIn(printed, "WARNING"), want) || passed != (len(want) == 0) {
				t.Errorf("want %v, and the pull printed:\n%s", want, printed)
			}
			if (harm == "") != (c.rules == "") {
				t.Errorf("the findings are %q, and the harm is %q", c.rules, harm)
			}
			if mend := sqlIn(printed); mend != "" {
				if printed, passed, harm = try(mend); !passed || harm != "" {
					t.Errorf("after %s\nthe pull printed:\n%s\nand the harm is %q", mend, printed, harm)
				}
			}
		})
	}
}

func TestOnlyTheConnectorsListKeepsAColumnPrivate(t *testing.T) {
	const sql = guardFunction + `CREATE TABLE t (id int PRIMARY KEY, secret int, twice int GENERATED ALWAYS AS (id * 2) STORED);
		CREATE TRIGGER guard BEFORE TRUNCATE ON t EXECUTE FUNCTION guard(); INSERT INTO t VALUES (1, 42); CREATE PUBLICATION shop FOR TABLE t (id)`
	for _, excluded := range []string{"", "public.t.secret,public.t.twice"} {
		p := newPipeline(t, sql, settings{"column.exclude.list": excluded}).start()
		printed, passed := newCI(t, p.database, p.settings).run(manualRecipe(t).pull)
		row := p.read(p.topic("t"))[0].row
		leaks := excluded == ""
		if (row["secret"] != nil) != leaks || (row["twice"] != nil) != leaks || passed == leaks || strings.Contains(printed, "secret, twice: ") != leaks {
			t.Errorf("with %q left out, the snapshot has %v, and the pull printed:\n%s", excluded, row, printed)
		}
	}
}

func TestToleratingErrorsDropsWhatIsRefused(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, guardFunction+"CREATE TABLE t (id int PRIMARY KEY);"+guardOf("t")+"CREATE PUBLICATION shop FOR TABLE t", settings{"errors.tolerance": "all"})
	c := newCI(t, p.database, p.settings)
	c.guard(p)
	if printed, passed := c.run(manualRecipe(t).pull); passed || !slices.Equal(rulesIn(printed, "WARNING"), []string{"CONNECTOR_DROPS_RECORDS"}) {
		t.Errorf("the pull printed:\n%s", printed)
	}
	p.start().write("INSERT INTO t VALUES (1)")
	p.write("ALTER TABLE t ALTER id TYPE bigint; INSERT INTO t SELECT generate_series(2, 101)")
	if events := c.pass("registry events --rule RECORDS_DROPPED"); !strings.Contains(events, "dropping records") {
		t.Errorf("the events are:\n%s", events)
	}
	if count := len(p.records(p.topic("t"))); count != 1 || p.failure() != nil {
		t.Errorf("the topic has %d records, and the connector's failure is %v", count, p.failure())
	}
}

func TestListsAndMasksDoNotHideAKey(t *testing.T) {
	t.Parallel()
	const sql = "CREATE TABLE t (a text, b text, n int, PRIMARY KEY (a, b)); INSERT INTO t VALUES ('first', 'second'); CREATE PUBLICATION shop FOR TABLE t"
	p := newPipeline(t, sql, settings{"column.exclude.list": "public.t.a", "column.mask.with.3.chars": "public.t.b"}).start()
	p.write("UPDATE t SET n = 1")
	printed, _ := newCI(t, p.database, p.settings).run(manualRecipe(t).pull)
	for _, m := range p.read(p.topic("t")) {
		isUpdate := m.row["n"] != nil
		if m.row["a"] != nil || m.row["b"] != "***" || strings.Contains(m.key, "first") != isUpdate || !strings.Contains(m.key, "second") {
			t.Errorf("the key is %q, and the row %v", m.key, m.row)
		}
	}
	if !strings.Contains(printed, "CONNECTOR_KEY_LEAKS\n            a, b:") {
		t.Errorf("the pull printed:\n%s", printed)
	}
}

func TestSendingRowsAgainMendsValuesThatChangedInPlace(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, guardFunction+`CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE t (id int PRIMARY KEY, m mood, hidden int DEFAULT 1, n int);`+guardOf("t")+
		"INSERT INTO t VALUES (1, 'sad'); CREATE PUBLICATION shop FOR TABLE t", settings{"column.exclude.list": "public.t.hidden"}).start()
	c, recipe := newCI(t, p.database, p.settings), manualRecipe(t)
	c.pass(recipe.onMain())

	p.write("ALTER TYPE mood RENAME VALUE 'sad' TO 'low'; ALTER TABLE t ADD watts int DEFAULT 40")
	p.stop()
	p.settings = p.settings.with(settings{"column.exclude.list": ""})
	p.start()
	c.configure(p.settings)
	printed, passed := c.run(recipe.pull)
	if passed || strings.Count(printed, "public.t: ") != 3 || p.difference(consumer{ordering: "__ts_ns"}, p.topic("t"), "t") == "" {
		t.Fatalf("there is no harm, or the pull printed:\n%s", printed)
	}
	p.write(sqlIn(printed))
	c.pass(recipe.lenientPull() + " && " + recipe.onMain())
	if harm := p.difference(consumer{ordering: "__ts_ns", stream: c.file(p.topic("t"))}, p.topic("t"), "t"); harm != "" {
		t.Error(harm)
	}
}

package postgres

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/pipeline/pull/debezium"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

// database returns the URL of a new database in which some SQL has run.
func database(t *testing.T, sql string) string {
	t.Helper()
	location := dbtest.Postgres(t)
	must.Do(t, dbtest.Exec(t.Context(), location, sql))
	return location
}

// through returns the options for a connector with default settings. The publication may be empty.
func through(publication string, tables ...string) Options {
	return Options{Connector: debezium.Assume(publication), Tables: tables}
}

func tablesAt(t *testing.T, location string, options Options) ([]*Table, error) {
	t.Helper()
	return must.Get(openCatalog(t.Context(), must.Get(pgx.ParseConfig(location))(t)))(t).tables(options)
}

// pullFirst pulls a database's first table.
func pullFirst(t *testing.T, location string, earlier *schema.Schema, cdc *schema.CDC) pull.Result {
	t.Helper()
	tables := must.Get(tablesAt(t, location, through("")))(t)
	return must.Get(tables[0].Pull(earlier, cdc))(t)
}

// expectSchema leaves out what a field records of its column, which has tests of its own.
func expectSchema(t *testing.T, pulled *schema.Schema, notation string) {
	t.Helper()
	got := pulled.Clone()
	for i, f := range got.Fields {
		got.Fields[i].Metadata = fieldmeta.Without(fieldmeta.Without(f.Metadata, fieldmeta.SourceColumn), fieldmeta.KeySpelling)
	}
	if want := schematest.Of(notation); !got.Equal(want) {
		t.Errorf("got  %s\nwant %s", got.Canonical(), want.Canonical())
	}
}

func TestTheCornersOfDebeziumsTypes(t *testing.T) {
	result := pullFirst(t, database(t, `CREATE DOMAIN one AS int; CREATE DOMAIN many AS int[]; CREATE TYPE span AS RANGE (subtype = real);
		CREATE TABLE t (a box NOT NULL, b circle, c line, d varbit(1), e many, f one[], g money[], h interval[], i span, j int4multirange)`), nil, nil)
	expectSchema(t, result.Schema, `a:struct<wkb:binary srid:integer? extensions:map<string,string>?>?
		b:struct<center:struct<x:double y:double wkb:binary? srid:integer?> radius:double>? c:struct<a:double b:double c:double>? d:boolean? e:array<integer?>?`)
	if left := slices.DeleteFunc(result.Findings, func(f pull.Finding) bool { return f.Rule != mapping.Loss }); len(left) != 5 {
		t.Errorf("the columns that are left out are %v", left)
	}
}

func TestEveryBuiltInTypeIsCarriedOrReported(t *testing.T) {
	location := database(t, `DO $$ BEGIN EXECUTE (
		SELECT 'CREATE TABLE t (' || string_agg(format('%I pg_catalog.%I', typname, typname), ',') || ')' FROM pg_type t
		WHERE typtype IN ('b', 'r', 'm') AND typnamespace = 'pg_catalog'::regnamespace
			AND NOT EXISTS (SELECT FROM pg_type e WHERE e.oid = t.typelem AND e.typtype IN ('p', 'c'))
	); END $$`)
	table := must.Get(tablesAt(t, location, through("")))(t)[0]
	result := must.Get(table.Pull(nil, nil))(t)
	if len(table.root.columns) < 100 {
		t.Fatalf("only %d types were tried", len(table.root.columns))
	}
	for _, c := range table.root.columns {
		_, carried := result.Schema.Field(c.Name)
		reported := slices.ContainsFunc(result.Findings, func(f pull.Finding) bool { return f.Cause == columnLeftOut && strings.HasPrefix(f.Detail, c.SQL+" ") })
		if carried == reported {
			t.Errorf("%s: carried is %t, and so is reported", c.Name, carried)
		}
	}
}

func TestKeysDocsAndCDC(t *testing.T) {
	for _, c := range []struct{ name, sql, want string }{
		{
			"the key's own order", "CREATE TABLE t (a int, b text, c int, PRIMARY KEY (b, a) INCLUDE (c)); COMMENT ON COLUMN t.a IS 'It is a'",
			`a:integer'{"doc":"It is a"}' b:string c:integer? __deleted:boolean __lsn:long key(b,a) cdc(__deleted,__lsn)`,
		},
		{"no key, no CDC", "CREATE TABLE t (a int)", "a:integer?"},
		{"a unique index", "CREATE TABLE t (a int NOT NULL UNIQUE)", "a:integer __deleted:boolean __lsn:long key(a) cdc(__deleted,__lsn)"},
		{"its own CDC fields", "CREATE TABLE t (a int PRIMARY KEY, __lsn int NOT NULL)", "a:integer __lsn:integer __deleted:boolean key(a) cdc(__deleted,__lsn)"},
		{
			"partitions", "CREATE TABLE t (a int PRIMARY KEY) PARTITION BY RANGE (a); CREATE TABLE a PARTITION OF t DEFAULT",
			"a:integer __deleted:boolean __lsn:long key(a) cdc(__deleted,__lsn)",
		},
		{
			"a domain's constraint and default", "CREATE DOMAIN d AS int NOT NULL DEFAULT 7; CREATE TABLE t (a d, b d DEFAULT 8)",
			`a:integer'{"streamschema.default":7}' b:integer'{"streamschema.default":8}'`,
		},
		{"a generated column", "CREATE TABLE t (a int, b int GENERATED ALWAYS AS (a) STORED)", "a:integer?"},
	} {
		t.Run(c.name, func(t *testing.T) { expectSchema(t, pullFirst(t, database(t, c.sql), nil, usualCDC).Schema, c.want) })
	}
}

func TestAKeyOfAnyTypeIsCarried(t *testing.T) {
	for column, name := range map[string]string{"bytea DEFAULT ''": "bytea", "real": "float4", "int[]": "_int4", "pg_lsn": "pg_lsn"} {
		result := pullFirst(t, database(t, "CREATE TABLE t (id "+column+" PRIMARY KEY)"), nil, nil)
		expectSchema(t, result.Schema, `id:string'{"streamschema.sourceType":"opaque(postgres `+name+`)"}' key(id)`)
	}
}

func TestDefaults(t *testing.T) {
	cases := []struct{ column, want string }{
		{"boolean DEFAULT false", "false"},
		{"int DEFAULT -3", "-3"},
		{"bigint DEFAULT 9007199254740993", "9007199254740993"},
		{"numeric(5,2) DEFAULT 1.5", "1.5"},
		{"real DEFAULT 'NaN'", `"NaN"`},
		{"text DEFAULT 'it''s \\ \"x\"'", `"it's \\ \"x\""`},
		{"varchar(9) DEFAULT ''", `""`},
		{"text DEFAULT '12'", `"12"`},
		{"mood DEFAULT 'glad'", `"glad"`},
		{"bytea DEFAULT '\\x00ff'", `"AP8="`},
		{"date DEFAULT '2020-01-02'", `"2020-01-02"`},
		{"timestamptz DEFAULT '1970-01-01 01:00:01+01'", "1000"},
		{"time(3) DEFAULT '00:00:02'", "2000"},
		{"int[] DEFAULT '{1,NULL}'", "[1,null]"},
		{"text[] DEFAULT '{}'", "[]"},
		{"char(3) DEFAULT 'é'", `"é  "`},
		{"char(2)[] DEFAULT '{a}'", `["a "]`},
		{"numeric(5,2) DEFAULT 0::numeric", "0"},
		{"varchar(9) DEFAULT 'a'::varchar(9)", `"a"`},
		{"timestamp(1) DEFAULT '1970-01-01 00:00:00.6'", "600"},
		{"timestamp(0) DEFAULT '1970-01-01 00:00:00.6'", ""},
		{"timestamptz DEFAULT '1970-01-01'::timestamp", ""},
		{"varchar(9) DEFAULT 'abc'::varchar(2)", ""},
		{"numeric(5,2) DEFAULT 1.6::int", ""},
		{"boolean DEFAULT 5::boolean", ""},
		{"timetz DEFAULT '10:00+02'", ""},
		{"serial", ""},
		{"timestamptz DEFAULT now()", ""},
		{"int DEFAULT 1 + 2", ""},
		{"text DEFAULT 'a' || 'b'", ""},
		{"date DEFAULT 'infinity'", ""},
		{"int[] DEFAULT '{{1}}'", ""},
	}
	var columns []string
	for i, c := range cases {
		columns = append(columns, fmt.Sprintf("c%d %s NOT NULL", i, c.column))
	}
	s := pullFirst(t, database(t, "CREATE TYPE mood AS ENUM ('glad'); CREATE TABLE t ("+strings.Join(columns, ",")+")"), nil, nil).Schema
	for i, c := range cases {
		if got := string(fieldmeta.Get(s.Fields[i].Metadata, fieldmeta.Default)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.column, got, c.want)
		}
	}
}

func TestTheDefaultIsWhatOlderRowsHave(t *testing.T) {
	location := database(t, `CREATE TABLE t (a int DEFAULT 1); ALTER TABLE t ADD b int NOT NULL DEFAULT 1 + 1, ADD c text NOT NULL DEFAULT 'x y';
		ALTER TABLE t ALTER b SET DEFAULT 3, ALTER c DROP DEFAULT`)
	const want = `a:integer? b:integer'{"streamschema.default":2}' c:string'{"streamschema.default":"x y"}'`
	first := pullFirst(t, location, nil, nil).Schema
	expectSchema(t, first, want)
	// Rewriting the table makes Postgres forget, and the file remembers.
	must.Do(t, dbtest.Exec(t.Context(), location, "VACUUM FULL t"))
	expectSchema(t, pullFirst(t, location, nil, nil).Schema, `a:integer? b:integer'{"streamschema.default":3}' c:string`)
	expectSchema(t, pullFirst(t, location, first, nil).Schema, want)
}

func TestWhatPeopleAddedIsKept(t *testing.T) {
	location := database(t, "CREATE TABLE t (id int PRIMARY KEY, email text, at timestamp(3), n text); COMMENT ON COLUMN t.n IS 'new'")
	earlier := schematest.Of(`id:integer email:string?'{"pii":true,"doc":"mine","streamschema.renamedFrom":["mail"]}' gone:long
		at:timestamp?'{"streamschema.sourceType":"timestamp-micros"}' n:long'{"doc":"old","streamschema.default":1}'
		__gone:boolean __at:string'{"doc":"x"}' key(id) cdc(__gone,__at)`)
	expectSchema(t, pullFirst(t, location, earlier, usualCDC).Schema, `id:integer email:string?'{"pii":true,"doc":"mine","streamschema.renamedFrom":["mail"]}'
		at:timestamp?'{"streamschema.sourceType":"timestamp-millis"}' n:string?'{"doc":"new"}' __gone:boolean __at:string'{"doc":"x"}' key(id) cdc(__gone,__at)`)
}

func TestADroppedCDCColumnIsNotHidden(t *testing.T) {
	for _, migration := range []string{"DROP revision", "RENAME revision TO version", "DROP deleted"} {
		location := database(t, "CREATE TABLE t (id int PRIMARY KEY, deleted boolean NOT NULL, revision bigint NOT NULL)")
		earlier := pullFirst(t, location, nil, &schema.CDC{DeletionFieldName: "deleted", OrderingFieldName: "revision"}).Schema
		must.Do(t, dbtest.Exec(t.Context(), location, "ALTER TABLE t "+migration))
		table := must.Get(tablesAt(t, location, through("")))(t)[0]
		if _, err := table.Pull(earlier, nil); err == nil || !strings.Contains(err.Error(), "which CDC needs") {
			t.Errorf("%s: got %v", migration, err)
		}
	}
}

func TestFieldsThatTheConnectorFillsAreKept(t *testing.T) {
	location := database(t, "CREATE TABLE t (id int PRIMARY KEY)")
	first := pullFirst(t, location, nil, &schema.CDC{DeletionFieldName: "__deleted", OrderingFieldName: "lsn"})
	if got := rulesOf(first.Findings); !slices.Equal(got, []string{mapping.Loss, truncateNotSent.Rule}) {
		t.Errorf("the findings are %v", first.Findings)
	}
	expectSchema(t, pullFirst(t, location, first.Schema, nil).Schema, `id:integer __deleted:boolean lsn:long'{"streamschema.sourceType":"connector"}' key(id) cdc(__deleted,lsn)`)
	const edited = `id:integer __deleted:boolean __at:timestamp'{"streamschema.sourceType":"timestamp-millis"}' key(id) cdc(__deleted,__at)`
	expectSchema(t, pullFirst(t, location, schematest.Of(edited), nil).Schema, edited)
}

func TestChoosingTables(t *testing.T) {
	location := database(t, `CREATE SCHEMA shop; CREATE TABLE shop.orders (); CREATE TABLE orders (); CREATE TABLE users ();
		CREATE VIEW v AS SELECT 1; CREATE UNLOGGED TABLE cache (); CREATE PUBLICATION p FOR TABLE users, shop.orders`)
	for _, c := range []struct {
		options Options
		want    string
	}{
		{through(""), "[public.orders public.users shop.orders]"},
		{through("", "orders"), "[public.orders shop.orders]"},
		{through("", "shop.*", "u*"), "[public.users shop.orders]"},
		{through("p", "orders"), "[shop.orders]"},
		{through("q"), "[]"},
		{through("", "orders", "oders"), "[]"},
	} {
		tables, err := tablesAt(t, location, c.options)
		if fmt.Sprint(tables) != c.want || errors.Is(err, ErrNoTables) != (c.want == "[]") {
			t.Errorf("%+v: got %v and %v, want %s", c.options, tables, err, c.want)
		}
	}
}

func TestAPublishedTableNeedsNoPartitionYet(t *testing.T) {
	location := database(t, `CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE SCHEMA s; CREATE TABLE s.t (id int) PARTITION BY RANGE (id);
		CREATE PUBLICATION named FOR TABLE t; CREATE PUBLICATION whole FOR ALL TABLES; CREATE PUBLICATION of_s FOR TABLES IN SCHEMA s`)
	for publication, want := range map[string]string{"named": "[public.t]", "whole": "[public.t s.t]", "of_s": "[s.t]"} {
		if tables, err := tablesAt(t, location, through(publication)); fmt.Sprint(tables) != want {
			t.Errorf("%s: got %v and %v, want %s", publication, tables, err, want)
		}
	}
}

func TestARoleWithNoPrivilegeSeesAll(t *testing.T) {
	s := startSource(t)
	s.exec(t, `CREATE ROLE nobody LOGIN; CREATE SCHEMA hidden; CREATE TYPE hidden.mood AS ENUM ('glad');
		CREATE TABLE hidden.t (id int PRIMARY KEY, m hidden.mood NOT NULL DEFAULT 'glad', n int) PARTITION BY HASH (id);
		CREATE TABLE hidden.t1 PARTITION OF hidden.t FOR VALUES WITH (MODULUS 1, REMAINDER 0);
		CREATE PUBLICATION p FOR TABLE hidden.t WHERE (n > 0) WITH (publish_via_partition_root)`)
	location := must.Get(url.Parse(s.conn.Config().ConnString()))(t)
	location.User = url.User("nobody")
	result := pullFirst(t, location.String(), nil, nil)
	expectSchema(t, result.Schema, `id:integer m:string'{"streamschema.default":"glad"}' n:integer? key(id)`)
	if got := rulesOf(result.Findings); !slices.Equal(got, []string{partitionTopics.Rule, writesFail.Rule}) {
		t.Errorf("the findings are %v", result.Findings)
	}
}

// A queryCounter counts the statements of a connection.
type queryCounter struct{ count int }

func (c *queryCounter) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	c.count++
	return ctx
}

func (*queryCounter) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func TestManyTablesTakeNoMoreQueries(t *testing.T) {
	location := database(t, "CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION p FOR ALL TABLES")
	queries := func(wantTables int) int {
		config, counter := must.Get(pgx.ParseConfig(location))(t), new(queryCounter)
		config.Tracer = counter
		if tables := must.Get(must.Get(openCatalog(t.Context(), config))(t).tables(through("p")))(t); len(tables) != wantTables {
			t.Fatalf("got %d tables, want %d", len(tables), wantTables)
		}
		return counter.count
	}
	one := queries(1)
	must.Do(t, dbtest.Exec(t.Context(), location, `DO $$ BEGIN FOR i IN 2..2000 LOOP EXECUTE format('CREATE TABLE t%s (id int)', i); END LOOP; END $$`))
	if many := queries(2000); many != one || one == 0 {
		t.Errorf("one table takes %d queries, and 2,000 take %d", one, many)
	}
}

func TestAWideTableIsQuick(t *testing.T) {
	columns := make([]string, 1600)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d int NOT NULL DEFAULT 1", i)
	}
	location := database(t, "CREATE TABLE t ("+strings.Join(columns, ",")+`) PARTITION BY LIST (c0);
		DO $$ BEGIN FOR i IN 1..10 LOOP EXECUTE format('CREATE TABLE t%s PARTITION OF t FOR VALUES IN (%1$s)', i); END LOOP; END $$`)
	// The limit is reached only if each default is printed for its table.
	if s := pullFirst(t, location+"&statement_timeout=10s", nil, nil).Schema; len(s.Fields) != len(columns) {
		t.Errorf("got %d fields", len(s.Fields))
	}
}

func TestARenameIsToldByItsColumnsNumber(t *testing.T) {
	const create = "CREATE TABLE t (id int PRIMARY KEY, a text, b text, c int)"
	for migration, want := range map[string]string{
		"ALTER TABLE t RENAME a TO x":                              `[the column "a" has gone, and "x" has come in its place]`,
		"ALTER TABLE t DROP a; ALTER TABLE t RENAME b TO x":        `[the column "b" has gone, and "x" has come in its place]`,
		"ALTER TABLE t DROP c, ADD x int":                          "[]",
		"ALTER TABLE t DROP c, DROP CONSTRAINT t_pkey, ADD x bool": "[]",
	} {
		location := database(t, create)
		earlier := pullFirst(t, location, nil, usualCDC).Schema
		must.Do(t, dbtest.Exec(t.Context(), location, migration))
		var hints []string
		for _, f := range pullFirst(t, location, earlier, usualCDC).Findings {
			if f.Rule == "LIKELY_RENAME" {
				hints = append(hints, f.Detail)
			}
		}
		if fmt.Sprint(hints) != want {
			t.Errorf("%s: got %v", migration, hints)
		}
	}
}

func TestATableThatIsMadeAnewHasNoChangedValues(t *testing.T) {
	earlier := pullFirst(t, database(t, "CREATE TABLE t (id int PRIMARY KEY, x int, a int, b int, c int); ALTER TABLE t DROP x"), nil, usualCDC).Schema
	for _, columns := range []string{"a int, b int, c int", "a int, b int, c int, d int DEFAULT 1", "c int, a int, b int"} {
		for _, f := range pullFirst(t, database(t, "CREATE TABLE t (id int PRIMARY KEY, "+columns+")"), earlier, usualCDC).Findings {
			if f.IsAboutChange {
				t.Errorf("%s: %v", columns, f)
			}
		}
	}
}

func TestValuesThatChangeInPlace(t *testing.T) {
	const create = "CREATE TABLE t (id int PRIMARY KEY, a int, b int, c int, code char(4), wait interval)"
	for migration, want := range map[string]string{
		"DROP id, ADD id int PRIMARY KEY": "the key's id is not the column that had this name",
		"RENAME a TO x; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME c TO b; ALTER TABLE t RENAME x TO c": "a is not the column that had this name; b is not the column that had this name",
		"RENAME code TO x; ALTER TABLE t ALTER x TYPE char(8)":                                                 "x has gone from bpchar(4) to bpchar(8)",
		"RENAME code TO x":                                   "",
		"ALTER wait TYPE interval day":                       "wait has gone from interval to interval with the fields 8",
		"ADD x varchar(9) DEFAULT NULL, ALTER a TYPE bigint": "",
		"ADD x int; CREATE DOMAIN d AS int DEFAULT 9 CHECK (VALUE > 0); ALTER TABLE t ADD y d": "y was added with a default",
	} {
		location := database(t, create)
		earlier := pullFirst(t, location, nil, usualCDC).Schema
		must.Do(t, dbtest.Exec(t.Context(), location, "ALTER TABLE t "+migration))
		var details []string
		for _, f := range pullFirst(t, location, earlier, usualCDC).Findings {
			if f.Rule == pull.ValuesChangedRule {
				details = append(details, f.Detail)
			}
		}
		if got := strings.Join(details, "; "); got != want {
			t.Errorf("%s: got %q", migration, got)
		}
	}
}

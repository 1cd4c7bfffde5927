package postgres

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

const (
	columnsOfT   = "id int NOT NULL, part int NOT NULL, code int NOT NULL, n int, body text"
	plainTable   = "CREATE TABLE t (" + columnsOfT + "); "
	keyedTable   = plainTable + "ALTER TABLE t ADD PRIMARY KEY (id); "
	wholeTable   = keyedTable + "ALTER TABLE t REPLICA IDENTITY FULL; "
	withTwice    = "ALTER TABLE t ADD twice int GENERATED ALWAYS AS (n * 2) STORED; "
	publishWhole = "CREATE PUBLICATION p FOR TABLE t"
)

// rulesOf returns the findings' rules in order, each once.
func rulesOf(findings []pull.Finding) (rules []string) {
	for _, f := range findings {
		rules = append(rules, f.Rule)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

func withSQL(findings []pull.Finding) []pull.Finding {
	return slices.DeleteFunc(findings, func(f pull.Finding) bool { return len(f.SQL) == 0 })
}

func sqlOf(f pull.Finding) string { return strings.Join(f.SQL, " ") }

// prove checks that the findings are the harms that decoding shows. Then it runs one finding's SQL
// at a time, and checks that again, until none is left.
func (s source) prove(t *testing.T) {
	t.Helper()
	findings := s.findings(t)
	for range 8 {
		harms := s.harms(t)
		// That a connector has no key shows only under the default identity, and has its own test.
		rules := slices.DeleteFunc(rulesOf(findings), func(rule string) bool { return rule == noKey.Rule })
		// An update or a delete that is refused cannot show what else it would have done.
		if slices.Contains(harms, writesFail.Rule) {
			rules = slices.DeleteFunc(rules, func(rule string) bool { return rule == partialRows.Rule || rule == keyNotInIdentity.Rule })
		}
		if !slices.Equal(rules, harms) {
			t.Fatalf("decoding shows %v, and the findings are %v", harms, findings)
		}
		if findings = withSQL(findings); len(findings) == 0 {
			return
		}
		mended := findings[len(findings)-1]
		s.exec(t, sqlOf(mended))
		findings = s.findings(t)
		if slices.ContainsFunc(findings, func(f pull.Finding) bool { return f.Whole() == mended.Whole() }) {
			t.Fatalf("its SQL does not end the finding %v", mended)
		}
	}
	t.Fatalf("the findings do not end: %v", findings)
}

// proveEach proves a table's findings once for each of them, with that one mended first, and then all together.
func (s source) proveEach(t *testing.T, sql string, want []string) {
	t.Helper()
	s.remake(t, sql)
	findings := s.findings(t)
	if got := rulesOf(findings); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	s.prove(t)
	for _, f := range findings {
		s.remake(t, sql+"; "+sqlOf(f))
		if s.changeRow(t).refused && !slices.Contains(want, writesFail.Rule) {
			t.Errorf("writes fail after the SQL of %v", f)
		}
		s.prove(t)
	}
	// People run all of the SQL at once, too.
	s.remake(t, sql)
	for _, f := range findings {
		s.exec(t, sqlOf(f))
	}
	// A long value that was not published may be a new finding.
	left := slices.DeleteFunc(withSQL(s.findings(t)), func(f pull.Finding) bool {
		return f.Rule == partialRows.Rule && !slices.Contains(want, partialRows.Rule)
	})
	if len(left) > 0 || s.changeRow(t).refused {
		t.Errorf("after all of the SQL, writes fail or there are findings: %v", left)
	}
}

func TestEachFindingIsAHarmThatItsSQLEnds(t *testing.T) {
	s := startSource(t)
	for _, c := range []struct {
		name, sql string
		want      []string
	}{
		{"a sound table", wholeTable + publishWhole, nil},
		{"a long value", keyedTable + publishWhole, []string{partialRows.Rule}},
		{"a long value that is not published", keyedTable + publishWhole + " (id, part, code, n)", []string{columnNotSent.Rule}},
		{
			"a partition made after FULL", "CREATE TABLE t (" + columnsOfT + ", PRIMARY KEY (id)) PARTITION BY HASH (id); ALTER TABLE t REPLICA IDENTITY FULL; " +
				"CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0); " + publishWhole, []string{partialRows.Rule},
		},
		{
			"another index as the identity", keyedTable + "CREATE UNIQUE INDEX i ON t (code); ALTER TABLE t REPLICA IDENTITY USING INDEX i; " + publishWhole,
			[]string{keyNotInIdentity.Rule, partialRows.Rule},
		},
		{"no identity", plainTable + publishWhole, []string{noKey.Rule, writesFail.Rule}},
		{"a list under FULL", wholeTable + publishWhole + " (id, part, code, n, body)", []string{writesFail.Rule}},
		{"a generated column", wholeTable + withTwice + publishWhole + " WITH (publish = 'insert')", []string{columnNotSent.Rule}},
		{"a generated column and a list", keyedTable + withTwice + publishWhole + " (id, part, code, n)", []string{columnNotSent.Rule}},
		{"a generated column and a long value", keyedTable + withTwice + publishWhole, []string{columnNotSent.Rule, partialRows.Rule}},
		{"a long value and a list", keyedTable + publishWhole + " (id, n, body)", []string{columnNotSent.Rule, partialRows.Rule}},
		{"a long value and a list without the key", keyedTable + publishWhole + " (n, body)", []string{columnNotSent.Rule, partialRows.Rule, writesFail.Rule}},
		{"all tables", keyedTable + "CREATE PUBLICATION p FOR ALL TABLES", []string{partialRows.Rule}},
	} {
		t.Run(c.name, func(t *testing.T) { s.proveEach(t, c.sql, c.want) })
	}
}

func TestGeneratedColumnsWherePostgresCanPublishThem(t *testing.T) {
	s := startSource(t)
	if must.Get(readCatalog(t.Context(), s.conn))(t).version < publishesGenerated {
		t.Skip("this takes Postgres 18")
	}
	const withVirtual = "ALTER TABLE t ADD thrice int GENERATED ALWAYS AS (n * 3) VIRTUAL; "
	for _, c := range []struct {
		name, sql string
		want      []string
	}{
		{"published", wholeTable + withTwice + publishWhole + " WITH (publish_generated_columns = stored)", nil},
		{"listed", keyedTable + withTwice + publishWhole + " (id, part, code, n, body, twice)", []string{partialRows.Rule}},
		{"unpublished under FULL", wholeTable + withTwice + publishWhole, []string{columnNotSent.Rule, writesFail.Rule}},
		{"virtual", keyedTable + withVirtual + publishWhole, []string{columnNotSent.Rule, partialRows.Rule}},
		{"virtual under FULL", wholeTable + withVirtual + publishWhole, []string{columnNotSent.Rule, writesFail.Rule}},
	} {
		t.Run(c.name, func(t *testing.T) { s.proveEach(t, c.sql, c.want) })
	}
}

// In these, LEAF is the table that holds the rows.
var (
	shapes = map[string]string{
		"plain":       plainTable,
		"partitioned": "CREATE TABLE t (" + columnsOfT + ") PARTITION BY LIST (part); CREATE TABLE t2 (body text, n int, code int NOT NULL, part int NOT NULL, id int NOT NULL); ALTER TABLE t ATTACH PARTITION t2 FOR VALUES IN (2); ",
	}
	keys = map[string]string{
		"key":        "ALTER TABLE t ADD PRIMARY KEY (id, part); ",
		"deferrable": "ALTER TABLE t ADD PRIMARY KEY (id, part) DEFERRABLE; ",
		"keyless":    "",
	}
	identities = map[string]string{
		"default":       "",
		"full":          "ALTER TABLE LEAF REPLICA IDENTITY FULL; ",
		"nothing":       "ALTER TABLE LEAF REPLICA IDENTITY NOTHING; ",
		"index":         "CREATE UNIQUE INDEX i ON LEAF (code); ALTER TABLE LEAF REPLICA IDENTITY USING INDEX i; ",
		"dropped index": "CREATE UNIQUE INDEX i ON LEAF (code); ALTER TABLE LEAF REPLICA IDENTITY USING INDEX i; DROP INDEX i; ",
	}
	publications = map[string]string{
		"whole":            " WITH (publish_via_partition_root = false)",
		"as the parent":    " WITH (publish_via_partition_root)",
		"inserts":          " WITH (publish = 'insert')",
		"list with key":    " (id, part, n, body) WITH (publish_via_partition_root)",
		"list without key": " (code, n, body) WITH (publish_via_partition_root)",
		"filter on key":    " WHERE (id > 0) WITH (publish_via_partition_root)",
		"filter on other":  " WHERE (n > 0) WITH (publish_via_partition_root)",
	}
)

func TestFindingsAreTheHarmsUnderEverySetting(t *testing.T) {
	for shape, leaf := range map[string]string{"plain": "t", "partitioned": "t2"} {
		t.Run(shape, func(t *testing.T) {
			t.Parallel()
			s := startSource(t)
			for _, key := range slices.Sorted(maps.Keys(keys)) {
				for _, identity := range slices.Sorted(maps.Keys(identities)) {
					for _, publication := range slices.Sorted(maps.Keys(publications)) {
						t.Run(key+", "+identity+", "+publication, func(t *testing.T) {
							s.remake(t, shapes[shape]+keys[key]+strings.ReplaceAll(identities[identity], "LEAF", leaf)+publishWhole+publications[publication])
							s.prove(t)
						})
					}
				}
			}
		})
	}
}

func TestATableWithNoKeySendsNone(t *testing.T) {
	s := startSource(t)
	for index, want := range map[string][]string{
		"": {"row_id"},
		"CREATE UNIQUE INDEX a ON t (n); CREATE UNIQUE INDEX b ON t (code, part);": {"part", "code"},
	} {
		s.remake(t, plainTable+index+publishWhole+" WITH (publish = 'insert')")
		findings := s.findings(t)
		if key := s.changeRow(t).keyColumns; len(key) > 0 || !slices.Equal(rulesOf(findings), []string{noKey.Rule}) {
			t.Fatalf("the key is %v, and the findings are %v", key, findings)
		}
		s.exec(t, sqlOf(findings[0]))
		if key, findings := s.changeRow(t).keyColumns, s.findings(t); !slices.Equal(key, want) || len(findings) > 0 {
			t.Errorf("after the SQL, the key is %v, and the findings are %v", key, findings)
		}
	}
}

func TestTheSQLForAKeyRuns(t *testing.T) {
	const parent = "CREATE TABLE t (a int NOT NULL, b int NOT NULL, c int NOT NULL)"
	for sql, want := range map[string][]string{
		parent + "; CREATE UNIQUE INDEX i ON t (c) WHERE c > 0; CREATE UNIQUE INDEX j ON t (b, a)":                                               {"b", "a"},
		parent + " PARTITION BY LIST (b); CREATE TABLE t1 PARTITION OF t DEFAULT PARTITION BY LIST (c); CREATE TABLE t2 PARTITION OF t1 DEFAULT": {"row_id", "b", "c"},
		parent + " PARTITION BY LIST (a); CREATE TABLE t1 PARTITION OF t (PRIMARY KEY (c)) DEFAULT":                                              {"c", "a"},
		parent + " PARTITION BY LIST ((a + b))": nil,
	} {
		location := database(t, sql)
		must.Do(t, dbtest.Exec(t.Context(), location, sqlOf(pullFirst(t, location, nil, nil).Findings[0])))
		if got := pullFirst(t, location, nil, nil).Schema.KeyFieldNames; !slices.Equal(got, want) {
			t.Errorf("%s: the key is %v, want %v", sql, got, want)
		}
	}
}

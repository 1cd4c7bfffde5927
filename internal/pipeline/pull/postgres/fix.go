package postgres

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A fix is the SQL that removes the cause of a finding.
type fix struct {
	// statements stand alone. Those that belong together are one, in a transaction.
	statements []string
	// caveat says what else it does. It is empty, or starts with a comma.
	caveat string
}

// logWholeRows gives the table and all its partitions REPLICA IDENTITY FULL, since a parent's setting
// reaches none of them. It also undoes what would make Postgres refuse writes under that.
func (t *Table) logWholeRows() (f fix) {
	hasGenerated := slices.ContainsFunc(t.root.columns, func(c *column) bool { return c.Generated != "" })
	seen := map[string]bool{}
	add := func(statement string) {
		if !seen[statement] {
			seen[statement] = true
			f.statements = append(f.statements, statement)
		}
	}
	for _, c := range t.root.columns {
		if c.Generated == "v" {
			f.caveat = ", which stores its virtual columns"
			add(t.store(c))
		}
	}
	for _, leaf := range t.leaves {
		for _, p := range leaf.publications {
			if len(p.List) > 0 && p.needsIdentity() {
				f.caveat = ", which publishes all of its columns"
				add(republish(p, nil))
			}
			if hasGenerated && t.catalog.version >= publishesGenerated && !p.SendsGenerated {
				add("ALTER PUBLICATION " + p.SQL + " SET (publish_generated_columns = stored);")
			}
		}
	}
	for _, r := range append([]*relation{t.root}, t.leaves...) {
		if !r.isFull() {
			add("ALTER TABLE " + r.SQL + " REPLICA IDENTITY FULL;")
		}
	}
	return f
}

// store replaces a virtual column with a stored one.
func (t *Table) store(c *column) string {
	constraint := ""
	if c.NotNull {
		constraint = " NOT NULL"
	}
	return fmt.Sprintf("ALTER TABLE %s DROP COLUMN %s, ADD COLUMN %[2]s %s%s GENERATED ALWAYS AS (%s) STORED;", t.root.SQL, c.SQL, c.TypeSQL, constraint, c.Default)
}

// republish gives a published table another column list, or with no names none, and keeps its row filter.
func republish(p *published, names []string) string {
	table := "ONLY " + p.relation.SQL
	with := table
	if len(names) > 0 {
		with += " (" + p.relation.listOf(names) + ")"
	}
	if p.Filter != "" {
		with += " WHERE (" + p.Filter + ")"
	}
	// In one transaction, so that no change falls between the two.
	return transaction("ALTER PUBLICATION "+p.SQL+" DROP TABLE "+table+";", "ALTER PUBLICATION "+p.SQL+" ADD TABLE "+with+";")
}

func transaction(statements ...string) string {
	return "BEGIN; " + strings.Join(statements, " ") + " COMMIT;"
}

// listOf returns some columns as a statement lists them, each once. One that is yet to be added must need no quotes.
func (r *relation) listOf(names []string) string {
	quoted := make(map[string]string, len(r.columns))
	for _, c := range r.columns {
		quoted[c.Name] = c.SQL
	}
	var listed []string
	for i, name := range names {
		if !slices.Contains(names[:i], name) {
			listed = append(listed, cmp.Or(quoted[name], name))
		}
	}
	return strings.Join(listed, ", ")
}

// addKey gives the table a primary key. It prefers a unique index on required columns, or a partition's
// key, since a connector may be keying records by those already. If there is neither, it adds a column.
func (t *Table) addKey() (f fix) {
	r := t.root
	key := r.indexed(r.identifiesRows)
	for _, part := range t.parts {
		if slices.Contains(part.PartitionKey, 0) {
			return fix{statements: []string{"/* Partition it by plain columns: under an expression, Postgres allows no primary key. */"}}
		}
		// A partition can have only one primary key, which must be its parent's.
		if i := slices.IndexFunc(part.indexes, func(i *index) bool { return i.Primary && !i.Inherited }); i >= 0 {
			f.caveat = ", in place of its partitions' own keys"
			f.statements = append(f.statements, fmt.Sprintf("ALTER TABLE %s DROP CONSTRAINT %s;", part.SQL, part.indexes[i].SQL))
			if key == nil {
				key = part.primaryKey()
			}
		}
	}
	var addColumn string
	if key == nil {
		name := "row_id"
		for slices.ContainsFunc(r.columns, func(c *column) bool { return c.Name == name }) {
			name += "_"
		}
		key, addColumn = []string{name}, "ADD COLUMN "+name+" bigserial, "
		f.caveat = ", unless some of its columns identify a row already"
	}
	for _, part := range t.parts { // a primary key must include every partitioning column
		key = append(key, part.namesOf(part.PartitionKey)...)
	}
	f.statements = append(f.statements, fmt.Sprintf("ALTER TABLE %s %sADD PRIMARY KEY (%s);", r.SQL, addColumn, r.listOf(key)))
	if len(f.statements) > 1 {
		f.statements = []string{transaction(f.statements...)}
	}
	return f
}

// stopDeferring makes a deferrable key anew, since Postgres cannot alter that.
func (t *Table) stopDeferring(i *index) fix {
	kind := "UNIQUE"
	if i.Primary {
		kind = "PRIMARY KEY"
	}
	return fix{statements: []string{fmt.Sprintf("ALTER TABLE %s DROP CONSTRAINT %s, ADD CONSTRAINT %[2]s %s (%s) NOT DEFERRABLE;",
		t.root.SQL, i.SQL, kind, t.root.listOf(t.root.namesOf(i.Columns)))}}
}

// publishLeaves makes the connector's publication send the changes of some partitions.
func (t *Table) publishLeaves(leaves []*relation) (f fix) {
	for _, leaf := range leaves {
		if leaf.Unlogged {
			f.statements = append(f.statements, "ALTER TABLE "+leaf.SQL+" SET LOGGED;")
		} else {
			f.statements = append(f.statements, "ALTER PUBLICATION "+t.publication.SQL+" ADD TABLE "+leaf.SQL+";")
		}
	}
	return f
}

// publishByRoot makes the connector's publication send the partitions' changes as the table's.
func (t *Table) publishByRoot() (f fix) {
	alter := "ALTER PUBLICATION " + t.publication.SQL
	f.statements = []string{alter + " SET (publish_via_partition_root = true);"}
	if t.entryOf(t.root) == nil {
		f.statements = append(f.statements, alter+" ADD TABLE "+t.root.SQL+";")
	}
	return f
}

// refuseTruncate makes TRUNCATE fail in a database that a connector reads. Those of tests may go on using it.
func refuseTruncate(leaves []*relation) (f fix) {
	f.statements = []string{"CREATE OR REPLACE FUNCTION public.refuse_truncate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " +
		"IF EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database()) THEN RAISE 'use DELETE, which reaches the stream'; END IF; " +
		"RETURN NULL; END $$;"}
	for _, leaf := range leaves {
		f.statements = append(f.statements, "CREATE OR REPLACE TRIGGER refuse_truncate BEFORE TRUNCATE ON "+leaf.SQL+" EXECUTE FUNCTION public.refuse_truncate();")
	}
	return f
}

// sendRowsAgain gives each row a record, by an update that changes nothing.
func (t *Table) sendRowsAgain() fix {
	i := slices.IndexFunc(t.root.columns, func(c *column) bool { return c.Generated == "" && !c.Identity })
	if i < 0 {
		return fix{}
	}
	return fix{statements: []string{fmt.Sprintf("UPDATE %s SET %s = %[2]s;", t.root.SQL, t.root.columns[i].SQL)}}
}

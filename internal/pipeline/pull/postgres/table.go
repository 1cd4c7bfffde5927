package postgres

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/pipeline/pull/debezium"
	"github.com/streamschema/registry/internal/text"
)

// Table is one table. A partitioned table stands for its partitions.
type Table struct {
	catalog   *catalog
	connector *debezium.Connector
	types     typeMapper
	root      *relation
	// parts are the table and its partitions at every level.
	parts []*relation
	// leaves hold its rows: the table itself, or its partitions.
	leaves []*relation
	// publication is its entry in the connector's publication. It is nil if it has none, or none was named.
	publication *published
}

func (t *Table) name() debezium.Table {
	return debezium.Table{Schema: t.root.Schema, Name: t.root.Name}
}

// String returns the name of the table's stream, which is its first topic's or, if there is no connector's file to tell that, its name.
func (t *Table) String() string {
	if t.connector.IsAssumed {
		return t.name().String()
	}
	return t.connector.Route(t.name()).Stream
}

// entryOf returns the entry of the table or of a partition in the connector's publication, or nil.
func (t *Table) entryOf(part *relation) *published {
	if i := slices.IndexFunc(part.publications, func(p *published) bool { return p.Publication == t.connector.Publication.Name }); i >= 0 {
		return part.publications[i]
	}
	return nil
}

// tables returns those that the connector captures and the patterns select.
func (c *catalog) tables(options Options) ([]*Table, error) {
	publication := options.Connector.Publication
	all := slices.DeleteFunc(c.allTables(options.Connector), func(t *Table) bool { return !options.Connector.Captures(t.name()) })
	for _, t := range all {
		if publication.IsMadeIfMissing && !slices.Contains(c.publications, publication.Name) {
			t.assumePublication()
		}
		t.findPublication()
	}
	if publication.Name != "" && len(all) > 0 && !slices.ContainsFunc(all, func(t *Table) bool { return t.publication != nil }) {
		return nil, fmt.Errorf("%w: the publication %s is missing or empty", ErrNoTables, text.Quote(publication.Name))
	}
	if publication.Name != "" && options.Connector.IsAssumed { // whose lists are taken to match its publication
		all = slices.DeleteFunc(all, func(t *Table) bool { return t.publication == nil })
	}
	for _, pattern := range options.Tables {
		if !slices.ContainsFunc(all, func(t *Table) bool { return matches(pattern, t.root.Schema, t.root.Name) }) {
			return nil, fmt.Errorf("%w: %s matches none", ErrNoTables, text.Quote(pattern))
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: the database has none that the connector captures; run its migrations first", ErrNoTables)
	}
	return slices.DeleteFunc(all, func(t *Table) bool { return !options.selects(t.root.Schema, t.root.Name) }), nil
}

// checkUncaptured returns the findings for the tables that the connector leaves out. Its publication may have
// them all the same, and then Postgres can refuse their writes.
func (c *catalog) checkUncaptured(options Options) (findings []pull.Finding) {
	for _, t := range c.allTables(options.Connector) {
		if !options.Connector.Captures(t.name()) && options.selects(t.root.Schema, t.root.Name) {
			findings = append(findings, t.checkWrites(false)...)
		}
	}
	return findings
}

func (c *catalog) allTables(connector *debezium.Connector) (all []*Table) {
	byRoot := map[uint32]*Table{}
	for _, r := range c.relations {
		if r.Root == r.OID {
			byRoot[r.OID] = &Table{catalog: c, connector: connector, types: typeMapper{c.types, connector.Modes}, root: r}
			all = append(all, byRoot[r.OID])
		}
	}
	for _, r := range c.relations {
		if t := byRoot[r.Root]; t != nil {
			t.add(r)
		}
	}
	return all
}

// add takes in the table itself or a partition.
func (t *Table) add(part *relation) {
	t.parts = append(t.parts, part)
	if part.Partitioned {
		return
	}
	t.leaves = append(t.leaves, part)
	// A partitioned table has no rows, so only its partitions know what a new column gave theirs.
	for _, c := range part.columns {
		if !c.isFilled() {
			continue
		}
		if i := slices.IndexFunc(t.root.columns, func(own *column) bool { return own.Name == c.Name }); i >= 0 && t.root.columns[i].Missing == "" {
			t.root.columns[i].Missing, t.root.columns[i].Rewritten = c.Missing, c.Rewritten
		}
	}
}

// assumePublication enters the table in the publication that the connector will make.
func (t *Table) assumePublication() {
	wanted := t.connector.Publication
	for _, part := range t.parts {
		p := &published{
			Publication: wanted.Name, SQL: wanted.Name, ViaRoot: wanted.ByRoot, relation: part, isAssumed: true,
			SendsInserts: true, SendsUpdates: true, SendsDeletes: true, SendsTruncates: true,
		}
		if wanted.ByRoot {
			p.relation = t.root
		}
		part.publications = append(part.publications, p)
	}
}

// findPublication prefers the entry of a partition to its parent's, as that may have a column list.
func (t *Table) findPublication() {
	for _, part := range slices.Concat(t.leaves, t.parts) {
		if t.publication = t.entryOf(part); t.publication != nil {
			return
		}
	}
}

// key returns the columns by which the connector keys the table's records: those that its settings name,
// or else the primary key, or else the first unique index.
func (t *Table) key() []string {
	if chosen, _ := t.connector.KeyColumns(t.name(), t.root.columnNames()); len(chosen) > 0 {
		return chosen
	}
	if primary := t.root.primaryKey(); len(primary) > 0 {
		return primary
	}
	if len(t.root.indexes) == 0 {
		return nil
	}
	return t.root.namesOf(t.root.indexes[0].AllColumns)
}

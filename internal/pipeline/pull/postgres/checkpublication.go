package postgres

import (
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/pipeline/pull"
)

var (
	rowsNotSent = pull.Cause{
		Rule: "SOURCE_ROWS_NOT_SENT", Advice: mend,
		Harm: "the snapshot sends these rows, and the publication withholds changes to them, so consumers keep stale rows and miss new ones",
	}
	partitionTopics = pull.Cause{
		Rule: "SOURCE_PARTITION_TOPICS", Advice: mend,
		Harm: "unless the publication goes by the root, each partition's changes go to a topic of its own, and the table's gets only the snapshot",
	}
	columnNotSent = pull.Cause{
		Rule:   "SOURCE_COLUMN_NOT_SENT",
		Harm:   "the snapshot sends these columns, though they are generated or outside the publication's list, and later records lack them; so a private one leaks",
		Advice: "name them in the connector's column.exclude.list, and give pull its file with --connector",
	}
)

// checkPublication returns the changes that the connector's publication withholds, or sends elsewhere.
func (t *Table) checkPublication(hasCDC bool) (findings []pull.Finding) {
	p := t.publication
	switch {
	case p == nil && t.connector.Publication.Name != "":
		return []pull.Finding{t.advise(rowsNotSent, "it is not in the publication", "add it to the publication, or leave it out of the connector's table.include.list")}
	case p == nil && t.root.Partitioned:
		return []pull.Finding{t.advise(partitionTopics.Advisory(), "", "give the publication publish_via_partition_root, and name it with --publication")}
	case p == nil:
		return nil
	}

	if withheld := p.withheld(hasCDC); withheld != "" {
		sendAll := "ALTER PUBLICATION " + p.SQL + " SET (publish = 'insert, update, delete, truncate');"
		findings = append(findings, t.mendable(rowsNotSent, "its "+withheld+" are not published", fix{statements: []string{sendAll}}))
	}
	if filtered := t.leavesWhere(func(r *relation) bool { return t.entryOf(r) != nil && t.entryOf(r).Filter != "" }); len(filtered) > 0 {
		findings = append(findings, t.advise(rowsNotSent, t.within("there is a row filter", filtered), "take the filter out of the publication"))
	}
	if missing := t.leavesWhere(func(r *relation) bool { return r.Unlogged || t.entryOf(r) == nil }); len(missing) > 0 {
		findings = append(findings, t.mendable(rowsNotSent, t.within("no change is published", missing), t.publishLeaves(missing)))
	}

	switch {
	case !t.root.Partitioned || p.ViaRoot && p.relation == t.root:
	case p.isAssumed:
		findings = append(findings, t.advise(partitionTopics, "", "set the connector's publish.via.partition.root before it makes its publication"))
	default:
		findings = append(findings, t.mendable(partitionTopics, "", t.publishByRoot()))
	}
	return findings
}

// withheld names the kinds of change that matter and are not sent, or returns "".
func (p *published) withheld(hasCDC bool) string {
	var kinds []string
	if !p.SendsInserts {
		kinds = append(kinds, "inserts")
	}
	if hasCDC && !p.SendsUpdates {
		kinds = append(kinds, "updates")
	}
	if hasCDC && !p.SendsDeletes {
		kinds = append(kinds, "deletes")
	}
	return strings.Join(kinds, " and ")
}

// checkColumns returns the columns that only the snapshot sends, since it reads the table itself.
func (t *Table) checkColumns(key []string) []pull.Finding {
	names := t.columnsWhere(func(c *column) bool {
		return !t.catalog.sends(t.publication, c) && (t.connector.Includes(t.name(), c.Name) || slices.Contains(key, c.Name))
	})
	if names == "" {
		return nil
	}
	return []pull.Finding{t.found(columnNotSent, names).About(names)}
}

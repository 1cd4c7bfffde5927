package postgres

import (
	"slices"

	"github.com/streamschema/registry/internal/pipeline/pull"
)

var (
	noKey = pull.Cause{
		Rule: "SOURCE_NO_KEY", Advice: mend,
		Harm: "the records have no key, or one that two rows can share, so a consumer cannot tell the rows apart",
	}
	keyDeferrable = pull.Cause{
		Rule: "SOURCE_KEY_DEFERRABLE", Advice: mend,
		Harm: "a deferrable key lets two rows share a key for a moment, as in SET no = no + 1, and then one's delete removes the other",
	}
	keyNotFound = pull.Cause{
		Rule: "CONNECTOR_KEY_NOT_FOUND", Advice: "mend the setting",
		Harm: "message.key.columns names a column that the table lacks, so Debezium takes another key in silence",
	}
	keyLeaks = pull.Cause{
		Rule: "CONNECTOR_KEY_LEAKS", Advice: "choose another key with message.key.columns, or stop hiding the column",
		Harm: "a column that is masked or excluded is in the key all the same; an excluded one is blank in the snapshot's keys, so those rows part from their changes",
	}
)

// checkKey returns what keeps a key from naming one row.
func (t *Table) checkKey(key []string) (findings []pull.Finding) {
	if _, isComplete := t.connector.KeyColumns(t.name(), t.root.columnNames()); !isComplete {
		findings = append(findings, t.found(keyNotFound, ""))
	}
	isHidden := func(c *column) bool {
		return slices.Contains(key, c.Name) && (t.connector.Masks(t.name(), c.Name) || !t.connector.Includes(t.name(), c.Name))
	}
	if hidden := t.columnsWhere(isHidden); hidden != "" {
		findings = append(findings, t.found(keyLeaks, hidden).About(hidden))
	}

	isUnsent := func(c *column) bool {
		_, isSent := t.types.connectType(c.Type, c.Modifier)
		return slices.Contains(key, c.Name) && !isSent
	}
	coversKey := func(i *index) bool { return t.root.identifiesRows(i) && includes(key, t.root.namesOf(i.Columns)) }
	covering := slices.IndexFunc(t.root.indexes, coversKey)
	switch unsent := t.columnsWhere(isUnsent); {
	case unsent != "":
		findings = append(findings, t.advise(noKey, "Debezium leaves "+unsent+" out of the key, for its type", "store it as text"))
	case covering < 0 && len(t.root.primaryKey()) > 0:
		findings = append(findings, t.advise(noKey, "message.key.columns names no unique key", "name the columns of a unique index, which must be NOT NULL"))
	case covering < 0:
		findings = append(findings, t.mendable(noKey, "it has no primary key", t.addKey()))
	case !slices.ContainsFunc(t.root.indexes, func(i *index) bool { return coversKey(i) && i.Immediate }):
		findings = append(findings, t.mendable(keyDeferrable, "", t.stopDeferring(t.root.indexes[covering])))
	}
	return findings
}

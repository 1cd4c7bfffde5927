package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/pipeline/pull"
)

// mend is the advice of a cause whose findings have SQL.
const mend = "to mend it"

// check returns what keeps the table's changes from reaching a stream whole.
func (t *Table) check(hasCDC bool) []pull.Finding {
	key := t.key()
	identityFindings := t.checkIdentity(key, hasCDC)
	return slices.Concat(
		t.checkKey(key),
		identityFindings,
		t.checkWrites(len(identityFindings) > 0),
		t.checkPublication(hasCDC),
		t.checkColumns(key),
		t.checkConnector(hasCDC),
	)
}

func (t *Table) found(cause pull.Cause, detail string) pull.Finding {
	return cause.At(t.name().String(), detail)
}

// advise returns a finding that no SQL mends.
func (t *Table) advise(cause pull.Cause, detail, advice string) pull.Finding {
	cause.Advice = advice
	return t.found(cause, detail)
}

func (t *Table) mendable(cause pull.Cause, detail string, remedy fix) pull.Finding {
	cause.Advice += remedy.caveat
	return cause.At(t.name().String(), detail, remedy.statements...)
}

// mostNamed bounds the columns or partitions that a finding names.
const mostNamed = 5

func listSome(names []string) string {
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
	}
	return strings.Join(names, ", ")
}

// columnsWhere names the columns that have some fault, or returns "".
func (t *Table) columnsWhere(faulty func(*column) bool) string {
	var names []string
	for _, c := range t.root.columns {
		if faulty(c) {
			names = append(names, c.SQL)
		}
	}
	return listSome(names)
}

// leavesWhere returns the table or those of its partitions that have some fault.
func (t *Table) leavesWhere(faulty func(*relation) bool) []*relation {
	return slices.DeleteFunc(slices.Clone(t.leaves), func(r *relation) bool { return !faulty(r) })
}

// within adds to a detail the partitions that it is about, if the table has any.
func (t *Table) within(detail string, leaves []*relation) string {
	if !t.root.Partitioned {
		return detail
	}
	var names []string
	for _, leaf := range leaves {
		names = append(names, leaf.SQL)
	}
	return strings.TrimSpace(detail + " in " + listSome(names))
}

func includes(all, some []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

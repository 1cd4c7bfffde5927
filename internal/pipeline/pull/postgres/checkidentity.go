package postgres

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/pipeline/pull"
)

var (
	partialRows = pull.Cause{
		Rule: "SOURCE_PARTIAL_ROWS", Advice: mend,
		Harm: "without REPLICA IDENTITY FULL, an update arrives without the long values that it leaves alone, and CDC takes that for the whole row",
	}
	keyNotInIdentity = pull.Cause{
		Rule: "SOURCE_KEY_NOT_IN_IDENTITY", Advice: mend,
		Harm: "the replica identity lacks a part of the key, so a delete arrives without its key, and the row stays",
	}
	writesFail = pull.Cause{Rule: "SOURCE_WRITES_FAIL", Advice: mend, Harm: "Postgres refuses the application's updates and deletes"}
)

// checkIdentity returns what the replica identity leaves out of an update or a delete.
func (t *Table) checkIdentity(key []string, hasCDC bool) (findings []pull.Finding) {
	mayBeLong := func(c *column) bool { return c.Toastable && t.streams(c) }
	if leaves := t.leavesWhere(t.mayOmitLongValues); hasCDC && len(leaves) > 0 && slices.ContainsFunc(t.root.columns, mayBeLong) {
		findings = append(findings, t.mendable(partialRows, t.within(t.columnsWhere(mayBeLong), leaves), t.logWholeRows()))
	}
	if leaves := t.leavesWhere(func(r *relation) bool { return t.deletesLackKey(r, key) }); len(leaves) > 0 {
		findings = append(findings, t.mendable(keyNotInIdentity, t.within("", leaves), t.logWholeRows()))
	}
	return findings
}

// mayOmitLongValues reports whether a value may be stored out of line, where an update that leaves it alone
// does not log it. A table whose rows are sure to be short has no such place.
func (t *Table) mayOmitLongValues(leaf *relation) bool {
	return leaf.HasToast && !leaf.isFull() && (t.publication == nil || t.publication.SendsUpdates)
}

func (t *Table) deletesLackKey(leaf *relation, key []string) bool {
	if t.publication != nil && !t.publication.SendsDeletes {
		return false
	}
	identity := leaf.identity()
	refused := len(identity) == 0 && slices.ContainsFunc(leaf.publications, (*published).needsIdentity)
	return !refused && !includes(identity, key)
}

// checkWrites looks at every publication, since any of them can stop the application. becomesFull says that
// the SQL of another finding sets REPLICA IDENTITY FULL, after which no column list may be set.
func (t *Table) checkWrites(becomesFull bool) (findings []pull.Finding) {
	reported := map[string]bool{}
	for _, leaf := range t.leaves {
		for _, p := range leaf.publications {
			if reported[p.Publication] || !p.needsIdentity() {
				continue
			}
			if why, remedy := t.whyWritesFail(leaf, p, becomesFull); why != "" {
				reported[p.Publication] = true
				findings = append(findings, t.mendable(writesFail, t.within(fmt.Sprintf("under the publication %s, %s", p.SQL, why), []*relation{leaf}), remedy))
			}
		}
	}
	return findings
}

func (t *Table) whyWritesFail(leaf *relation, p *published, becomesFull bool) (why string, remedy fix) {
	identity, list := leaf.identity(), p.relation.namesOf(p.List)
	unsentGenerated := func(c *column) bool {
		return c.Generated != "" && slices.Contains(identity, c.Name) && !t.catalog.sends(p, c)
	}
	switch {
	case len(identity) == 0:
		return "there is no replica identity", t.logWholeRows()
	case len(list) > 0 && leaf.isFull():
		return "a column list meets REPLICA IDENTITY FULL", t.logWholeRows()
	case !includes(identity, p.relation.namesOf(p.FilterColumns)):
		return "the row filter uses a column outside the replica identity", t.logWholeRows()
	case t.catalog.version >= publishesGenerated && slices.ContainsFunc(leaf.columns, unsentGenerated):
		return "the replica identity has a generated column that is not published", t.logWholeRows()
	case len(list) > 0 && !includes(list, identity):
		remedy = fix{statements: []string{republish(p, slices.Concat(list, identity))}}
		if becomesFull {
			remedy = t.logWholeRows()
		}
		return "the column list lacks a part of the replica identity", remedy
	}
	return "", fix{}
}

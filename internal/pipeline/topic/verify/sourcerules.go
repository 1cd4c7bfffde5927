package verify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/text"
)

// reportDifferences makes findings of those that are left. doubt is empty unless any of them may be lag.
func (c *comparison) reportDifferences(rows int64, doubt string) error {
	c.report.Source = c.describeTable(rows)
	settled, mismatches := changelog.Tallies[differenceKind]{}, map[mismatch]int64{}
	var unsettled changelog.Tally
	for bucket := range c.differences.Buckets() {
		err := c.differences.Scan(bucket, func(id, fields []byte) {
			d := decodeDifference(fields)
			example := func() (string, []changelog.Position) {
				key := changelog.ID(id).Describe(c.log.Forms[d.keyForm])
				if d.last.Offset < 0 {
					return key, nil
				}
				return key, []changelog.Position{d.last}
			}
			switch d.kind {
			case missing:
				c.report.Source.Missing++
			case extra:
				c.report.Source.Extra++
			default:
			}
			c.isWorthRepeating = c.isWorthRepeating || d.hasMoved
			if d.hasMoved || doubt != "" {
				unsettled.Add(d.last, example)
				return
			}
			settled.Of(d.kind).Add(d.last, example)
			if d.kind == different {
				mismatches[d.mismatch]++
			}
		})
		if err != nil {
			return err
		}
	}
	if unsettled.Count > 0 {
		c.report.Gaps = append(c.report.Gaps, fmt.Sprintf("%s did not settle, such as %s: %s",
			text.Count(unsettled.Count, "row"), unsettled.Examples[0].Key, cmp.Or(doubt, "they keep changing, and no record has what the table had")))
	}
	c.findDifferentRows(settled, mismatches)
	return nil
}

func (c *comparison) describeTable(rows int64) *Comparison {
	described := &Comparison{CaughtUp: c.caughtUp, Table: c.table.Name, Rows: rows, IsEqual: c.differences.Len() == 0, LeftOut: c.unpaired}
	for i, column := range c.columns {
		if slices.ContainsFunc(c.judges, func(j *judge) bool { return j.isUnknown[i] }) {
			described.LeftOut = append(described.LeftOut, column.Name)
		} else {
			described.Columns = append(described.Columns, column.Name)
		}
	}
	return described
}

func (c *comparison) findDifferentRows(tallies changelog.Tallies[differenceKind], mismatches map[mismatch]int64) {
	const (
		dropped   = "records were dropped, as under errors.tolerance=all or with a new slot"
		rewritten = "keys were rewritten in place, as by ALTER COLUMN … USING, which sends no record"
	)
	missingCauses, extraCauses := []string{dropped + ", or the rows are older than the topic"}, []string{"the table was truncated, or " + dropped}
	if tallies.Of(missing).Count > 0 && tallies.Of(extra).Count > 0 {
		missingCauses, extraCauses = append([]string{rewritten}, missingCauses...), append([]string{rewritten}, extraCauses...)
	}
	lag := fmt.Sprintf(". If the connector is only more than %s behind, raise --settle", c.Settle)
	differ := func(kind differenceKind, what string, causes []string, advice string) {
		if tally := tallies.Of(kind); tally.Count > 0 {
			if len(c.idleSlots) > 0 && kind != repeated {
				causes = slices.Insert(causes, 0, "nothing reads the slot "+strings.Join(c.idleSlots, " or ")+"; if that is this topic's, its connector has only stopped")
			}
			c.find(tally, Finding{Rule: RowsDiffer, Message: areOrIs(tally.Count, "row") + " " + what, Causes: causes, Advice: advice + lag})
		}
	}
	differ(missing, "in "+c.table.Name+", and missing from the topic", missingCauses, "Mend the cause, and "+sendAgain)
	differ(extra, "in the topic, and not in "+c.table.Name, extraCauses, "A snapshot deletes nothing, so fill a new topic with 'registry topic rekey --snapshot'")
	differ(different, "different in the topic and in "+c.table.Name, c.causesOf(mismatches), "Mend the cause, and "+sendAgain)
	differ(repeated, "in "+c.table.Name+" under the key of another", []string{"the connector's key is not unique"}, "Give the table a unique key, and a new topic")
}

func (c *comparison) causesOf(mismatches map[mismatch]int64) (causes []string) {
	reasons := map[mismatchKind]string{
		otherValue:   "has another value: it was rewritten in place, or a record was dropped",
		valueForNull: "has a value where the table has null: the converter or a transform sends its default",
		absentValue:  "is not in the record: it was added with a default, or renamed",
	}
	commonestFirst := func(a, b mismatch) int {
		return cmp.Or(cmp.Compare(mismatches[b], mismatches[a]), cmp.Compare(a.column, b.column), cmp.Compare(a.kind, b.kind))
	}
	for _, m := range slices.SortedFunc(maps.Keys(mismatches), commonestFirst) {
		causes = append(causes, fmt.Sprintf("in %s, %s %s", text.Count(mismatches[m], "row"), c.columns[m.column].Name, reasons[m.kind]))
	}
	return causes[:min(len(causes), mostCauses)]
}

package postgres

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

var valuesChanged = pull.Cause{
	Rule: "SOURCE_VALUES_CHANGED", IsAboutChange: true,
	Harm:   "since the file was written, rows have got values that no record carries, so consumers keep the old ones",
	Advice: "have the migration send the rows again, and then pull once without --strict",
}

// A history compares a table's columns with those that its file recorded.
type history struct {
	table *Table
	// earlier has the file's fields, and numbers their columns' numbers, by name.
	earlier map[string]*schema.Field
	numbers map[string]int16
	// hasNumber has each of those numbers, and highest is the last.
	hasNumber map[int16]bool
	highest   int16
	// renumbered has the columns that the file knows by another number.
	renumbered []*column
}

// checkValues returns the columns whose values a migration has changed in place, for which Postgres logs nothing.
func (t *Table) checkValues(earlier, now *schema.Schema) (findings []pull.Finding) {
	h := t.historySince(earlier)
	fields := mapping.ByName(now.Fields)
	for _, c := range t.root.columns {
		field := fields[t.connector.FieldName(c.Name)]
		if field == nil || slices.Contains(now.KeyFieldNames, field.Name) { // a key's values are for the gate to judge
			continue
		}
		if why := h.whyValuesChanged(c, *field); why != "" {
			findings = append(findings, t.mendable(valuesChanged, c.SQL+" "+why, t.sendRowsAgain()))
		}
	}
	return findings
}

func (t *Table) historySince(earlier *schema.Schema) history {
	h := history{table: t, earlier: mapping.ByName(earlier.Fields), numbers: map[string]int16{}, hasNumber: map[int16]bool{}}
	for _, field := range earlier.Fields {
		if was, ok := fieldmeta.ColumnOf(field.Metadata); ok {
			h.numbers[field.Name], h.hasNumber[was.Number], h.highest = was.Number, true, max(h.highest, was.Number)
		}
	}
	for _, c := range t.root.columns {
		if number := h.numberOf(c); number != 0 && number != c.Number {
			h.renumbered = append(h.renumbered, c)
		}
	}
	return h
}

// numberOf returns the number that the file has for a column's name, or 0.
func (h history) numberOf(c *column) int16 { return h.numbers[h.table.connector.FieldName(c.Name)] }

// whyValuesChanged returns "" if they have not.
func (h history) whyValuesChanged(c *column, field schema.Field) string {
	before := h.earlier[field.Name]
	if before == nil {
		return h.whyOlderRowsHaveValues(c, field)
	}
	was, wasRecorded := fieldmeta.ColumnOf(before.Metadata)
	is, _ := fieldmeta.ColumnOf(field.Metadata)
	gateSeesIt := before.Type.String() != field.Type.String() || mapping.EncodingOf(before.FieldSchema) != mapping.EncodingOf(field.FieldSchema)
	switch {
	case h.hasTakenName(c):
		return "is not the column that had this name"
	case was.ReliesOnDefault && field.Nullable:
		return "was added with a default, which a nullable field cannot keep"
	case wasRecorded && !gateSeesIt && !was.KeepsValuesIn(is):
		const longest = 100
		return fmt.Sprintf("has gone from %s to %s", text.Shorten(was.String(), longest), text.Shorten(is.String(), longest))
	}
	return ""
}

// whyOlderRowsHaveValues is for a column that the file lacks. Older records read as null there, or as its default.
func (h history) whyOlderRowsHaveValues(c *column, field schema.Field) string {
	isRenamed := h.hasNumber[c.Number]
	switch {
	case isRenamed:
		return ""
	case c.Number < h.highest && len(h.renumbered) == 0:
		return "was in the table before it was in the stream"
	case field.Nullable && c.isFilled():
		return "was added with a default"
	}
	return ""
}

// hasTakenName reports whether a column has the name that another had. If many numbers have changed, the
// table was made in another way, such as from a dump, and they say nothing.
func (h history) hasTakenName(c *column) bool {
	switch {
	case !slices.Contains(h.renumbered, c):
		return false
	case slices.Contains(h.table.root.Dropped, h.numberOf(c)):
		return true
	case len(h.renumbered) == 2:
		return h.numberOf(h.renumbered[0]) == h.renumbered[1].Number && h.numberOf(h.renumbered[1]) == h.renumbered[0].Number
	}
	return len(h.renumbered) == 1 && c.Number > h.highest
}

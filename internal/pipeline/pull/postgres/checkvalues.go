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
	Rule: pull.ValuesChangedRule, IsAboutChange: true,
	Harm:   "since the file was written, rows have got values that no record carries, so consumers keep the old ones",
	Advice: "have the migration send the rows again, and then accept this finding",
}

const hasTakenName = "is not the column that had this name"

// checkValues returns the columns whose values a migration has changed in place, for which Postgres logs nothing.
func (t *Table) checkValues(h history, now *schema.Schema) (findings []pull.Finding) {
	fields := mapping.ByName(now.Fields)
	for _, c := range t.root.columns {
		switch field := fields[t.connector.FieldName(c.Name)]; {
		case field == nil:
		case !slices.Contains(now.KeyFieldNames, field.Name):
			if why := whyValuesChanged(h, c, *field); why != "" {
				findings = append(findings, t.mendable(valuesChanged, c.SQL+" "+why, t.sendRowsAgain()).About(pull.ValuesPath(*field)))
			}
		case h.hasTakenName(c): // the gate judges any other change to a key
			keyChanged := valuesChanged
			keyChanged.NeedsAdmins = true
			findings = append(findings, t.advise(keyChanged, "the key's "+c.SQL+" "+hasTakenName,
				"no update removes the rows under the old keys: reset the stream, and fill a new topic"))
		}
	}
	return findings
}

// whyValuesChanged returns "" if they have not. Older records read as null in a field that they lack, or as its default.
func whyValuesChanged(h history, c *column, field schema.Field) string {
	before, isKnown := h.fieldOf(c)
	switch {
	case h.hasTakenName(c):
		return hasTakenName
	case !isKnown && h.wasLeftOut(c):
		return "was in the table before it was in the stream"
	case !isKnown && field.Nullable && c.isFilled():
		return "was added with a default"
	case !isKnown || before.column.Number == 0:
		return ""
	case before.column.ReliesOnDefault && field.Nullable:
		return "was added with a default, which a nullable field cannot keep"
	}
	now, _ := fieldmeta.ColumnOf(field.Metadata)
	gateSeesIt := before.Type.String() != field.Type.String() || mapping.EncodingOf(before.FieldSchema) != mapping.EncodingOf(field.FieldSchema)
	if gateSeesIt || before.column.KeepsValuesIn(now) {
		return ""
	}
	const longest = 100
	return fmt.Sprintf("has gone from %s to %s", text.Shorten(before.column.String(), longest), text.Shorten(now.String(), longest))
}

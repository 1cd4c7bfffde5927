package postgres

import (
	"slices"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/schema"
)

// A history compares a table's columns with those that its file recorded. It goes by Postgres's numbers for
// them: a new column gets the next number, and keeps it through renames.
type history struct {
	table *Table
	// byName and byNumber have the file's fields. A file from before columns were recorded has no numbers.
	byName   map[string]recorded
	byNumber map[int16]recorded
	// highest is the last of the file's numbers.
	highest int16
	// names has those of the fields that the columns have now.
	names map[string]bool
	// isRenumbered is set if a name has another number than it had.
	isRenumbered bool
}

// A recorded is one of the file's fields, with what it says of its column.
type recorded struct {
	schema.Field
	column fieldmeta.Column
}

func (t *Table) historySince(earlier *schema.Schema) history {
	h := history{table: t, byName: map[string]recorded{}, byNumber: map[int16]recorded{}, names: map[string]bool{}}
	for _, field := range earlier.Fields {
		column, _ := fieldmeta.ColumnOf(field.Metadata)
		h.byName[field.Name] = recorded{field, column}
		h.byNumber[column.Number] = recorded{field, column}
		h.highest = max(h.highest, column.Number)
	}
	for _, c := range t.root.columns {
		h.names[t.connector.FieldName(c.Name)] = true
		if number := h.numberOfName(c); number != 0 && number != c.Number {
			h.isRenumbered = true
		}
	}
	return h
}

// numberOfName returns the number that the file has for a column's name, or 0.
func (h history) numberOfName(c *column) int16 {
	return h.byName[h.table.connector.FieldName(c.Name)].column.Number
}

// fieldOf returns the file's field for a column, under its present name or the one before, and reports whether it has one.
func (h history) fieldOf(c *column) (recorded, bool) {
	if field, ok := h.byName[h.table.connector.FieldName(c.Name)]; ok {
		return field, true
	}
	field, ok := h.byNumber[c.Number]
	return field, ok && !h.names[field.Name]
}

// hasTakenName reports whether a column has the name that another had. A lower number alone does not show
// that, since a table that is made anew from a dump closes the gaps that dropped columns have left.
func (h history) hasTakenName(c *column) bool {
	number := h.numberOfName(c)
	return number != 0 && (c.Number > number || slices.Contains(h.table.root.Dropped, number))
}

// wasLeftOut reports whether a column that the file lacks is older than one that it has.
func (h history) wasLeftOut(c *column) bool { return c.Number < h.highest && !h.isRenumbered }

// reliesOnDefault reports whether the stream has records from before a required column, whose rows got its default.
func (h history) reliesOnDefault(c *column) bool {
	if before, ok := h.fieldOf(c); ok {
		return c.NotNull && before.column.ReliesOnDefault
	}
	return c.NotNull && c.isFilled() && len(h.byName) > 0
}

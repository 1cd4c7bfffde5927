package postgres

import (
	"cmp"
	"slices"
)

// namesOf returns the names of some of the relation's columns. A partition may number its columns
// otherwise than its parent does, so they are compared by name.
func (r *relation) namesOf(numbers []int16) (names []string) {
	for _, number := range numbers {
		if i, found := slices.BinarySearchFunc(r.columns, number, func(c *column, n int16) int { return cmp.Compare(c.Number, n) }); found {
			names = append(names, r.columns[i].Name)
		}
	}
	return names
}

func (r *relation) columnNames() (names []string) {
	for _, c := range r.columns {
		names = append(names, c.Name)
	}
	return names
}

// identifiesRows reports whether no two rows have the same values in an index. Any number may have null.
func (r *relation) identifiesRows(i *index) bool {
	return i.Binding && !slices.ContainsFunc(r.columns, func(c *column) bool { return !c.NotNull && slices.Contains(i.Columns, c.Number) })
}

// indexed returns the columns of the first index that is wanted, or none.
func (r *relation) indexed(wanted func(*index) bool) []string {
	if i := slices.IndexFunc(r.indexes, wanted); i >= 0 {
		return r.namesOf(r.indexes[i].Columns)
	}
	return nil
}

func (r *relation) primaryKey() []string { return r.indexed(func(i *index) bool { return i.Primary }) }

func (r *relation) isFull() bool { return r.Identity == "f" }

// identity returns the columns by which a change names its old row, or none.
func (r *relation) identity() []string {
	switch r.Identity {
	case "f":
		return r.columnNames()
	case "d":
		return r.indexed(func(i *index) bool { return i.Primary && i.Immediate })
	case "i":
		return r.indexed(func(i *index) bool { return i.Identity })
	}
	return nil
}

// sends reports whether a publication sends a column. A nil one stands for one with default settings.
func (c *catalog) sends(p *published, column *column) bool {
	listed := p != nil && p.listed[column.Name]
	switch {
	case p != nil && len(p.List) > 0 && !listed:
		return false
	case column.Generated == "":
		return true
	}
	return column.Generated == "s" && c.version >= publishesGenerated && p != nil && (listed || p.SendsGenerated)
}

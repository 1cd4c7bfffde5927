package record

import (
	"cmp"
	"errors"
	"slices"

	"github.com/streamschema/registry/internal/ordering"
	"github.com/streamschema/registry/schema"
)

// ErrNoCDC is returned for a table of a schema that has no CDC, where every record is a row.
var ErrNoCDC = errors.New("the schema has no changeDataCapture, so its records do not resolve to a table")

// Table resolves a full-row CDC log. Of each key's records, the one with the largest ordering value
// wins, and the later one wins a tie. If the winner is a delete, the row is gone. Its memory grows with the
// number of distinct keys. It is not safe for concurrent use.
type Table struct {
	validator *Validator
	// winners holds deletes too, so that a late, older update cannot bring a row back.
	winners map[string]*winner
	applied int
	// key and order are scratch space.
	key, order []byte
}

type winner struct {
	order []byte
	// record is nil for a delete.
	record []byte
	index  int
}

// Row is a record that is part of the table.
type Row struct {
	// Record is the record as it was applied. The table owns these bytes, and may overwrite
	// them at the next call to [Table.Apply].
	Record []byte
	// Index counts the calls to [Table.Apply] before the one with this record.
	Index int
}

// NewTable returns an empty table, or [ErrNoCDC].
func NewTable(s *schema.Schema) (*Table, error) {
	validator, err := NewValidator(s)
	if err != nil {
		return nil, err
	}
	if s.CDC == nil {
		return nil, ErrNoCDC
	}
	return &Table{validator: validator, winners: map[string]*winner{}}, nil
}

// Apply takes the log's next record, and keeps a copy if it must. An invalid one changes no row,
// and gets an [*InvalidError]. A delete needs only its key, ordering and deletion fields: the others
// may be absent or null, and are checked if they have a value.
func (t *Table) Apply(record []byte) error {
	v := t.validator
	index := t.applied
	t.applied++
	findings := v.walkChange(record, func(w *walker) {
		t.key = v.appendKey(t.key[:0], w)
		t.order = v.ordering.appendOrder(t.order[:0], w.values[v.ordering.slot])
		best := t.winners[string(t.key)]
		if best == nil {
			best = new(winner)
			t.winners[string(t.key)] = best
		} else if !ordering.Wins(t.order, best.order) {
			return
		}
		best.order = append(best.order[:0], t.order...)
		best.index = index
		if v.isDelete(w) {
			best.record = nil
		} else {
			best.record = append(best.record[:0], record...)
		}
	})
	if findings != nil {
		return &InvalidError{findings}
	}
	return nil
}

// Rows returns the table, in the order in which its records were applied.
func (t *Table) Rows() []Row {
	rows := make([]Row, 0, len(t.winners))
	for _, w := range t.winners {
		if w.record != nil {
			rows = append(rows, Row{w.record, w.index})
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.Index, b.Index) })
	return rows
}

// appendOrder appends the value of an ordering field.
func (n *node) appendOrder(out []byte, t token) []byte {
	switch {
	case t.kind == 0:
		return out
	case n.kind == stringKind:
		return ordering.AppendText(out, t.text)
	case n.kind == decimalKind:
		return ordering.AppendDecimal(out, n.unscaled(t.text))
	}
	value, _ := n.read(t)
	return ordering.AppendWhole(out, value)
}

package changelog

import (
	"cmp"
	"hash/maphash"
	"math/bits"

	"github.com/streamschema/registry/internal/convert/connect"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/schema"
)

// usualOrderings are the fields by which consumers order Debezium's records, with the best last.
var usualOrderings = []string{"__ts_ms", "__source_ts_ms", "__source_lsn", "__lsn", "__ts_us", "__ts_ns"}

// OrderingIn returns the index of a form's ordering field, or -1. With no name, it takes the best of the usual ones.
// Values of two of those cannot be compared, so rank puts the better field's after the other's.
func OrderingIn(form *codec.Form, name string) (column int, rank byte) {
	if name != "" {
		if column = form.Find(name); column < 0 && form.IsEnvelope { // which has a field under the name that flattening would give it
			column = form.Find("__" + name)
		}
		return column, 0
	}
	column = -1
	for i, usual := range usualOrderings {
		if found := form.Find(usual); found >= 0 {
			column, rank = found, byte(i)
		}
	}
	return column, rank
}

// A plan says where a form has what a change is made from. An index is -1 for a column that it lacks.
type plan struct {
	byName                        []int
	deletion, operation, ordering int
	rank                          byte
	// own are the columns that no connector has added.
	own    []int
	misfit func(codec.Row) string
	// ofKey has the column for each of keyForm's.
	keyForm *codec.Form
	ofKey   []int
}

func newPlan(form *codec.Form, cdc schema.CDC) *plan {
	p := &plan{byName: form.ByName(), deletion: form.Find(cmp.Or(cdc.DeletionFieldName, connect.DeletionField)), operation: form.Find("__op")}
	p.ordering, p.rank = OrderingIn(form, cdc.OrderingFieldName)
	for i, c := range form.Columns {
		if !connect.IsAddedByDebezium(c.Name) {
			p.own = append(p.own, i)
		}
	}
	return p
}

func (p *plan) effectOf(row codec.Row) Effect {
	if p.deletion >= 0 && row.Values[p.deletion].IsTrue() || p.operation >= 0 && string(row.Values[p.operation].Bytes) == "d" {
		return Delete
	}
	return Upsert
}

func (p *plan) appendOrder(out []byte, row codec.Row) []byte {
	if p.ordering < 0 || row.Values[p.ordering].Kind == codec.Null {
		return out
	}
	return row.Values[p.ordering].AppendOrder(append(out, p.rank))
}

var digestSeed = maphash.MakeSeed()

// digestOf leaves nulls out, so a row keeps its digest when its table gains a column.
func (p *plan) digestOf(row codec.Row) uint32 {
	var digest uint64
	for _, column := range p.own {
		v := &row.Values[column]
		if v.Kind == codec.Null {
			continue
		}
		hash := uint64(v.Number)
		if len(v.Bytes) > 0 {
			hash = maphash.Bytes(digestSeed, v.Bytes)
		}
		const odd = 0x9E3779B97F4A7C15 // whose bits are well mixed
		high, low := bits.Mul64(hash+uint64(column+1)*odd, odd)
		digest += high ^ low
	}
	return uint32(digest)
}

// differenceFrom returns the name of a column in which a row differs from its key, or "".
func (p *plan) differenceFrom(key, row codec.Row) string {
	if p.keyForm != key.Form {
		p.keyForm, p.ofKey = key.Form, p.ofKey[:0]
		for _, c := range key.Columns {
			p.ofKey = append(p.ofKey, row.Find(c.Name))
		}
	}
	for i, column := range p.ofKey {
		if column >= 0 && key.Columns[i].Name != "" && !key.Values[i].Equal(&row.Values[column]) {
			return key.Columns[i].Name
		}
	}
	return ""
}

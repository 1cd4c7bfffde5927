package rekey

import (
	"bytes"
	"context"
	"slices"

	"github.com/streamschema/registry/internal/pipeline/topic"
	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/topic/fit"
	"github.com/streamschema/registry/internal/pipeline/topic/spill"
	"github.com/streamschema/registry/schema"
)

// A rekeyer gives rows their new keys, for one goroutine.
type rekeyer struct {
	stream fit.Stream
	key    *codec.Form
	// newest is the old topic's latest key, and partitions are that topic's.
	newest     changelog.Specimen
	partitions int32
	// found has what is merged into the plan. faults counts the rows that cannot be copied, by why.
	found  plan
	faults changelog.Tallies[string]
	out    *spill.Writer

	keys, values *codec.Decoder
	// The rest is worked out once for each form: why keys of that form cannot be moved, a check of its rows, and where the key's columns are.
	keyFaults map[*codec.Form]string
	misfits   map[*codec.Form]func(codec.Row) string
	columns   map[*codec.Form][]int

	parts           []codec.Part
	newKey, encoded []byte
}

func newRekeyer(r *run, p *plan, catalog *codec.Catalog, newest changelog.Specimen, partitions int32) *rekeyer {
	return &rekeyer{
		stream: fit.Stream{Schema: r.reset.schema, Registry: r.Registry, Timeout: r.Timeout}, key: p.key, newest: newest, partitions: partitions,
		found:  plan{forms: p.forms, isCopied: slices.Clone(p.isCopied), misses: slices.Clone(p.misses)},
		faults: changelog.Tallies[string]{}, out: p.rows.Writer(), keys: catalog.Keys(), values: catalog.Values(),
		keyFaults: map[*codec.Form]string{}, misfits: map[*codec.Form]func(codec.Row) string{}, columns: map[*codec.Form][]int{},
	}
}

func (k *rekeyer) mergeInto(p *plan, faults changelog.Tallies[string]) {
	k.out.Close()
	faults.Merge(k.faults)
	p.newest, p.lastRespelled = max(p.newest, k.found.newest), max(p.lastRespelled, k.found.lastRespelled)
	for i := range p.misses {
		p.misses[i] = max(p.misses[i], k.found.misses[i])
	}
	for i := range p.isCopied {
		p.isCopied[i] = p.isCopied[i] || k.found.isCopied[i]
	}
}

func (k *rekeyer) addAll(ctx context.Context, keys []changelog.Key) error {
	for i := range keys {
		key := &keys[i]
		winner, isProved := key.Winner()
		k.notePlacement(winner)
		fault, err := "its key is split, and nothing proves which record is its last", error(nil)
		if isProved {
			fault, err = k.add(ctx, winner)
		}
		if err != nil {
			return err
		}
		if fault != "" {
			k.faults.Of(fault).Add(winner.End, func() (string, []changelog.Position) {
				return key.ID.Describe(k.found.forms[winner.Form]), []changelog.Position{winner.End}
			})
		}
	}
	return nil
}

func (k *rekeyer) notePlacement(winner *changelog.Part) {
	k.found.newest = max(k.found.newest, winner.End.Time)
	if winner.Form != k.newest.Form {
		k.found.lastRespelled = max(k.found.lastRespelled, winner.End.Time)
	}
	for i, partitioner := range topic.Partitioners {
		if winner.End.Time > k.found.misses[i] && partitioner.Pick(winner.Bytes, k.partitions) != winner.End.Partition {
			k.found.misses[i] = winner.End.Time
		}
	}
}

// add spills a key's row, if it has one, or says why it cannot be copied.
func (k *rekeyer) add(ctx context.Context, winner *changelog.Part) (fault string, err error) {
	keyForm := k.found.forms[winner.Form]
	if fault := k.faultOf(keyForm); fault != "" || !winner.IsLive() {
		return fault, nil
	}
	last := &winner.Last
	row, err := k.values.DecodeAs(k.found.forms[last.Form], last.Value)
	switch {
	case err != nil:
		return "", err
	case row.IsUnknown:
		return "a row cannot be read with its schema", nil
	case last.Partial >= 0:
		return "a row has Debezium's placeholder", nil
	}
	if fault, err := k.misfitOf(ctx, row); fault != "" || err != nil {
		return "a row does not fit the new schema: " + fault, err
	}
	key := winner.Bytes
	if keyForm != k.key {
		if fault, err := k.derive(keyForm, winner.Bytes, row); fault != "" || err != nil {
			return fault, err
		}
		key = k.newKey
	}
	k.found.isCopied[last.Form] = true
	k.encoded = appendRow(k.encoded[:0], last)
	return "", k.out.Add(key, k.encoded)
}

// faultOf says why keys of a form cannot be moved, or returns "". Where keys have had other fields, a row's records do not all have one ID.
func (k *rekeyer) faultOf(form *codec.Form) string {
	fault, isKnown := k.keyFaults[form]
	if isKnown {
		return fault
	}
	newest := k.found.forms[k.newest.Form]
	switch {
	case form.IsUnknown:
		fault = "a key cannot be read with its schema"
	case !slices.Equal(namesIn(form), namesIn(newest)):
		fault = "a key has other fields than the latest, so its row's later records cannot be found"
	case form != k.key && k.key == newest && !k.canWriteNewest():
		fault = "a key must be written again, and the producers' spelling of it is not known"
	}
	k.keyFaults[form] = fault
	return fault
}

// canWriteNewest reports whether the latest key comes out as its producer wrote it.
func (k *rekeyer) canWriteNewest() bool {
	fault, err := k.derive(k.key, k.newest.Bytes, codec.Row{Form: new(codec.Form)})
	return fault == "" && err == nil && bytes.Equal(k.newKey, k.newest.Bytes)
}

func (k *rekeyer) misfitOf(ctx context.Context, row codec.Row) (fault string, err error) {
	if row.Format == codec.Opaque {
		return "", nil
	}
	if k.misfits[row.Form] == nil {
		if k.misfits[row.Form], err = k.stream.Check(ctx, row.Form); err != nil {
			return "", err
		}
	}
	return k.misfits[row.Form](row), nil
}

// derive writes a row's new key. It takes each column from the old key if that has it, since a mask hides it only in the row.
func (k *rekeyer) derive(keyForm *codec.Form, oldKey []byte, row codec.Row) (fault string, err error) {
	old, err := k.keys.DecodeAs(keyForm, oldKey)
	if err != nil {
		return "", err
	}
	k.parts = k.parts[:0]
	inKey, inRow := k.columnsIn(old.Form), k.columnsIn(row.Form)
	for i, column := range k.key.Columns {
		switch {
		case inKey[i] >= 0:
			k.parts = append(k.parts, k.keys.Part(old, inKey[i]))
		case inRow[i] >= 0:
			k.parts = append(k.parts, k.values.Part(row, inRow[i]))
		default:
			return "a row lacks the new key's field " + column.Name, nil
		}
		if k.parts[i].Kind == codec.Null {
			return "a row has null in the new key's field " + column.Name, nil
		}
	}
	if k.newKey, err = k.key.AppendKey(k.newKey[:0], k.parts); err != nil {
		return errUnderivable.Error() + ": " + err.Error(), nil
	}
	return "", nil
}

// columnsIn returns a form's column for each of the new key's, or -1.
func (k *rekeyer) columnsIn(form *codec.Form) []int {
	columns, isKnown := k.columns[form]
	if isKnown {
		return columns
	}
	for _, c := range k.key.Columns {
		names := []string{c.Name}
		if i := slices.IndexFunc(k.stream.Fields, func(f schema.Field) bool { return f.Name == c.Name }); i >= 0 {
			names = k.stream.NamesOf(i)
		}
		columns = append(columns, form.FindAny(names))
	}
	k.columns[form] = columns
	return columns
}

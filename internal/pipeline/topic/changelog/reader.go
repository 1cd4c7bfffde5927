package changelog

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/topic/spill"
)

// A reader turns records into changes, for one goroutine.
type reader struct {
	Options
	keys, values *codec.Decoder
	placeholder  *codec.Placeholder
	out          *spill.Writer
	// plans has one for each form that the reader has met, by the form's index.
	plans []*plan

	records, decoded int64
	flaws            Tallies[Flaw]
	keyForms         map[*codec.Form]bool
	newestKey        Specimen

	// These are about the current record. They are kept for their memory.
	id      ID
	key     codec.Row
	entry   entry
	encoded []byte
}

func newReader(options Options, out *spill.Writer) *reader {
	return &reader{
		Options: options, out: out, flaws: Tallies[Flaw]{}, keyForms: map[*codec.Form]bool{},
		keys: options.Catalog.Keys(), values: options.Catalog.Values(), placeholder: codec.NewPlaceholder(options.Placeholder),
	}
}

func (r *reader) readAll(ctx context.Context, records []*kgo.Record, offsets int64) error {
	for _, record := range records {
		if err := r.read(ctx, record); err != nil {
			return err
		}
	}
	r.records += int64(len(records))
	if r.Progress != nil {
		r.Progress(offsets)
	}
	return nil
}

func (r *reader) read(ctx context.Context, record *kgo.Record) error {
	e := &r.entry
	e.Partition, e.Offset, e.Time = record.Partition, record.Offset, record.Timestamp.UnixMilli()
	e.Effect, e.Form, e.Digest, e.Partial, e.Order = Tombstone, 0, 0, -1, e.Order[:0]
	if hasKey, err := r.readKey(ctx, record); !hasKey {
		return err
	}
	if record.Value != nil {
		if err := r.readValue(ctx, record); err != nil {
			return err
		}
	}
	if r.KeepsRecords {
		e.Value, e.Headers = record.Value, appendHeaders(e.Headers[:0], record.Headers)
	}
	r.encoded = e.append(r.encoded[:0])
	return r.out.Add(r.id, r.encoded)
}

func (r *reader) readKey(ctx context.Context, record *kgo.Record) (hasKey bool, err error) {
	earlier := r.key.Form
	if record.Key != nil {
		r.key, err = r.keys.Decode(ctx, record.Key, record.Headers)
	}
	isMalformed := errors.Is(err, codec.ErrMalformed)
	if err != nil && !isMalformed {
		return false, err
	}
	if record.Key == nil || r.key.IsNull() {
		r.flaws.Of(Flaw{Kind: NoKey}).Add(r.entry.Position, func() (string, []Position) { return "", []Position{r.entry.Position} })
		return false, nil
	}
	if r.key.Form != earlier {
		r.keyForms[r.key.Form] = true
	}
	r.id = AppendID(r.id[:0], r.key, r.planFor(r.key.Form).byName)
	r.entry.key, r.entry.keyForm = record.Key, r.key.Index
	r.newestKey.Offer(record.Key, r.key.Index, r.entry.Position)
	switch {
	case isMalformed:
		r.note(Malformed, "key")
	case r.key.IsUnknown:
		r.note(UnknownSchema, "key names "+r.key.Name)
	}
	return true, nil
}

func (r *reader) readValue(ctx context.Context, record *kgo.Record) error {
	row, err := r.values.Decode(ctx, record.Value, record.Headers)
	switch {
	case errors.Is(err, codec.ErrMalformed):
		r.note(Malformed, "value")
	case err != nil:
		return err
	case row.IsNull():
		return nil
	case row.IsUnknown:
		r.note(UnknownSchema, "value names "+row.Name)
	case row.Format == codec.Opaque:
		r.note(Undecoded, row.WhyOpaque)
	default:
		r.decoded++
	}

	e, p := &r.entry, r.planFor(row.Form)
	e.Form, e.Effect, e.Order = row.Index, p.effectOf(row), p.appendOrder(e.Order, row)
	if e.Effect == Delete { // whose row may have nulls, or made-up values
		return nil
	}
	if column := p.differenceFrom(r.key, row); column != "" {
		r.note(KeyDiffers, column)
	}
	e.Digest, e.Partial = p.digestOf(row), int32(r.placeholder.In(row))
	return r.checkFit(ctx, p, row)
}

func (r *reader) checkFit(ctx context.Context, p *plan, row codec.Row) (err error) {
	if r.Misfit == nil || row.Format == codec.Opaque {
		return nil
	}
	if p.misfit == nil {
		if p.misfit, err = r.Misfit(ctx, row.Form); err != nil {
			return err
		}
	}
	if why := p.misfit(row); why != "" {
		r.note(Misfit, why)
	}
	return nil
}

// note counts a flaw of the current record, which has a key.
func (r *reader) note(kind FlawKind, detail string) {
	r.flaws.Of(Flaw{kind, detail}).Add(r.entry.Position, func() (string, []Position) {
		return r.id.Describe(r.key.Form), []Position{r.entry.Position}
	})
}

func (r *reader) planFor(form *codec.Form) *plan {
	for int(form.Index) >= len(r.plans) {
		r.plans = append(r.plans, nil)
	}
	if r.plans[form.Index] == nil {
		r.plans[form.Index] = newPlan(form, r.CDC)
	}
	return r.plans[form.Index]
}

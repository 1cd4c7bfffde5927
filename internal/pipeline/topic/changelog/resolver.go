package changelog

import (
	"bytes"
	"slices"

	"github.com/streamschema/registry/internal/pipeline/topic/spill"
)

// A resolver adds up one bucket after another, in the same memory. That grows with a bucket's keys, and not with its records.
type resolver struct {
	store *spill.Store
	keys  []Key
	// indexes has the place of each ID in keys.
	indexes map[string]int
	entry   entry
}

func newResolver(store *spill.Store) *resolver {
	return &resolver{store: store, indexes: map[string]int{}}
}

func (r *resolver) resolve(bucket int) error {
	r.keys = r.keys[:0]
	clear(r.indexes)
	if err := r.store.Scan(bucket, r.add); err != nil {
		return err
	}
	isOutOfOrder := func(k Key) bool { return slices.ContainsFunc(k.Parts, func(p Part) bool { return p.IsOutOfOrder() }) }
	if slices.ContainsFunc(r.keys, isOutOfOrder) {
		return r.store.Scan(bucket, r.findResend)
	}
	return nil
}

func (r *resolver) add(id, fields []byte) {
	r.entry.read(fields)
	r.partFor(id, &r.entry).add(&r.entry.Change)
}

// findResend marks a part if the entry is an earlier sending of its last record.
func (r *resolver) findResend(id, fields []byte) {
	e := &r.entry
	e.read(fields)
	p := r.partFor(id, e)
	if e.Offset < p.Best.Offset && len(e.Order) > 0 && bytes.Equal(e.Order, p.Last.Order) && e.Effect == p.Last.Effect && e.Digest == p.Last.Digest {
		p.isResent = true
	}
}

// partFor returns an entry's part, which it makes if that is new.
func (r *resolver) partFor(id ID, e *entry) *Part {
	index, isKnown := r.indexes[string(id)]
	if !isKnown {
		index = len(r.keys)
		r.indexes[string(id)] = index
		key := extend(&r.keys)
		key.ID, key.Parts = append(key.ID[:0], id...), key.Parts[:0]
	}
	key := &r.keys[index]
	for i := range key.Parts {
		if p := &key.Parts[i]; p.First.Partition == e.Partition && bytes.Equal(p.Bytes, e.key) {
			return p
		}
	}
	p := extend(&key.Parts)
	p.Bytes, p.Form, p.First, p.End, p.isResent = append(p.Bytes[:0], e.key...), e.keyForm, e.Position, e.Position, false
	none := Change{Position: Position{Offset: -1}, Effect: Tombstone}
	p.Last.set(&none)
	p.Best.set(&none)
	return p
}

// extend lengthens a slice by one item. If that has been used before, it is as it was left, so its own slices can be used again.
func extend[Item any](items *[]Item) *Item {
	*items = slices.Grow(*items, 1)[:len(*items)+1]
	return &(*items)[len(*items)-1]
}

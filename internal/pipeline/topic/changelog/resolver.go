package changelog

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/streamschema/registry/internal/pipeline/topic/spill"
)

// A resolver adds up one bucket after another, in the same memory. That grows with a bucket's keys, and not with its records.
type resolver struct {
	store *spill.Store
	keys  []Key
	// indexes has the place in keys for the hash of each ID. One whose hash is taken goes by the next number.
	indexes map[uint64]int32
	seed    maphash.Seed
	entry   entry
}

func newResolver(store *spill.Store) *resolver {
	return &resolver{store: store, indexes: map[uint64]int32{}, seed: maphash.MakeSeed()}
}

func (r *resolver) resolve(bucket int) error {
	r.keys = r.keys[:0]
	clear(r.indexes)
	mayBeResent := false
	err := r.store.Scan(bucket, func(id, encoded []byte) {
		r.entry.read(encoded)
		key := r.keyFor(id)
		if p := key.partOf(&r.entry); p != nil {
			p.add(&r.entry.Change)
			mayBeResent = mayBeResent || p.IsOutOfOrder()
		} else {
			extend(&key.Parts).start(&r.entry)
		}
	})
	if err != nil || !mayBeResent {
		return err
	}
	return r.store.Scan(bucket, r.findResend)
}

// findResend marks a part if the entry is an earlier sending of its last record.
func (r *resolver) findResend(id, encoded []byte) {
	e := &r.entry
	e.read(encoded)
	p := r.keyFor(id).partOf(e)
	if e.Offset < p.Best.Offset && len(e.Order) > 0 && bytes.Equal(e.Order, p.Last.Order) && e.Effect == p.Last.Effect && e.Digest == p.Last.Digest {
		p.isResent = true
	}
}

// keyFor returns the key with an ID, which it makes if that is new.
func (r *resolver) keyFor(id ID) *Key {
	for hash := maphash.Bytes(r.seed, id); ; hash++ {
		index, isTaken := r.indexes[hash]
		if isTaken && bytes.Equal(r.keys[index].ID, id) {
			return &r.keys[index]
		}
		if !isTaken {
			r.indexes[hash] = int32(len(r.keys))
			key := extend(&r.keys)
			key.ID, key.Parts = append(key.ID[:0], id...), key.Parts[:0]
			return key
		}
	}
}

// partOf returns nil if the entry is the first of its part.
func (k *Key) partOf(e *entry) *Part {
	for i := range k.Parts {
		if p := &k.Parts[i]; p.First.Partition == e.Partition && bytes.Equal(p.Bytes, e.key) {
			return p
		}
	}
	return nil
}

// extend lengthens a slice by one item. If that has been used before, it is as it was left, so its own slices can be used again.
func extend[Item any](items *[]Item) *Item {
	*items = slices.Grow(*items, 1)[:len(*items)+1]
	return &(*items)[len(*items)-1]
}

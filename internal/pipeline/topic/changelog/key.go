package changelog

import (
	"bytes"

	"github.com/streamschema/registry/internal/ordering"
)

// A Key is what the records of one row add up to. A healthy one has one part.
type Key struct {
	ID    ID
	Parts []Part
}

// A Part is those of a key's records that have the same bytes and partition. Kafka keeps them in order, and compacts them together.
type Part struct {
	Bytes []byte
	// Form is the index of the key's form.
	Form int32
	// First is its first record, and End its last.
	First, End Position
	// Last is the last record that is no tombstone. If there is none, its effect is Tombstone.
	Last Change
	// Best is the record that wins by the ordering field.
	Best Position
	// bestOrder, bestEffect and bestDigest are that record's.
	bestOrder  []byte
	bestEffect Effect
	bestDigest uint32
	// isResent is set if Last repeats a record from before Best.
	isResent bool
}

// start makes a part that of one entry, in the memory that it has.
func (p *Part) start(e *entry) {
	p.Bytes, p.Form = append(p.Bytes[:0], e.key...), e.keyForm
	p.First, p.End, p.isResent = e.Position, e.Position, false
	p.Last.set(&e.Change)
	p.setBest(&e.Change)
}

func (p *Part) setBest(c *Change) {
	p.Best, p.bestEffect, p.bestDigest = c.Position, c.Effect, c.Digest
	p.bestOrder = append(p.bestOrder[:0], c.Order...)
}

func (p *Part) add(c *Change) {
	if c.Offset < p.First.Offset {
		p.First = c.Position
	}
	if c.Offset > p.End.Offset {
		p.End = c.Position
	}
	if c.Effect == Tombstone {
		return
	}
	isFirst := p.Last.Effect == Tombstone
	if isFirst || c.Offset > p.Last.Offset {
		p.Last.set(c)
	}
	if isFirst || c.Offset > p.Best.Offset && ordering.Wins(c.Order, p.bestOrder) || c.Offset < p.Best.Offset && !ordering.Wins(p.bestOrder, c.Order) {
		p.setBest(c)
	}
}

// IsLive reports whether the part's last record is a row.
func (p *Part) IsLive() bool { return p.Last.Effect == Upsert && p.Last.Offset == p.End.Offset }

// EndsBare reports whether the part ends in a tombstone that follows no delete, and so has no ordering value.
func (p *Part) EndsBare() bool {
	return p.Last.Effect == Tombstone || p.Last.Effect == Upsert && p.Last.Offset != p.End.Offset
}

// IsOutOfOrder reports whether arrival and the ordering field pick different rows. A connector that has
// restarted sends records again, and that does not count even before it has caught up.
func (p *Part) IsOutOfOrder() bool {
	return !p.isResent && (p.bestEffect != p.Last.Effect || p.bestDigest != p.Last.Digest)
}

// Winner returns the part whose last record is the key's last. isProved is false if that rests on the
// records' times, which come from clocks.
func (k *Key) Winner() (winner *Part, isProved bool) {
	winner = &k.Parts[0]
	for i := 1; i < len(k.Parts); i++ {
		if follows, _ := k.Parts[i].follows(winner); follows {
			winner = &k.Parts[i]
		}
	}
	for i := range k.Parts {
		if other := &k.Parts[i]; other != winner && !other.agreesWith(winner) {
			if follows, isProved := winner.follows(other); !follows || !isProved {
				return winner, false
			}
		}
	}
	return winner, true
}

func (p *Part) agreesWith(other *Part) bool {
	return p.IsLive() == other.IsLive() && (!p.IsLive() || p.Last.Digest == other.Last.Digest)
}

// follows reports whether a part's last record came after another's.
func (p *Part) follows(other *Part) (follows, isProved bool) {
	if p.End.Partition == other.End.Partition {
		return p.End.Offset > other.End.Offset, true
	}
	// A bare tombstone is known only to follow the record before it, so it may also follow a higher ordering value.
	order := bytes.Compare(p.Last.Order, other.Last.Order)
	switch {
	case len(p.Last.Order) == 0 || len(other.Last.Order) == 0:
	case order > 0 && !other.EndsBare():
		return true, true
	case order < 0 && !p.EndsBare():
		return false, true
	}
	if p.End.Time == other.End.Time {
		return order > 0, false
	}
	return p.End.Time > other.End.Time, false
}

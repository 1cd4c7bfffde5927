package changelog

import (
	"cmp"
	"slices"
	"time"
)

// A Position is where a record is in its topic. Time is the record's own, in Unix milliseconds.
type Position struct {
	Partition    int32
	Offset, Time int64
}

// When returns the record's time.
func (p Position) When() time.Time { return time.UnixMilli(p.Time).UTC() }

func (p Position) compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Time, other.Time), cmp.Compare(p.Partition, other.Partition), cmp.Compare(p.Offset, other.Offset))
}

// An Example is a key, and the records that show what is wrong with it. It has no other value of its row.
type Example struct {
	Key     string
	Records []Position
	// Since is the record with which it went wrong, if there is one.
	Since Position
}

func (e Example) compare(other Example) int {
	return cmp.Or(e.Since.compare(other.Since), cmp.Compare(e.Key, other.Key))
}

// A Tally counts the cases of something, and keeps the earliest as examples.
type Tally struct {
	Count    int64
	Examples []Example
}

const mostExamples = 3

// Add counts a case. It calls describe only if that may become an example.
func (t *Tally) Add(since Position, describe func() (key string, records []Position)) {
	t.Count++
	if len(t.Examples) < mostExamples || since.compare(t.Examples[mostExamples-1].Since) < 0 {
		key, records := describe()
		t.keep(Example{key, records, since})
	}
}

// Merge adds another tally's cases.
func (t *Tally) Merge(other Tally) {
	t.Count += other.Count
	t.keep(other.Examples...)
}

func (t *Tally) keep(examples ...Example) {
	t.Examples = append(t.Examples, examples...)
	slices.SortFunc(t.Examples, Example.compare)
	t.Examples = t.Examples[:min(len(t.Examples), mostExamples)]
}

// Tallies has a tally for each kind of case.
type Tallies[Kind comparable] map[Kind]*Tally

// Of returns a kind's tally, which it makes if there is none.
func (t Tallies[Kind]) Of(kind Kind) *Tally {
	if t[kind] == nil {
		t[kind] = new(Tally)
	}
	return t[kind]
}

// Merge adds the cases of others.
func (t Tallies[Kind]) Merge(others Tallies[Kind]) {
	for kind, tally := range others {
		t.Of(kind).Merge(*tally)
	}
}

package verify

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/pipeline/topic"
	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
)

// A row is stranded if it is on another partition than its next record will go to. No key need be split for that:
// the row may not have changed since partitions were added, or compaction may have taken its later delete.

// strandedBy has the rows that would be stranded, if producers now have one partitioner.
type strandedBy struct {
	topic.Partitioner
	rows   changelog.Tally
	sample []placedKey
	// last is the time of the latest such row, and placed has the latest few times of the keys that are where they belong.
	last   int64
	placed []int64
}

// proof is how many keys must have been placed by a partitioner since any was not. One that producers
// do not have also places some, by chance.
const proof = 16

func (by *strandedBy) isProven() bool { return len(by.placed) == proof && by.placed[0] > by.last }

func (by *strandedBy) notePlaced(times ...int64) {
	for _, time := range times {
		if len(by.placed) < proof || time > by.placed[0] {
			by.placed = append(by.placed, time)
			slices.Sort(by.placed)
			by.placed = by.placed[max(len(by.placed)-proof, 0):]
		}
	}
}

func (by *strandedBy) merge(other strandedBy) {
	by.rows.Merge(other.rows)
	by.sample, by.last = append(by.sample, other.sample...), max(by.last, other.last)
	by.notePlaced(other.placed...)
}

// mayBeInUse returns an entry for each partitioner that puts the latest record where it is.
func (l *look) mayBeInUse() (candidates []strandedBy) {
	newest := l.log.NewestKey
	for _, partitioner := range topic.Partitioners {
		if newest.Bytes != nil && partitioner.Pick(newest.Bytes, int32(len(l.topic.Partitions))) == newest.Partition {
			candidates = append(candidates, strandedBy{Partitioner: partitioner})
		}
	}
	return candidates
}

func (s *survey) noteIfStranded(key *changelog.Key, winner *changelog.Part) {
	const enough = 500
	for i := range s.stranded {
		by := &s.stranded[i]
		switch {
		case by.Pick(winner.Bytes, int32(len(s.partitions))) == winner.End.Partition:
			by.notePlaced(winner.End.Time)
		case len(key.Parts) == 1 && winner.IsLive():
			by.rows.Add(winner.End, s.example(key, winner.End))
			by.last = max(by.last, winner.End.Time)
			if len(by.sample) < enough {
				by.sample = append(by.sample, placedKey{bytes.Clone(winner.Bytes), winner.First})
			}
		}
	}
}

func (l *look) findStranded(s *survey) {
	proven := slices.DeleteFunc(slices.Clone(s.stranded), func(by strandedBy) bool { return !by.isProven() })
	if len(proven) == 0 {
		return
	}
	inUse := slices.MinFunc(proven, func(a, b strandedBy) int { return cmp.Compare(a.rows.Count, b.rows.Count) })
	if inUse.rows.Count == 0 {
		return
	}
	earlier := explain(inUse.sample, int32(len(s.partitions)))
	l.find(&inUse.rows, Finding{
		Rule: KeySplit, Advice: mendKeys,
		Message: areOrIs(inUse.rows.Count, "live row") + " on another partition than a later change would go to",
		Causes:  []string{"they were placed by " + strings.Join(earlier, " or ") + ", and the latest records by " + inUse.Description},
	})
}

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

// noteIfStranded is for a live row whose key has one part.
func (s *survey) noteIfStranded(key *changelog.Key) {
	const enough = 500
	p := &key.Parts[0]
	for i := range s.stranded {
		by := &s.stranded[i]
		if by.Pick(p.Bytes, int32(len(s.partitions))) == p.End.Partition {
			continue
		}
		by.rows.Add(p.End, s.example(key, p.End))
		if len(by.sample) < enough {
			by.sample = append(by.sample, placedKey{bytes.Clone(p.Bytes), p.First})
		}
	}
}

// findStranded reports only rows that a known placement explains, since a producer's own partitioner puts some record anywhere by chance.
func (l *look) findStranded(s *survey) {
	if len(s.stranded) == 0 {
		return
	}
	inUse := slices.MinFunc(s.stranded, func(a, b strandedBy) int { return cmp.Compare(a.rows.Count, b.rows.Count) })
	const fewestToTell = 5 // as any one key fits some placement
	earlier := explain(inUse.sample, int32(len(s.partitions)))
	if inUse.rows.Count < fewestToTell || slices.Contains(earlier, noKnownPartitioner) {
		return
	}
	l.find(&inUse.rows, Finding{
		Rule: KeySplit, Advice: mendKeys,
		Message: areOrIs(inUse.rows.Count, "live row") + " on another partition than a later change would go to",
		Causes:  []string{"they were placed by " + strings.Join(earlier, " or ") + ", and the latest record by " + inUse.Description},
	})
}

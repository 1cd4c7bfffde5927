package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/pipeline/topic"
	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/text"
)

// A placedKey is a key's bytes, and the first record that has them on some partition.
type placedKey struct {
	bytes []byte
	first changelog.Position
}

// A placement is a partitioner with a number of partitions.
type placement struct {
	topic.Partitioner
	partitions int32
}

func (p placement) explains(key placedKey) bool {
	return p.Pick(key.bytes, p.partitions) == key.first.Partition
}

// evidenceIn returns how many more keys the placement explains than chance would.
func (p placement) evidenceIn(keys []placedKey) (evidence float64) {
	for _, key := range keys {
		if p.explains(key) {
			evidence++
		}
		if key.first.Partition < p.partitions {
			evidence -= 1 / float64(p.partitions)
		}
	}
	return evidence
}

// explain says which placements have put some keys where they are, from the one that was used first. A topic has
// never had more partitions than it has now.
func explain(keys []placedKey, partitions int32) (phrases []string) {
	type explanation struct {
		phrase string
		since  int64
	}
	var found []explanation
	left := slices.Clone(keys)
	for len(left) > 0 {
		best, evidence := bestPlacement(left, partitions)
		if evidence < float64(len(keys))/8 { // chance gives that much to one placement or another
			break
		}
		// Placements are ordered by their keys' median time. The earliest would mislead, since two placements agree on some keys.
		var times []int64
		left = slices.DeleteFunc(left, func(key placedKey) bool {
			if best.explains(key) {
				times = append(times, key.first.Time)
			}
			return best.explains(key)
		})
		slices.Sort(times)
		found = append(found, explanation{fmt.Sprintf("%s over %s", best.Description, text.Count(best.partitions, "partition")), times[len(times)/2]})
	}
	slices.SortStableFunc(found, func(a, b explanation) int { return cmp.Compare(a.since, b.since) })
	for _, e := range found {
		phrases = append(phrases, e.phrase)
	}
	switch {
	case len(left) == 0:
		return phrases
	case slices.ContainsFunc(left, func(key placedKey) bool { return key.first.Partition != 0 }):
		return append(phrases, "no known partitioner")
	}
	return slices.Insert(phrases, 0, "a single partition")
}

// bestPlacement prefers, on a tie, the usual partitioner and the present count.
func bestPlacement(keys []placedKey, partitions int32) (best placement, most float64) {
	for _, partitioner := range topic.Partitioners {
		for count := partitions; count > 1; count-- {
			candidate := placement{partitioner, count}
			if evidence := candidate.evidenceIn(keys); evidence > most {
				best, most = candidate, evidence
			}
		}
	}
	return best, most
}

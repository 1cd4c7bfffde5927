package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/pipeline/topic"
	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/text"
)

func (l *look) findOtherPlace(s *survey) {
	const advice = "If the topic is right, tell the registry with 'registry topic set'; otherwise mend the producers, and give the table a new topic"
	differs := func(cause, format string, args ...any) {
		l.find(&changelog.Tally{Count: 1}, Finding{Rule: PlaceDiffers, Message: fmt.Sprintf(format, args...), Causes: []string{cause}, Advice: advice})
	}
	if l.Place.Topic != "" && l.Place.Topic != l.topic.Name {
		differs("the stream has moved, or is another topic's", "the stream's topic is %s", l.Place.Topic)
	}
	if count := int32(len(l.topic.Partitions)); l.Place.Partitions != 0 && l.Place.Partitions != count {
		differs("partitions were added, or the topic was made again", "the topic has %s, and the epoch %d", text.Count(count, "partition"), l.Place.Partitions)
	}
	if misplaced := s.of(hasOtherPartition); misplaced.Count > 0 {
		l.find(misplaced, Finding{
			Rule: PlaceDiffers, Advice: advice, Causes: []string{"a producer has another partitioner, or has seen another number of partitions"},
			Message: fmt.Sprintf("%s not where the epoch's partitioner, %s, puts them", areOrIs(misplaced.Count, "key"), l.Place.Partitioner),
		})
	}
	if others := s.of(hasOtherKeyID); others.Count > 0 {
		forms := slices.DeleteFunc(s.keyForms(), func(f *codec.Form) bool { return f.SchemaID == l.Place.KeyID })
		l.find(others, Finding{
			Rule: PlaceDiffers, Advice: advice, Causes: []string{"they have " + describeAll(forms, " or ") + ", from before the epoch or from a producer that goes round the proxy"},
			Message: fmt.Sprintf("%s not written with the epoch's key id, %d", areOrIs(others.Count, "key"), l.Place.KeyID),
		})
	}
}

func (s *survey) isWherePlaceSays(p *changelog.Part) bool {
	count := cmp.Or(s.Place.Partitions, int32(len(s.partitions)))
	return slices.ContainsFunc(topic.Partitioners, func(partitioner topic.Partitioner) bool {
		return partitioner.Name == s.Place.Partitioner && partitioner.Pick(p.Bytes, count) == p.First.Partition
	})
}

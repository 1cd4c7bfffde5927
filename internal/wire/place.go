package wire

import (
	"cmp"
	"strings"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
)

const partitionerPrefix = "PARTITIONER_"

// Place returns a place as a message, or nil if it is all blank.
func Place(p compat.Place) *pb.Place {
	if p.IsZero() {
		return nil
	}
	partitioner := pb.Partitioner(pb.Partitioner_value[partitionerPrefix+strings.ToUpper(string(p.Partitioner))])
	m := &pb.Place{
		Topic: p.Topic, Partitions: p.Partitions, Partitioner: partitioner, KeyId: p.KeyID, AwaitedKey: p.AwaitedKey,
		FormerTopics: p.FormerTopics(), CopiedOffsets: p.CopiedOffsets, TakesAnySchema: p.TakesAnySchema,
	}
	if p.IsFilling {
		m.Topic, m.FillingTopic = "", p.Topic
	}
	if p.Next != (compat.NextTopic{}) {
		m.Next = &pb.NextTopic{Topic: p.Next.Topic, Run: p.Next.Run, TopicId: p.Next.TopicID}
	}
	return m
}

// FromPlace undoes [Place]. A value that is not in the enum becomes its digits, which are no partitioner.
func FromPlace(m *pb.Place) compat.Place {
	p := compat.Place{
		Topic: cmp.Or(m.GetFillingTopic(), m.GetTopic()), IsFilling: m.GetFillingTopic() != "", Former: strings.Join(m.GetFormerTopics(), " "),
		Partitions: m.GetPartitions(), KeyID: m.GetKeyId(), AwaitedKey: m.GetAwaitedKey(), CopiedOffsets: m.GetCopiedOffsets(), TakesAnySchema: m.GetTakesAnySchema(),
		Next: compat.NextTopic{Topic: m.GetNext().GetTopic(), Run: m.GetNext().GetRun(), TopicID: m.GetNext().GetTopicId()},
	}
	if m.GetPartitioner() != pb.Partitioner_PARTITIONER_UNSPECIFIED {
		p.Partitioner = compat.Partitioner(strings.ToLower(strings.TrimPrefix(m.GetPartitioner().String(), partitionerPrefix)))
	}
	return p
}

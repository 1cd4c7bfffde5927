package wire

import (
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
	return &pb.Place{Topic: p.Topic, Partitions: p.Partitions, Partitioner: partitioner, KeyId: p.KeyID, AwaitedKey: p.AwaitedKey}
}

// FromPlace undoes [Place]. A value that is not in the enum becomes its digits, which are no partitioner.
func FromPlace(m *pb.Place) compat.Place {
	p := compat.Place{Topic: m.GetTopic(), Partitions: m.GetPartitions(), KeyID: m.GetKeyId(), AwaitedKey: m.GetAwaitedKey()}
	if m.GetPartitioner() != pb.Partitioner_PARTITIONER_UNSPECIFIED {
		p.Partitioner = compat.Partitioner(strings.ToLower(strings.TrimPrefix(m.GetPartitioner().String(), partitionerPrefix)))
	}
	return p
}

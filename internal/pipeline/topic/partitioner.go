package topic

import (
	"hash/fnv"
	"math"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/record"
)

// A Partitioner is one way in which producers pick a key's partition.
type Partitioner struct {
	Name compat.Partitioner
	// Description says who uses it.
	Description string
	Pick        func(key []byte, partitions int32) int32
}

// Partitioners are the known ones, with the most usual first. Sarama has two under one name, and its default comes first.
var Partitioners = []Partitioner{
	{"murmur2", "murmur2 (Java and Kafka Connect)", record.Partition},
	{"crc32", "CRC32 (librdkafka)", record.PartitionCRC32},
	{"fnv1a", "FNV-1a (Sarama's default)", func(key []byte, partitions int32) int32 {
		remainder := fnv1a(key) % partitions
		return max(remainder, -remainder)
	}},
	{"fnv1a", "FNV-1a (Sarama's reference partitioner)", func(key []byte, partitions int32) int32 {
		return fnv1a(key) & math.MaxInt32 % partitions
	}},
}

func fnv1a(key []byte) int32 {
	hash := fnv.New32a()
	hash.Write(key)
	return int32(hash.Sum32())
}

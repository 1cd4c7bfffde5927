package record

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/streamschema/registry/internal/text/decimal"
)

func (v *Validator) appendKey(key []byte, w *walker) []byte {
	for _, n := range v.kept[:v.keys] {
		key = n.appendAvro(key, w.values[n.slot])
	}
	return key
}

// appendAvro appends a valid scalar in Avro's binary encoding, whose zigzag varints are Go's. A
// nullable type is the union ["null", type].
func (n *node) appendAvro(out []byte, t token) []byte {
	appendBytes := func(b []byte) []byte { return append(binary.AppendVarint(out, int64(len(b))), b...) }
	if t.kind == 0 {
		return binary.AppendVarint(out, 0)
	}
	if n.nullable {
		out = binary.AppendVarint(out, 1)
	}
	value, _ := n.read(t)
	switch n.kind {
	case booleanKind:
		return append(out, byte(value))
	case floatKind:
		f, _ := n.float(t)
		return binary.LittleEndian.AppendUint32(out, math.Float32bits(float32(f)))
	case doubleKind:
		f, _ := n.float(t)
		return binary.LittleEndian.AppendUint64(out, math.Float64bits(f))
	case decimalKind:
		return appendBytes(decimal.Bytes(n.unscaled(t.text)))
	case stringKind:
		return appendBytes(t.text)
	case binaryKind:
		decoded, _ := base64.StdEncoding.AppendDecode(nil, t.text)
		return appendBytes(decoded)
	default:
		return binary.AppendVarint(out, value)
	}
}

// Frame returns a key as Confluent's serializers send it: behind a zero byte and its schema's id.
func Frame(keySchemaID int32, key []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(keySchemaID)), key...)
}

// Partition returns the partition that Kafka's Java client picks for a message key, bare or framed,
// by its murmur2 hash. It returns -1 if the key is nil, as such a record has no fixed partition, or if
// there are no partitions. Clients built on librdkafka default to [PartitionCRC32] instead. Foundry's
// own hash is not public, and may differ.
func Partition(key []byte, partitions int32) int32 {
	if key == nil || partitions <= 0 {
		return -1
	}
	return int32(murmur2(key)&math.MaxInt32) % partitions
}

// PartitionCRC32 returns the partition that librdkafka's default partitioner, consistent_random, picks
// for a message key, bare or framed. It returns -1 if the key is nil or empty, as such a record has no
// fixed partition, or if there are no partitions.
func PartitionCRC32(key []byte, partitions int32) int32 {
	if len(key) == 0 || partitions <= 0 {
		return -1
	}
	return int32(crc32.ChecksumIEEE(key) % uint32(partitions))
}

// murmur2 is MurmurHash2 with Kafka's seed.
func murmur2(data []byte) uint32 {
	const seed, multiplier = 0x9747B28C, 0x5BD1E995
	hash := seed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		word := binary.LittleEndian.Uint32(data) * multiplier
		hash = hash*multiplier ^ (word^word>>24)*multiplier
	}
	if len(data) > 0 {
		for i, b := range data {
			hash ^= uint32(b) << (8 * i)
		}
		hash *= multiplier
	}
	hash = (hash ^ hash>>13) * multiplier
	return hash ^ hash>>15
}

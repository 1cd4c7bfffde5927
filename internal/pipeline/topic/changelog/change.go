package changelog

import (
	"encoding/binary"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamschema/registry/internal/pipeline/topic/spill"
)

// An Effect is what a record does to its row.
type Effect uint8

// The effects. A delete has a value that says so, and a tombstone has none.
const (
	Tombstone Effect = iota
	Delete
	Upsert
)

// A Change is what is kept of one record.
type Change struct {
	Position
	Effect Effect
	// Form is the index of its value's form.
	Form int32
	// Order is its ordering value, and empty for null.
	Order []byte
	// Digest is a hash of its row, without the fields that a connector adds.
	Digest uint32
	// Partial is the index of a column that holds the placeholder, or -1.
	Partial int32
	// Value and Headers are nil unless the log keeps records.
	Value   []byte
	Headers Headers
}

// Headers are a record's, as they are spilled.
type Headers []byte

// List returns them, pointing into h.
func (h Headers) List() (headers []kgo.RecordHeader) {
	for fields := spill.Fields(h); len(fields) > 0; {
		name := string(fields.Bytes())
		headers = append(headers, kgo.RecordHeader{Key: name, Value: fields.Bytes()})
	}
	return headers
}

func appendHeaders(out []byte, headers []kgo.RecordHeader) []byte {
	for _, header := range headers {
		out = spill.AppendBytes(spill.AppendBytes(out, []byte(header.Key)), header.Value)
	}
	return out
}

// set makes the change a copy of another, in the memory that it has.
func (c *Change) set(other *Change) {
	c.Position, c.Effect, c.Form, c.Digest, c.Partial = other.Position, other.Effect, other.Form, other.Digest, other.Partial
	c.Order = append(c.Order[:0], other.Order...)
	c.Value = append(c.Value[:0], other.Value...)
	c.Headers = append(c.Headers[:0], other.Headers...)
}

// An entry is a change with its key, as it is spilled.
type entry struct {
	key     []byte
	keyForm int32
	Change
}

// The numbers come first, at fixed places, since to read them as varints took a tenth of all the time.
const numbersLength = 37

func (e *entry) append(out []byte) []byte {
	var numbers [numbersLength]byte
	le := binary.LittleEndian
	le.PutUint64(numbers[0:], uint64(e.Offset))
	le.PutUint64(numbers[8:], uint64(e.Time))
	le.PutUint32(numbers[16:], uint32(e.Partition))
	le.PutUint32(numbers[20:], uint32(e.keyForm))
	le.PutUint32(numbers[24:], uint32(e.Form))
	le.PutUint32(numbers[28:], e.Digest)
	le.PutUint32(numbers[32:], uint32(e.Partial))
	numbers[36] = byte(e.Effect)
	out = append(out, numbers[:]...)
	out = spill.AppendBytes(out, e.key)
	out = spill.AppendBytes(out, e.Order)
	out = spill.AppendBytes(out, e.Value)
	return spill.AppendBytes(out, e.Headers)
}

func (e *entry) read(encoded []byte) {
	numbers, f := (*[numbersLength]byte)(encoded), spill.Fields(encoded[numbersLength:])
	le := binary.LittleEndian
	e.Offset = int64(le.Uint64(numbers[0:]))
	e.Time = int64(le.Uint64(numbers[8:]))
	e.Partition = int32(le.Uint32(numbers[16:]))
	e.keyForm = int32(le.Uint32(numbers[20:]))
	e.Form = int32(le.Uint32(numbers[24:]))
	e.Digest = le.Uint32(numbers[28:])
	e.Partial = int32(le.Uint32(numbers[32:]))
	e.Effect = Effect(numbers[36])
	e.key, e.Order, e.Value, e.Headers = f.Bytes(), f.Bytes(), f.Bytes(), f.Bytes()
}

package changelog

import (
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
	// Value is nil unless the log keeps records.
	Value   []byte
	headers []byte
}

// Headers returns the record's, if the log keeps records.
func (c *Change) Headers() (headers []kgo.RecordHeader) {
	for fields := spill.Fields(c.headers); len(fields) > 0; {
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
	order, value, headers := c.Order, c.Value, c.headers
	*c = *other
	c.Order = append(order[:0], other.Order...)
	c.Value = append(value[:0], other.Value...)
	c.headers = append(headers[:0], other.headers...)
}

// An entry is a change with its key, as it is spilled.
type entry struct {
	key     []byte
	keyForm int32
	Change
}

func (e *entry) append(out []byte) []byte {
	out = spill.AppendBytes(out, e.key)
	for _, n := range [...]int64{int64(e.keyForm), int64(e.Partition), e.Offset, e.Time, int64(e.Effect), int64(e.Form), int64(e.Digest), int64(e.Partial) + 1} {
		out = spill.AppendNumber(out, n)
	}
	return spill.AppendBytes(spill.AppendBytes(spill.AppendBytes(out, e.Order), e.Value), e.headers)
}

func (e *entry) read(f spill.Fields) {
	e.key, e.keyForm = f.Bytes(), int32(f.Number())
	e.Partition, e.Offset, e.Time = int32(f.Number()), f.Number(), f.Number()
	e.Effect, e.Form, e.Digest, e.Partial = Effect(f.Number()), int32(f.Number()), uint32(f.Number()), int32(f.Number()-1)
	e.Order, e.Value, e.headers = f.Bytes(), f.Bytes(), f.Bytes()
}

package rekey

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/spill"
)

// A row is spilled as the record that it is copied from: its position, its value's form, its value and its headers.

func appendRow(out []byte, c *changelog.Change) []byte {
	for _, n := range [...]int64{int64(c.Partition), c.Offset, c.Time, int64(c.Form)} {
		out = spill.AppendNumber(out, n)
	}
	out = spill.AppendBytes(out, c.Value)
	return append(out, c.Headers...)
}

func readPosition(f *spill.Fields) changelog.Position {
	return changelog.Position{Partition: int32(f.Number()), Offset: f.Number(), Time: f.Number()}
}

func positionIn(encoded spill.Fields) changelog.Position { return readPosition(&encoded) }

// readRow returns a record with no key or partition, which points into encoded.
func readRow(encoded spill.Fields) (_ kgo.Record, form int32) {
	at := readPosition(&encoded)
	form, value := int32(encoded.Number()), encoded.Bytes()
	return kgo.Record{Timestamp: at.When(), Value: value, Headers: changelog.Headers(encoded).List()}, form
}

package verify

import (
	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/spill"
)

// A difference is a key for which the topic and the table disagree. There can be as many as there are rows, so they are spilled.
type difference struct {
	kind differenceKind
	// mismatch is set for a row that is different.
	mismatch
	// row is the table's, or nil.
	row []byte
	// last is the key's last record, and keyForm the index of its form. A key that has no record has the offset -1.
	last    changelog.Position
	keyForm int32
	// hasMoved is set once a later record has come that does not end the difference.
	hasMoved bool
}

type differenceKind uint8

const (
	missing differenceKind = iota
	extra
	different
	// repeated is for a row whose key another row of the table has too.
	repeated
)

func (d *difference) encode() (out []byte) {
	var hasMoved int64
	if d.hasMoved {
		hasMoved = 1
	}
	numbers := []int64{int64(d.kind), int64(d.column), int64(d.mismatch.kind), int64(d.last.Partition), d.last.Offset, d.last.Time, int64(d.keyForm), hasMoved}
	for _, n := range numbers {
		out = spill.AppendNumber(out, n)
	}
	return spill.AppendBytes(out, d.row)
}

func decodeDifference(f spill.Fields) (d difference) {
	d.kind, d.column, d.mismatch.kind = differenceKind(f.Number()), int(f.Number()), mismatchKind(f.Number())
	d.last = changelog.Position{Partition: int32(f.Number()), Offset: f.Number(), Time: f.Number()}
	d.keyForm, d.hasMoved, d.row = int32(f.Number()), f.Number() == 1, f.Bytes()
	return d
}

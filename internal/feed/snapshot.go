package feed

import (
	"iter"
	"strings"

	"github.com/tidwall/btree"

	"github.com/streamschema/registry/internal/model"
)

// Snapshot is every stream at one position of the log. It never changes, so a call that looks at many
// streams sees all of a transaction or none of it.
type Snapshot struct {
	Position model.Position
	streams  *btree.Map[string, *model.Stream]
}

// Stream returns a stream, deleted or not, or nil if it never existed. Until the stream changes,
// every snapshot returns the same pointer.
func (s *Snapshot) Stream(name string) *model.Stream {
	stream, _ := s.streams.Get(name)
	return stream
}

// Streams yields the streams whose names have a prefix, by name, starting at from.
func (s *Snapshot) Streams(prefix, from string) iter.Seq[*model.Stream] {
	return func(yield func(*model.Stream) bool) {
		s.streams.Ascend(max(prefix, from), func(name string, stream *model.Stream) bool {
			return strings.HasPrefix(name, prefix) && yield(stream)
		})
	}
}

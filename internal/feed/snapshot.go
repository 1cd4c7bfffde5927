package feed

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/streamschema/registry/internal/model"
)

// Snapshot is every stream at one position of the log. It never changes, so a call that looks at many
// streams sees all of a transaction or none of it.
type Snapshot struct {
	Position model.Position
	// View has the streams' versions and schemas.
	View    *View
	streams *btree.Map[string, *model.Stream]
	topics  *btree.Map[string, model.Ref]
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

// Len counts the streams, deleted or not.
func (s *Snapshot) Len() int { return s.streams.Len() }

// Named yields the streams that have one of some names, each once and by name.
func (s *Snapshot) Named(names []string) iter.Seq[*model.Stream] {
	return func(yield func(*model.Stream) bool) {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			if stream := s.Stream(name); stream != nil && !yield(stream) {
				return
			}
		}
	}
}

// ChangedAfter yields the streams that have had an event after a revision. It looks at all.
func (s *Snapshot) ChangedAfter(revision int64) iter.Seq[*model.Stream] {
	return func(yield func(*model.Stream) bool) {
		s.streams.Scan(func(_ string, stream *model.Stream) bool {
			return stream.Position.Revision <= revision || yield(stream)
		})
	}
}

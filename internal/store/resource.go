package store

import (
	"time"

	"github.com/streamschema/registry/internal/model"
)

// resources lists what belongs to a stream, each after those that its table refers to. Following the log,
// backup and restore all loop over this list.
var resources = []resource{branches, consumers, proposals}

// A resource is a [table], whatever the type of its values.
type resource interface {
	// backup describes the values as a backup has them.
	backup() section
	// write returns the row of the value which a stream has under a key.
	write(stream *model.Stream, key string) newRow
	// timesOf returns the times in that value.
	timesOf(stream *model.Stream, key string) []*time.Time
	// load returns the statement that reads the rows which match a condition into their streams.
	load(streams map[string]*model.Stream, condition string, args ...any) statement
	// inherit gives a stream that has only its changed values the others, from its earlier state.
	inherit(stream, earlier *model.Stream)
}

// A table describes one kind of value, T, that belongs to a stream. In a backup it has the form
// Saved. Its rows have the columns stream and revision, which is that of the last event to write
// the row. They are replaced and never deleted, so that a follower finds all changes by revision.
type table[T, Saved any] struct {
	// name is what a backup calls one value.
	name string
	// level is what a server must know once a stream has such a value.
	level model.Level
	// in returns the map in which a stream holds the values, and place says where one belongs.
	in    func(*model.Stream) *model.Map[T]
	place func(*T) (stream, key string)
	// times returns each of a value's times.
	times func(*T) []*time.Time

	upsert func(value *T, revision int64) newRow
	// selectAll calls the table r, and has no WHERE. order is what an ORDER BY needs.
	selectAll, order string
	scan             func(row) (*T, error)

	save    func(*T) Saved
	restore func(Saved) *T
}

// put adds a value to a mutation's stream, or replaces the one with its key.
func (t *table[T, Saved]) put(m *Mutation, value *T) *T {
	_, key := t.place(value)
	values := t.in(m.Stream)
	*values = values.With(key, value)
	m.Stream.Require(t.level)
	m.written = append(m.written, writtenValue{t, key})
	return value
}

func (t *table[T, Saved]) write(stream *model.Stream, key string) newRow {
	return t.upsert(t.in(stream).Get(key), stream.Position.Revision)
}

func (t *table[T, Saved]) timesOf(stream *model.Stream, key string) []*time.Time {
	return t.times(t.in(stream).Get(key))
}

func (t *table[T, Saved]) load(streams map[string]*model.Stream, condition string, args ...any) statement {
	return query(func(r row) error {
		value, err := t.scan(r)
		if err != nil {
			return err
		}
		stream, key := t.place(value)
		values := t.in(streams[stream])
		*values = values.With(key, value)
		return nil
	}, t.selectAll+` WHERE `+condition, args...)
}

func (t *table[T, Saved]) inherit(stream, earlier *model.Stream) {
	all := *t.in(earlier)
	for key, changed := range t.in(stream).All() {
		all = all.With(key, changed)
	}
	*t.in(stream) = all
}

func (t *table[T, Saved]) backup() section {
	return savedRows[Saved]{
		name:      t.name,
		selectAll: t.selectAll + ` ORDER BY ` + t.order,
		scan:      andThen(t.scan, t.save),
		restore: func(saved Saved, r *restoration) []statement {
			value := t.restore(saved)
			stream, _ := t.place(value)
			// A follower only needs the row's revision to be no earlier than it was.
			return []statement{t.upsert(value, r.revisions[stream]).statement()}
		},
	}
}

package store

import (
	"iter"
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
	// load returns the statement that reads the rows which match a condition into their streams.
	load(streams map[string]*model.Stream, condition string, args ...any) statement
	// inherit gives a stream that has only its changed values the others, from its earlier state.
	inherit(stream, earlier *model.Stream)
}

// A collection holds a stream's values of one kind, as a [model.Map] does.
type collection[T, Self any] interface {
	With(key string, value *T) Self
	All() iter.Seq2[string, *T]
}

// A table describes one kind of value, T, that belongs to a stream. In a backup it has the form
// Saved. Its rows have the columns stream and revision, which is that of the last event to write
// the row. They are replaced and never deleted, so that a follower finds all changes by revision.
type table[T, Saved any, Held collection[T, Held]] struct {
	// name is what a backup calls one value.
	name string
	// level is what a server must know once a stream has such a value.
	level model.Level
	// in returns the collection in which a stream holds the values, and place says where one belongs.
	in    func(*model.Stream) *Held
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

// valueOf and pointerTo save and restore a value that a backup has just as the model does.
func valueOf[T any](value *T) T   { return *value }
func pointerTo[T any](saved T) *T { return new(saved) }

// put adds a value to a mutation's stream, or replaces the one with its key.
func (t *table[T, Saved, Held]) put(m *Mutation, value *T) *T {
	_, key := t.place(value)
	values := t.in(m.Stream)
	*values = (*values).With(key, value)
	m.Stream.Require(t.level)
	m.written = append(m.written, writtenValue{
		resource: t, key: key, times: t.times(value),
		row: func(revision int64) newRow { return t.upsert(value, revision) },
	})
	return value
}

func (t *table[T, Saved, Held]) load(streams map[string]*model.Stream, condition string, args ...any) statement {
	return query(func(r row) error {
		value, err := t.scan(r)
		if err != nil {
			return err
		}
		stream, key := t.place(value)
		values := t.in(streams[stream])
		*values = (*values).With(key, value)
		return nil
	}, t.selectAll+` WHERE `+condition, args...)
}

func (t *table[T, Saved, Held]) inherit(stream, earlier *model.Stream) {
	all := *t.in(earlier)
	for key, changed := range (*t.in(stream)).All() {
		all = all.With(key, changed)
	}
	*t.in(stream) = all
}

func (t *table[T, Saved, Held]) backup() section {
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

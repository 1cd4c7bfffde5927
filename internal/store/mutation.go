package store

import (
	"time"

	"github.com/streamschema/registry/internal/model"
)

// Mutation is one event and all that it does to a stream, before it is committed.
type Mutation struct {
	// Stream is the state to come. Its settings may be edited; what belongs to it is changed with
	// the Put methods.
	Stream *model.Stream
	Event  model.Event
	// Schema is that of the event's version, if it has one. KeySchema is set when that version
	// has a key whose id is not known.
	Schema, KeySchema *model.Schema
	// Unnumbered is the schema of a consumer or a proposal that the mutation adds, if any.
	Unnumbered *model.Schema
	// Claims are the topics that the mutation gives to live branches, and that were free when it was made.
	Claims []string
	// Conflict is set by [Store.Commit] if the stream is no longer as the mutation found it, or a claimed
	// topic is no longer free.
	Conflict bool

	// guard is the position of the stream that the mutation was made from.
	guard   model.Position
	written []writtenValue
	// opened is the proposal that the mutation adds, if any.
	opened *model.Proposal
}

// A writtenValue is a value that a mutation has put into its stream, which may keep only a part of it.
type writtenValue struct {
	resource resource
	key      string
	times    []*time.Time
	row      func(revision int64) newRow
}

// NewMutation starts a mutation of a stream. For a new one, before has a name and the zero position.
// Its time is provisional. The commit replaces it, in the event and in every copy that is in the
// stream or in what is put into it.
func NewMutation(before *model.Stream, kind model.EventKind, branch string, note model.Note) *Mutation {
	after := *before
	after.UpdateTime = provisionalTime()
	return &Mutation{
		Stream: &after,
		Event:  model.Event{Kind: kind, Stream: before.Name, Branch: branch, Note: note, Time: after.UpdateTime},
		guard:  before.Position,
	}
}

// provisionalTime stands in for the commit's time, and is what a dry run shows. The commit must tell it
// from the stored times beside it, even if an earlier mutation of the same batch made it. Stored times
// are whole microseconds, so this one is made not to be.
func provisionalTime() time.Time { return model.Now().Add(time.Nanosecond) }

func isProvisional(t time.Time) bool { return t.Nanosecond()%1000 != 0 }

// date replaces the mutation's provisional times.
func (m *Mutation) date(at time.Time) {
	for _, t := range m.times() {
		if isProvisional(*t) {
			*t = at
		}
	}
}

// times returns all the times that the mutation stores.
func (m *Mutation) times() []*time.Time {
	times := []*time.Time{&m.Event.Time, &m.Stream.CreateTime, &m.Stream.UpdateTime, &m.Stream.DeleteTime}
	if m.Event.Version != nil {
		times = append(times, &m.Event.Version.Time)
	}
	for _, value := range m.written {
		times = append(times, value.times...)
	}
	return times
}

// Bytes returns the size of the schemas that the mutation carries.
func (m *Mutation) Bytes() (size int) {
	for _, s := range []*model.Schema{m.Schema, m.Unnumbered} {
		if s != nil {
			size += len(s.Canonical)
		}
	}
	return size
}

// rows returns what stores the mutation, once it has its position and its schemas their ids.
func (m *Mutation) rows() []newRow {
	rows := append(insertEvent(m.Event), upsertStream(m.Stream))
	if m.Unnumbered != nil {
		rows = append(rows, insertUnnumbered(m.Unnumbered.Body))
	}
	for _, value := range m.written {
		rows = append(rows, value.row(m.Stream.Position.Revision))
	}
	return rows
}

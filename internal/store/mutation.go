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
	// Conflict is set by [Store.Commit] if the stream is no longer as the mutation found it.
	Conflict bool

	// guard is the position of the stream that the mutation was made from.
	guard model.Position
	// notBefore is the time of that stream's last event.
	notBefore time.Time
	written   []writtenValue
	// opened is the proposal that the mutation adds, if any.
	opened *model.Proposal
}

// A writtenValue names a value that a mutation has put into its stream.
type writtenValue struct {
	resource resource
	key      string
}

// NewMutation starts a mutation of a stream. For a new one, before has a name and the zero position.
// Its time is now, unless another replica's clock gave the stream's last event a later one.
func NewMutation(before *model.Stream, kind model.EventKind, branch string, note model.Note) *Mutation {
	after := *before
	after.UpdateTime = later(model.Now(), before.UpdateTime)
	return &Mutation{
		Stream:    &after,
		Event:     model.Event{Kind: kind, Stream: before.Name, Branch: branch, Note: note, Time: after.UpdateTime},
		guard:     before.Position,
		notBefore: before.UpdateTime,
	}
}

// undated stands for a batch's time until that is known. Like that time, it is later than all that are
// stored. They are whole microseconds, so none equals it.
var undated = time.Date(9999, time.December, 31, 0, 0, 0, 1, time.UTC)

// LeaveUndated leaves the time of a mutation that has just been started to [Store.CommitBatch]. That
// also fills in every copy of the event's time in the stream and in what is put into it.
func (m *Mutation) LeaveUndated() {
	m.Event.Time = undated
	m.Stream.UpdateTime = undated
}

// dateBatch gives all of a batch's mutations one time, so that no question about a time sees a part of
// the batch. It is no earlier than the last event of any of their streams.
func dateBatch(mutations []*Mutation) {
	at := model.Now()
	for _, m := range mutations {
		if !m.notBefore.Equal(undated) {
			at = later(at, m.notBefore)
		}
	}
	for _, m := range mutations {
		for _, t := range m.times() {
			if t.Equal(undated) {
				*t = at
			}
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
		times = append(times, value.resource.timesOf(m.Stream, value.key)...)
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
		rows = append(rows, value.resource.write(m.Stream, value.key))
	}
	return rows
}

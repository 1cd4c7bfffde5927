package store

import "github.com/streamschema/registry/internal/model"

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
	guard   model.Position
	written []writtenValue
	// opened is the proposal that the mutation adds, if any.
	opened *model.Proposal
}

// A writtenValue names a value that a mutation has put into its stream.
type writtenValue struct {
	resource resource
	key      string
}

// NewMutation starts a mutation of a stream. For a new one, before has a name and the zero position.
func NewMutation(before *model.Stream, kind model.EventKind, branch string, note model.Note) *Mutation {
	after := *before
	after.UpdateTime = model.Now()
	return &Mutation{
		Stream: &after,
		Event:  model.Event{Kind: kind, Stream: before.Name, Branch: branch, Note: note, Time: after.UpdateTime},
		guard:  before.Position,
	}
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

// statements returns what stores the mutation, once it has its position and its schemas their ids.
func (m *Mutation) statements() []statement {
	statements := []statement{upsertStream(m.Stream)}
	if m.Unnumbered != nil {
		statements = append(statements, insertUnnumbered(m.Unnumbered.Body))
	}
	for _, r := range resources {
		for _, value := range m.written {
			if value.resource == r {
				statements = append(statements, r.write(m.Stream, value.key))
			}
		}
	}
	return append(statements, insertEvent(m.Event)...)
}

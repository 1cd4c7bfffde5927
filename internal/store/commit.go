package store

import (
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// Change is one event and all that it does to a stream.
type Change struct {
	// Stream is the state to come. Its settings may be edited; for branches, see [Change.Put].
	Stream *model.Stream
	Event  model.Event
	// Schema is that of the event's version, if it has one. KeySchema is set when that version
	// starts an epoch with a key.
	Schema, KeySchema *model.Body
	// Conflict is set by [Store.Commit] if the stream is no longer as the change found it.
	Conflict bool

	// guard is the position of the stream that the change was made from.
	guard    model.Position
	branches []*model.Branch
}

// NewChange starts a change to a stream. For a new one, before has a name and the zero position.
func NewChange(before *model.Stream, kind model.EventKind, branch string, note model.Note) *Change {
	after := *before
	after.UpdateTime = model.Now()
	return &Change{
		Stream: &after,
		Event:  model.Event{Kind: kind, Stream: before.Name, Branch: branch, Note: note, Time: after.UpdateTime},
		guard:  before.Position,
	}
}

// Put adds a branch to the stream, or replaces the one of that name.
func (c *Change) Put(b model.Branch) *model.Branch {
	branches := make(map[string]*model.Branch, len(c.Stream.Branches)+1)
	maps.Copy(branches, c.Stream.Branches)
	branches[b.Name] = &b
	c.Stream.Branches, c.branches = branches, append(c.branches, &b)
	return &b
}

// Commit stores changes in one transaction, in order, and fills in their positions and schema ids.
// A change whose stream has moved on is marked as a conflict, and leaves no trace. Commit returns
// the position that the log had just before.
//
// After an error, either all that did not conflict was stored or nothing was.
func (s *Store) Commit(ctx context.Context, changes ...*Change) (before model.Position, err error) {
	if before, err = s.commit(ctx, changes); err != nil && s.engine.unblock(ctx, err) {
		return s.commit(ctx, changes)
	}
	return before, err
}

func (s *Store) commit(ctx context.Context, changes []*Change) (before model.Position, err error) {
	err = s.use(ctx, "commit", writing, queryTimeout, func(ctx context.Context, c conn) error {
		b := batch{guards: map[string]model.Position{}, ids: map[schema.Fingerprint]int32{}}
		if err := c.run(ctx, append(s.engine.begin(writing), b.lookUp(changes)...)...); err != nil {
			return err
		}
		before = b.Tip
		for _, change := range changes {
			if err := b.add(change); err != nil {
				return err
			}
		}
		if b.Tip == before {
			return c.run(ctx, exec(`ROLLBACK`))
		}
		return c.run(ctx, append(b.writes, b.put(), exec(`COMMIT`))...)
	})
	return before, err
}

// A batch is the state of one writing transaction. No other writer runs meanwhile, so what it has
// read stays true.
type batch struct {
	Counters
	guards map[string]model.Position
	ids    map[schema.Fingerprint]int32
	writes []statement
}

// lookUp returns the reads that fill the batch in.
func (b *batch) lookUp(changes []*Change) []statement {
	reads := []statement{b.get()}
	for _, change := range changes {
		name := change.Stream.Name
		reads = append(reads, query(func(r row) error {
			var p model.Position
			err := r.Scan(&p.Revision, &p.EventID)
			b.guards[name] = p
			return err
		}, `SELECT revision, event_id FROM streams WHERE name = $1`, name))

		for _, body := range []*model.Body{change.Schema, change.KeySchema} {
			if body == nil {
				continue
			}
			reads = append(reads, query(func(r row) error {
				var id int32
				err := r.Scan(&id)
				b.ids[body.Fingerprint] = id
				return err
			}, `SELECT id FROM schemas WHERE fingerprint = $1`, body.Fingerprint[:]))
		}
	}
	return reads
}

func (b *batch) add(change *Change) (err error) {
	stream := change.Stream
	if change.Conflict = b.guards[stream.Name] != change.guard; change.Conflict {
		return nil
	}
	b.Tip = model.Position{Revision: b.Tip.Revision + 1, EventID: rand.Int64()}
	b.guards[stream.Name], stream.Position, change.Event.Position = b.Tip, b.Tip, b.Tip
	if change.Schema != nil {
		if change.Event.Version.SchemaID, err = b.idOf(*change.Schema); err != nil {
			return err
		}
	}
	if change.KeySchema != nil {
		if change.Event.Version.KeySchemaID, err = b.idOf(*change.KeySchema); err != nil {
			return err
		}
	}
	b.writes = append(b.writes, putStream(stream))
	for _, branch := range change.branches {
		b.writes = append(b.writes, putBranch(branch, b.Tip.Revision))
	}
	b.writes = append(b.writes, insertEvent(change.Event)...)
	return nil
}

// idOf returns a schema's id, and stores the schema if it has none yet.
func (b *batch) idOf(body model.Body) (int32, error) {
	if id, ok := b.ids[body.Fingerprint]; ok {
		return id, nil
	}
	if b.LastSchemaID == math.MaxInt32 {
		return 0, errors.New("all schema ids are used")
	}
	b.LastSchemaID++
	b.ids[body.Fingerprint] = b.LastSchemaID
	b.writes = append(b.writes, insertSchema(b.LastSchemaID, body))
	return b.LastSchemaID, nil
}

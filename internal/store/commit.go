package store

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// Commit stores mutations in one transaction, in order, and fills in their positions and schema
// ids. A mutation whose stream has moved on is marked as a conflict, and leaves no trace. Commit
// returns the position that the log had just before.
//
// After an error, either all that did not conflict was stored or nothing was.
func (s *Store) Commit(ctx context.Context, mutations ...*Mutation) (before model.Position, err error) {
	before, began, err := s.commit(ctx, mutations)
	if err != nil && !began && s.engine.unblock(ctx, err) {
		before, _, err = s.commit(ctx, mutations)
	}
	return before, err
}

// commit also reports whether the transaction began. If not, nothing can have been stored.
func (s *Store) commit(ctx context.Context, mutations []*Mutation) (before model.Position, began bool, err error) {
	err = s.use(ctx, "commit", writing, queryTimeout, func(ctx context.Context, c conn) error {
		b := batch{guards: map[string]model.Position{}, ids: map[schema.Fingerprint]int32{}}
		if err := c.run(ctx, append(s.engine.begin(writing), b.lookUp(mutations)...)...); err != nil {
			return err
		}
		before, began = b.tip, true
		for _, m := range mutations {
			if err := b.add(m); err != nil {
				return err
			}
		}
		if b.tip == before {
			return c.run(ctx, exec(`ROLLBACK`))
		}
		return c.run(ctx, append(b.writes, b.put(), exec(`COMMIT`))...)
	})
	return before, began, err
}

// A batch is the state of one writing transaction. No other writer runs meanwhile, so what it has
// read stays true.
type batch struct {
	counters
	guards map[string]model.Position
	ids    map[schema.Fingerprint]int32
	writes []statement
}

// lookUp returns the reads that fill the batch in.
func (b *batch) lookUp(mutations []*Mutation) []statement {
	reads := []statement{b.get()}
	for _, m := range mutations {
		reads = append(reads, b.lookUpGuard(m.Stream.Name))
		for _, s := range []*model.Schema{m.Schema, m.KeySchema} {
			if s != nil {
				reads = append(reads, b.lookUpID(s.Fingerprint))
			}
		}
	}
	return reads
}

func (b *batch) lookUpGuard(stream string) statement {
	return query(func(r row) error {
		var p model.Position
		err := r.Scan(&p.Revision, &p.EventID)
		b.guards[stream] = p
		return err
	}, `SELECT revision, event_id FROM streams WHERE name = $1`, stream)
}

func (b *batch) lookUpID(fingerprint schema.Fingerprint) statement {
	return query(func(r row) error {
		var id int32
		err := r.Scan(&id)
		b.ids[fingerprint] = id
		return err
	}, `SELECT id FROM schemas WHERE fingerprint = $1`, fingerprint[:])
}

func (b *batch) add(m *Mutation) (err error) {
	m.Conflict = b.guards[m.Stream.Name] != m.guard
	if m.Conflict {
		return nil
	}
	b.tip = model.Position{Revision: b.tip.Revision + 1, EventID: rand.Int64()}
	b.guards[m.Stream.Name] = b.tip
	m.Stream.Position = b.tip
	m.Event.Position = b.tip
	if m.opened != nil {
		m.opened.ID = b.tip.Revision
		m.Event.Proposal = m.opened.ID
	}
	if m.Schema != nil {
		if m.Event.Version.SchemaID, err = b.idOf(m.Schema.Body); err != nil {
			return err
		}
	}
	if m.KeySchema != nil {
		if m.Event.Version.KeySchemaID, err = b.idOf(m.KeySchema.Body); err != nil {
			return err
		}
	}
	b.writes = append(b.writes, m.statements()...)
	return nil
}

// idOf returns a schema's id, and stores the schema if it has none yet.
func (b *batch) idOf(body model.Body) (int32, error) {
	if id, ok := b.ids[body.Fingerprint]; ok {
		return id, nil
	}
	if b.lastSchemaID == math.MaxInt32 {
		return 0, errors.New("all schema ids are used")
	}
	b.lastSchemaID++
	b.ids[body.Fingerprint] = b.lastSchemaID
	b.writes = append(b.writes, insertSchema(b.lastSchemaID, body))
	return b.lastSchemaID, nil
}

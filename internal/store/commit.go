package store

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// Commit stores mutations in one transaction, in order, and fills in their positions and schema
// ids. A mutation whose stream has moved on is marked as a conflict, and leaves no trace. Commit
// returns the position that the log had just before.
//
// After an error, either all that did not conflict was stored or nothing was.
func (s *Store) Commit(ctx context.Context, mutations ...*Mutation) (before model.Position, err error) {
	lookUp := func(b *batch) []statement { return append(b.lookUpGuards(mutations), b.lookUpIDs(mutations)...) }
	return s.commit(ctx, lookUp, func(_ context.Context, _ conn, b *batch) error {
		for _, m := range mutations {
			m.Conflict = b.guards[m.Stream.Name] != m.guard
			if m.Conflict {
				continue
			}
			if err := b.add(m); err != nil {
				return err
			}
		}
		return nil
	})
}

// CommitAll stores all of some mutations, or none. It first shuts out every other writer, and then asks
// for mutations that were made from the streams as they are at tip. So none can conflict, however busy
// its stream is. All writers wait for decide, which must be quick.
func (s *Store) CommitAll(ctx context.Context, decide func(tip model.Position) ([]*Mutation, error)) (before model.Position, err error) {
	return s.commit(ctx, func(*batch) []statement { return nil }, func(ctx context.Context, c conn, b *batch) error {
		mutations, err := decide(b.tip)
		if err != nil || len(mutations) == 0 {
			return err
		}
		if err := c.run(ctx, b.lookUpIDs(mutations)...); err != nil {
			return err
		}
		for _, m := range mutations {
			if err := b.add(m); err != nil {
				return err
			}
		}
		return nil
	})
}

// commit runs one writing transaction: it begins with lookUp's reads, and stores what fill adds. If it
// cannot even begin, nothing can have been stored, and it may be tried once more.
func (s *Store) commit(ctx context.Context, lookUp func(*batch) []statement, fill func(context.Context, conn, *batch) error) (before model.Position, err error) {
	began := false
	transaction := func(ctx context.Context, c conn) error {
		b := &batch{guards: map[string]model.Position{}, ids: map[schema.Fingerprint]int32{}}
		if err := c.run(ctx, slices.Concat(s.engine.begin(writing), []statement{b.get()}, lookUp(b))...); err != nil {
			return err
		}
		before, began = b.tip, true
		if err := fill(ctx, c, b); err != nil {
			return err
		}
		if b.tip == before {
			return c.run(ctx, exec(`ROLLBACK`))
		}
		return c.run(ctx, append(b.writes, b.put(), exec(`COMMIT`))...)
	}
	err = s.use(ctx, "commit", writing, queryTimeout, transaction)
	if err != nil && !began && s.engine.unblock(ctx, err) {
		err = s.use(ctx, "commit", writing, queryTimeout, transaction)
	}
	return before, err
}

// A batch is the state of one writing transaction. No other writer runs meanwhile, so what it has
// read stays true.
type batch struct {
	counters
	guards map[string]model.Position
	ids    map[schema.Fingerprint]int32
	writes []statement
}

func (b *batch) lookUpGuards(mutations []*Mutation) []statement {
	return each(mutations, func(m *Mutation) statement { return b.lookUpGuard(m.Stream.Name) })
}

func (b *batch) lookUpIDs(mutations []*Mutation) (reads []statement) {
	for _, m := range mutations {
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

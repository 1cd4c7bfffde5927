package store

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// Commit stores a group of mutations in one transaction, in order, and fills in their positions, times
// and schema ids. A mutation whose stream has moved on is marked as a conflict, and leaves no trace.
// Commit returns the position that the log had just before.
//
// After an error, either all that did not conflict was stored or nothing was.
func (s *Store) Commit(ctx context.Context, mutations ...*Mutation) (before model.Position, err error) {
	lookUp := func(tx *transaction) []statement {
		return slices.Concat(tx.lookUpGuards(mutations), tx.lookUpTopics(mutations), tx.lookUpIDs(mutations))
	}
	return s.commit(ctx, lookUp, func(_ context.Context, _ conn, tx *transaction) error {
		for _, m := range mutations {
			m.Conflict = tx.guards[m.Stream.Name] != m.guard || tx.hasLostTopic(m)
			if m.Conflict {
				continue
			}
			if err := tx.add(m); err != nil {
				return err
			}
		}
		return nil
	})
}

// CommitBatch stores all of some mutations, or none. It first shuts out every other writer, and then asks
// for mutations that were made from the streams as they are at tip. So none can conflict, however busy
// its stream is. All writers wait for decide, which must be quick. The mutations all get one time,
// so that no question about a time sees a part of them.
func (s *Store) CommitBatch(ctx context.Context, decide func(tip model.Position) ([]*Mutation, error)) (before model.Position, err error) {
	return s.commit(ctx, func(*transaction) []statement { return nil }, func(ctx context.Context, c conn, tx *transaction) error {
		mutations, err := decide(tx.tip)
		if err != nil || len(mutations) == 0 {
			return err
		}
		if err := c.run(ctx, tx.lookUpIDs(mutations)...); err != nil {
			return err
		}
		for _, m := range mutations {
			if err := tx.add(m); err != nil {
				return err
			}
		}
		return nil
	})
}

// commit runs one writing transaction: it begins with lookUp's reads, and stores what fill adds. If it
// cannot even begin, nothing can have been stored, and it may be tried once more.
func (s *Store) commit(ctx context.Context, lookUp func(*transaction) []statement, fill func(context.Context, conn, *transaction) error) (before model.Position, err error) {
	began := false
	attempt := func(ctx context.Context, c conn) error {
		tx := &transaction{guards: map[string]model.Position{}, topics: map[string]string{}, ids: map[schema.Fingerprint]int32{}}
		var (
			here  lineage
			clock clockReading
		)
		reads := append(clock.get(s.engine), tx.get(), s.engine.lineage(&here))
		if err := c.run(ctx, slices.Concat(s.engine.begin(writing), reads, lookUp(tx))...); err != nil {
			return err
		}
		before, began = tx.tip, true
		skipped, err := tx.skipLostIDs(here, s.seen.get())
		if err != nil {
			return err
		}
		if tx.time, err = clock.eventTime(ctx, c); err != nil {
			return err
		}
		if err := fill(ctx, c, tx); err != nil {
			return err
		}
		if tx.tip == before {
			return c.run(ctx, exec(`ROLLBACK`))
		}
		if err := c.run(ctx, append(pack(tx.rows, s.engine.rowsAtOnce()), tx.put(), exec(`COMMIT`))...); err != nil {
			return err
		}
		s.seen.note(tx.counters)
		if skipped > 0 {
			s.log.Warn("skipped ids of schemas and proposals, as a failover or a restore may have lost the last writes", "count", skipped)
		}
		return nil
	}
	err = s.use(ctx, "commit", writing, queryTimeout, attempt)
	if err != nil && !began && s.engine.unblock(ctx, err) {
		err = s.use(ctx, "commit", writing, queryTimeout, attempt)
	}
	return before, err
}

// A transaction has what is read and written for one group or one batch. No other writer runs meanwhile,
// so what it has read stays true.
type transaction struct {
	counters
	// time is that of all its events.
	time   time.Time
	guards map[string]model.Position
	ids    map[schema.Fingerprint]int32
	// topics has the stream of each claimed topic that is not free.
	topics map[string]string
	rows   []newRow
}

func (tx *transaction) lookUpGuards(mutations []*Mutation) []statement {
	return each(mutations, func(m *Mutation) statement { return tx.lookUpGuard(m.Stream.Name) })
}

func (tx *transaction) lookUpIDs(mutations []*Mutation) (reads []statement) {
	for _, m := range mutations {
		for _, s := range []*model.Schema{m.Schema, m.KeySchema} {
			if s != nil {
				reads = append(reads, tx.lookUpID(s.Fingerprint))
			}
		}
	}
	return reads
}

func (tx *transaction) lookUpGuard(stream string) statement {
	return query(func(r row) error {
		var p model.Position
		err := r.Scan(&p.Revision, &p.EventID)
		tx.guards[stream] = p
		return err
	}, `SELECT revision, event_id FROM streams WHERE name = $1`, stream)
}

func (tx *transaction) lookUpID(fingerprint schema.Fingerprint) statement {
	return query(func(r row) error {
		var id int32
		err := r.Scan(&id)
		tx.ids[fingerprint] = id
		return err
	}, `SELECT id FROM schemas WHERE fingerprint = $1`, fingerprint[:])
}

func (tx *transaction) add(m *Mutation) (err error) {
	tx.tip = model.Position{Revision: tx.tip.Revision + 1, EventID: rand.Int64()}
	tx.guards[m.Stream.Name] = tx.tip
	for _, topic := range m.Claims {
		tx.topics[topic] = m.Stream.Name
	}
	m.Stream.Position = tx.tip
	m.Event.Position = tx.tip
	m.date(tx.time)
	if m.opened != nil {
		m.opened.ID = tx.lastProposalID()
		m.Event.Proposal = m.opened.ID
	}
	if m.Schema != nil {
		if m.Event.Version.SchemaID, err = tx.idOf(m.Schema.Body); err != nil {
			return err
		}
	}
	if m.KeySchema != nil {
		if m.Event.Version.KeySchemaID, err = tx.idOf(m.KeySchema.Body); err != nil {
			return err
		}
	}
	tx.rows = append(tx.rows, m.rows()...)
	return nil
}

// idOf returns a schema's id, and stores the schema if it has none yet.
func (tx *transaction) idOf(body model.Body) (int32, error) {
	if id, ok := tx.ids[body.Fingerprint]; ok {
		return id, nil
	}
	if tx.lastSchemaID == math.MaxInt32 {
		return 0, errors.New("all schema ids are used")
	}
	tx.lastSchemaID++
	tx.ids[body.Fingerprint] = tx.lastSchemaID
	tx.rows = append(tx.rows, insertSchema(tx.lastSchemaID, body))
	return tx.lastSchemaID, nil
}

package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/streamschema/registry/internal/model"
)

// ErrNotEmpty is returned for a restore into a database that has been written to.
var ErrNotEmpty = errors.New("the database is not empty; restore into a new one")

// Item is one piece of a whole database. Exactly one of its pointers is set.
type Item struct {
	Counters *Counters
	Schema   *NumberedBody
	// Stream comes without its branches.
	Stream *model.Stream
	// Branch needs no more of its head than the stream and the number.
	Branch *model.Branch
	Event  *model.Event
}

// NumberedBody is a schema with its id.
type NumberedBody struct {
	ID int32
	model.Body
}

// Dump visits the whole database as of one moment, without holding it in memory: the counters, and
// then all schemas, streams, branches and events, in that order.
func (s *Store) Dump(ctx context.Context, visit func(Item) error) error {
	return s.use(ctx, "read the database", reading, copyTimeout, func(ctx context.Context, c conn) error {
		var counters Counters
		if err := c.run(ctx, append(s.engine.begin(reading), counters.get())...); err != nil {
			return err
		}
		if err := visit(Item{Counters: &counters}); err != nil {
			return err
		}
		each := func(scan func(row, *Item) error) func(row) error {
			return func(r row) error {
				var item Item
				if err := scan(r, &item); err != nil {
					return err
				}
				return visit(item)
			}
		}
		return c.run(ctx,
			query(each(func(r row, item *Item) (err error) {
				item.Schema = new(NumberedBody)
				item.Schema.Body, err = scanBodyAnd(r, &item.Schema.ID)
				return err
			}), `SELECT fingerprint, canonical, id FROM schemas ORDER BY id`),
			query(each(func(r row, item *Item) (err error) {
				item.Stream, err = scanStream(r)
				return err
			}), selectStreams+` ORDER BY name`),
			query(each(func(r row, item *Item) (err error) {
				item.Branch, err = scanBranch(r)
				return err
			}), selectBranches+` ORDER BY b.stream, b.name`),
			query(each(func(r row, item *Item) error {
				e, err := scanEvent(r)
				item.Event = &e
				return err
			}), selectEvents+` ORDER BY e.revision`),
			exec(`COMMIT`))
	})
}

// Load fills an empty database with what [Store.Dump] gave, all or nothing, and then passes over
// skipIDs schema ids.
func (s *Store) Load(ctx context.Context, items iter.Seq2[Item, error], skipIDs int32) error {
	const perRoundTrip, bytesPerRoundTrip = 500, 4 << 20
	return s.use(ctx, "restore", writing, copyTimeout, func(ctx context.Context, c conn) error {
		var counters Counters
		if err := c.run(ctx, append(s.engine.begin(writing), counters.get())...); err != nil {
			return err
		}
		if counters.Tip.Revision > 0 {
			return ErrNotEmpty
		}
		var (
			writes    []statement
			size      int
			revisions = map[string]int64{}
		)
		for item, err := range items {
			switch {
			case err != nil:
				return err
			case item.Counters != nil:
				counters = *item.Counters
			case item.Schema != nil:
				writes, size = append(writes, insertSchema(item.Schema.ID, item.Schema.Body)), size+len(item.Schema.Canonical)
			case item.Stream != nil:
				writes, revisions[item.Stream.Name] = append(writes, putStream(item.Stream)), item.Stream.Position.Revision
			case item.Branch != nil: // a follower only needs its revision to be no earlier than it was
				writes = append(writes, putBranch(item.Branch, revisions[item.Branch.Head.Stream]))
			case item.Event != nil:
				writes = append(writes, insertEvent(*item.Event)...)
			}
			if len(writes) >= perRoundTrip || size >= bytesPerRoundTrip {
				if err := c.run(ctx, writes...); err != nil {
					return err
				}
				writes, size = writes[:0], 0
			}
		}
		if skipIDs >= math.MaxInt32-counters.LastSchemaID {
			return fmt.Errorf("skipping %d schema ids after %d would leave none", skipIDs, counters.LastSchemaID)
		}
		counters.LastSchemaID += skipIDs
		return c.run(ctx, append(writes, counters.put(), exec(`COMMIT`))...)
	})
}

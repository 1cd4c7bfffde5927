package store

import (
	"context"
	"errors"
	"iter"
)

// ErrNotEmpty is returned for a restore into a database that has been written to.
var ErrNotEmpty = errors.New("the database is not empty; restore into a new one")

// Dump visits the whole database as of one moment, without holding it in memory.
func (s *Store) Dump(ctx context.Context, visit func(Item) error) error {
	statements := s.engine.begin(reading)
	for _, section := range sections {
		statements = append(statements, section.dump(visit))
	}
	statements = append(statements, exec(`COMMIT`))
	return s.use(ctx, "read the database", reading, copyTimeout, func(ctx context.Context, c conn) error {
		return c.run(ctx, statements...)
	})
}

// A restoration is what a restore must remember from one item to the next.
type restoration struct {
	counters counters
	// revisions has the last revision of each stream so far.
	revisions map[string]int64
	// pending are the writes that have not been sent, and pendingBytes the size of their schemas.
	pending      []statement
	pendingBytes int
}

// Load fills an empty database with what [Store.Dump] gave, all or nothing, and then passes over the
// ids that may have been issued since.
func (s *Store) Load(ctx context.Context, items iter.Seq2[Item, error], skip Skip) (Skipped, error) {
	const perRoundTrip, bytesPerRoundTrip = 500, 4 << 20
	var skipped Skipped
	err := s.use(ctx, "restore", writing, copyTimeout, func(ctx context.Context, c conn) error {
		r := restoration{revisions: map[string]int64{}}
		if err := c.run(ctx, append(s.engine.begin(writing), r.counters.get(), s.engine.lineage(&r.counters.lineage))...); err != nil {
			return err
		}
		if r.counters.tip.Revision > 0 {
			return ErrNotEmpty
		}
		r.pending = append(r.pending, forgetWebhooks)
		for item, err := range items {
			if err != nil {
				return err
			}
			r.pending = append(r.pending, item.restore(&r)...)
			if len(r.pending) < perRoundTrip && r.pendingBytes < bytesPerRoundTrip {
				continue
			}
			if err := c.run(ctx, r.pending...); err != nil {
				return err
			}
			r.pending, r.pendingBytes = nil, 0
		}
		count, err := r.counters.skipIDs(skip)
		if err != nil {
			return err
		}
		skipped = Skipped{Count: count, NextSchemaID: r.counters.lastSchemaID + 1}
		return c.run(ctx, append(r.pending, r.counters.put(), exec(`COMMIT`))...)
	})
	return skipped, err
}

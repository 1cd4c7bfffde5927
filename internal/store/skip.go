package store

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
)

// A failover or a restore can lose the last writes, while records still carry their schema ids and
// people still know their proposals' ids. So that no id comes to mean something else, the first write
// after such a loss skips a range of both.

// A lineage tells a database from those that it was copied or promoted from.
type lineage struct {
	// copyID differs between a database and a restored dump of it. A standby shares its primary's.
	copyID string
	// timeline is Postgres's, which rises with each promotion.
	timeline int64
}

// keepLineage reads the stored lineage as the present one, for a database that cannot report its own.
func keepLineage(here *lineage) statement {
	return query(into(&here.copyID, &here.timeline), `SELECT copy_id, timeline FROM counters`)
}

// Skip says how many ids to pass over, given the last schema id that is known.
type Skip func(lastSchemaID int32) int32

// SkipExactly passes over n ids.
func SkipExactly(n int32) Skip { return func(int32) int32 { return n } }

// SkipAfterRestore passes over a million ids, and a random number more. One backup may be restored
// twice, and the second copy cannot know which ids the first has issued.
func SkipAfterRestore(lastSchemaID int32) int32 {
	left := math.MaxInt32 - lastSchemaID
	return min(1_000_000+rand.Int32N(left/16+1), left/2)
}

// skipAfterPromotions passes over 250,000 to 750,000 ids for the last promotion, and a million for
// each one before it, whose own skip has been lost too. The random part is for two standbys that
// did not know of each other, and so took the same timeline.
func skipAfterPromotions(promotions int64) Skip {
	return func(lastSchemaID int32) int32 {
		left := int64(math.MaxInt32 - lastSchemaID)
		return int32(min((promotions-1)*1_000_000+250_000+rand.Int64N(500_000), left/2))
	}
}

// skipIDs passes over ids of schemas and of proposals, and returns how many of each.
func (c *counters) skipIDs(skip Skip) (int32, error) {
	n := skip(c.lastSchemaID)
	if n >= math.MaxInt32-c.lastSchemaID {
		return 0, fmt.Errorf("skipping %d schema ids after %d would leave none", n, c.lastSchemaID)
	}
	c.lastSchemaID += n
	c.proposalOffset += int64(n)
	return n, nil
}

// skipLostIDs skips ids if there is a sign that writes were lost: the counters were last written
// in another lineage, or they are lower than this process has seen them.
func (c *counters) skipLostIDs(here lineage, seen lastIDs) (skipped int32, err error) {
	before := c.lineage
	c.lineage = here
	wentBack := c.lastSchemaID < seen.schema || c.lastProposalID() < seen.proposal
	c.lastSchemaID = max(c.lastSchemaID, seen.schema)
	c.proposalOffset = max(c.proposalOffset, seen.proposal-c.tip.Revision)

	moved := before != here && before != lineage{}
	switch {
	case moved && before.copyID == here.copyID && before.timeline < here.timeline:
		return c.skipIDs(skipAfterPromotions(here.timeline - before.timeline))
	case moved || wentBack:
		return c.skipIDs(SkipAfterRestore)
	}
	return 0, nil
}

type lastIDs struct {
	schema   int32
	proposal int64
}

// seenIDs has the highest ids that this process knows to have been committed.
type seenIDs struct {
	mu      sync.Mutex
	highest lastIDs
}

func (s *seenIDs) note(c counters) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.highest.schema = max(s.highest.schema, c.lastSchemaID)
	s.highest.proposal = max(s.highest.proposal, c.lastProposalID())
}

func (s *seenIDs) get() lastIDs {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.highest
}

// Skipped says how many ids were passed over, and which schema id will be issued next.
type Skipped struct{ Count, NextSchemaID int32 }

// SkipIDs passes over ids of schemas and of proposals, for a loss that left no sign in the database.
func (s *Store) SkipIDs(ctx context.Context, skip Skip) (Skipped, error) {
	var skipped Skipped
	err := s.use(ctx, "skip ids", writing, queryTimeout, func(ctx context.Context, c conn) error {
		var (
			now  counters
			here lineage
		)
		if err := c.run(ctx, append(s.engine.begin(writing), now.get(), s.engine.lineage(&here))...); err != nil {
			return err
		}
		lost, err := now.skipLostIDs(here, s.seen.get())
		if err != nil {
			return err
		}
		asked, err := now.skipIDs(skip)
		if err != nil {
			return err
		}
		skipped = Skipped{Count: lost + asked, NextSchemaID: now.lastSchemaID + 1}
		return c.run(ctx, now.put(), exec(`COMMIT`))
	})
	return skipped, err
}

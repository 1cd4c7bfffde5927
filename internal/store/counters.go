package store

import (
	"context"
	"fmt"
	"math"

	"github.com/streamschema/registry/internal/model"
)

// counters are the last event and the last schema id. Their one row is what every write locks.
type counters struct {
	tip          model.Position
	lastSchemaID int32
}

const selectCounters = `SELECT revision, event_id, last_schema_id FROM counters`

func (c *counters) scan(r row) error { return r.Scan(&c.tip.Revision, &c.tip.EventID, &c.lastSchemaID) }

func (c *counters) get() statement { return query(c.scan, selectCounters) }

func (c *counters) put() statement {
	return exec(`UPDATE counters SET revision = $1, event_id = $2, last_schema_id = $3`, c.tip.Revision, c.tip.EventID, c.lastSchemaID)
}

// skipIDs passes over n schema ids, so that they are never issued.
func (c *counters) skipIDs(n int32) error {
	if n >= math.MaxInt32-c.lastSchemaID {
		return fmt.Errorf("skipping %d schema ids after %d would leave none", n, c.lastSchemaID)
	}
	c.lastSchemaID += n
	return nil
}

// SkipIDs passes over n schema ids, and returns the next that will be issued.
func (s *Store) SkipIDs(ctx context.Context, n int32) (next int32, err error) {
	var now counters
	err = s.use(ctx, "skip schema ids", writing, queryTimeout, func(ctx context.Context, c conn) error {
		if err := c.run(ctx, append(s.engine.begin(writing), now.get())...); err != nil {
			return err
		}
		if err := now.skipIDs(n); err != nil {
			return err
		}
		return c.run(ctx, now.put(), exec(`COMMIT`))
	})
	return now.lastSchemaID + 1, err
}

type savedCounters struct {
	Tip          savedPosition `json:"tip"`
	LastSchemaID int32         `json:"lastSchemaId"`
}

var countersSection = savedRows[savedCounters]{
	name:      "counters",
	selectAll: selectCounters,
	scan: func(r row) (savedCounters, error) {
		var c counters
		err := c.scan(r)
		return savedCounters{savedPosition(c.tip), c.lastSchemaID}, err
	},
	restore: func(saved savedCounters, r *restoration) []statement {
		r.counters = counters{model.Position(saved.Tip), saved.LastSchemaID}
		return nil // they are written last, with any ids skipped
	},
}

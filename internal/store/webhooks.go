package store

import (
	"context"
	"errors"
	"time"

	"github.com/streamschema/registry/internal/model"
)

// A webhook's row is written without the writers' lock, and without waiting for a standby. If a crash
// loses such a write, events are only posted again.

// forgetWebhooks is for a restore. A position in the empty log would have all of the backup's events posted.
var forgetWebhooks = exec(`DELETE FROM webhooks`)

// WebhookPosition returns how far a webhook has got. A new one starts at the end of the log.
func (s *Store) WebhookPosition(ctx context.Context, name string) (model.Position, error) {
	const doing = "read a webhook's position"
	scan := func(r row) (p model.Position, err error) {
		err = r.Scan(&p.Revision, &p.EventID)
		return p, err
	}
	read := func() (model.Position, error) {
		return readOne(ctx, s, doing, scan, `SELECT revision, event_id FROM webhooks WHERE name = $1`, name)
	}
	if p, err := read(); !errors.Is(err, ErrNotFound) {
		return p, err
	}
	err := s.useShared(ctx, "add a webhook", caching, func(ctx context.Context, c conn) error {
		var now counters
		if err := c.run(ctx, append(s.engine.begin(caching), now.get())...); err != nil {
			return err
		}
		return c.run(ctx, exec(`INSERT INTO webhooks (name, revision, event_id) VALUES ($1, $2, $3) ON CONFLICT (name) DO NOTHING`,
			name, now.tip.Revision, now.tip.EventID), exec(`COMMIT`))
	})
	if err != nil {
		return model.Position{}, err
	}
	return read()
}

// WebhookMove changes a webhook's position, its lease, or both.
type WebhookMove struct {
	Name, Holder string
	From, To     model.Position
	// Lease is how long other holders are kept out afterwards.
	Lease time.Duration
}

// MoveWebhook reports whether it made a move. It does not if the webhook is no longer at From, if
// another holder has the lease, or if To is not in the log, as when a failover has lost it.
func (s *Store) MoveWebhook(ctx context.Context, m WebhookMove) (moved bool, err error) {
	err = s.useShared(ctx, "move a webhook", caching, func(ctx context.Context, c conn) error {
		var now int64
		if err := c.run(ctx, append(s.engine.begin(caching), s.engine.now(&now))...); err != nil {
			return err
		}
		// A lease that has not begun was taken while the clock was ahead, and could last for years.
		return c.run(ctx, query(func(row) error { moved = true; return nil }, `
			UPDATE webhooks SET revision = $1, event_id = $2, holder = $3, lease_start = $4, lease_end = $5
			WHERE name = $6 AND revision = $7 AND event_id = $8
				AND (holder = $3 OR lease_end <= $4 OR lease_start > $9)
				AND ($10 OR EXISTS (SELECT 1 FROM events e WHERE e.revision = $1 AND e.event_id = $2))
			RETURNING name`,
			m.To.Revision, m.To.EventID, m.Holder, now, now+m.Lease.Microseconds(),
			m.Name, m.From.Revision, m.From.EventID, now+smallStep.Microseconds(), m.To == model.Position{}), exec(`COMMIT`))
	})
	return moved && err == nil, err
}

package store

import (
	"context"
	"errors"
	"net"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A COMMIT that waits for a synchronous standby is on the primary's disk, but nobody sees it yet.
// Cancelling it does not undo it: Postgres stops waiting, and shows it to all. A failover would
// then lose a version that had been served. So the writer never cancels anything. It hangs up, and
// its backend goes on waiting, with the lock that keeps every other write back.

// writerConfig returns the settings for the connection that commits.
func writerConfig(readers *pgxpool.Config) *pgxpool.Config {
	config := readers.Copy()
	config.MaxConns, config.MinConns, config.MinIdleConns = 1, 0, 0
	config.ConnConfig.OnNotice = noteUnconfirmed
	config.BeforeConnect = func(_ context.Context, c *pgx.ConnConfig) error {
		neverCancel(&c.Config)
		return nil
	}
	return config
}

// neverCancel lets a connection dial only until it is made. After any timeout or broken read the
// driver dials again, to send a cancel request, and it has no setting against that.
func neverCancel(config *pgconn.Config) {
	var connected atomic.Bool
	dial := config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if connected.Load() {
			return nil, errors.New("the writer sends no cancel request")
		}
		return dial(ctx, network, address)
	}
	config.AfterConnect = func(context.Context, *pgconn.PgConn) error {
		connected.Store(true)
		return nil
	}
}

const unconfirmedKey = "unconfirmed"

var errUnconfirmed = errors.New("someone cancelled the commit's wait for the synchronous standby, so a failover may lose it")

// noteUnconfirmed catches the warning with which a COMMIT succeeds if someone else cancels its wait.
// The routine's name, unlike the message, is the same in every language.
func noteUnconfirmed(c *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Routine == "SyncRepWaitForLSN" {
		c.CustomData()[unconfirmedKey] = true
	}
}

// takeUnconfirmed returns an error if a connection has had that warning since it was last asked.
func takeUnconfirmed(c *pgconn.PgConn) error {
	if _, warned := c.CustomData()[unconfirmedKey]; !warned {
		return nil
	}
	delete(c.CustomData(), unconfirmedKey)
	return errUnconfirmed
}

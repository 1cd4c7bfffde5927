package dbtest

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// Set changes a setting of a running cluster, and waits until new sessions have it. The value must
// be spelled as Postgres shows it.
func (c *Cluster) Set(ctx context.Context, name, value string) error {
	if err := Exec(ctx, c.URL(), fmt.Sprintf("ALTER SYSTEM SET %s = '%s'", name, value)); err != nil {
		return err
	}
	if err := Exec(ctx, c.URL(), "SELECT pg_reload_conf()"); err != nil {
		return err
	}
	return c.Await(ctx, fmt.Sprintf("SELECT WHERE current_setting('%s') = '%s'", name, value))
}

// Await waits, for a minute at most, until a query returns a row in a new session.
func (c *Cluster) Await(ctx context.Context, query string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		found, err := c.returnsRow(ctx, query)
		if err != nil {
			return fmt.Errorf("wait for a row from %q: %w", query, err)
		}
		if found {
			return nil
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func (c *Cluster) returnsRow(ctx context.Context, query string) (bool, error) {
	conn, err := pgx.Connect(ctx, c.URL())
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	result, err := conn.Exec(ctx, query)
	return result.RowsAffected() > 0, err
}

package store

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// migrationLock is the registry's key among Postgres's advisory locks.
const migrationLock = 0x7373725F6D696772

// format reads the tables that the search path finds, as every other statement does.
func (p *postgres) format(ctx context.Context) (format int, err error) {
	var exists bool
	if err := p.readers.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL`, migrationsTable).Scan(&exists); err != nil || !exists {
		return 0, err
	}
	err = p.readers.QueryRow(ctx, selectFormat).Scan(&format)
	return format, err
}

func (p *postgres) migrate(ctx context.Context, log *slog.Logger) error {
	lock, err := p.lockMigrations(ctx, log)
	if err != nil {
		return err
	}
	defer lock.Rollback(ctx) //nolint:errcheck // if it fails, the connection is closed
	config, err := p.migrationConfig(ctx)
	if err != nil {
		return err
	}
	for {
		err := migrateUp(ctx, goose.DialectPostgres, stdlib.OpenDB(*config), "postgres")
		// A migration gives up a table's lock after a second, since all other work queues behind its wait.
		if state := sqlState(err); state != lockNotAvailable && state != deadlockDetected {
			return err
		}
		log.Info("waiting to migrate, as a long transaction such as a backup is using the tables")
		select {
		case <-time.After(3 * time.Second):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// lockMigrations returns a transaction that keeps other servers from migrating. Unlike a lease, it
// ends as soon as its process is killed; unlike a session's lock, it holds behind a pooler.
func (p *postgres) lockMigrations(ctx context.Context, log *slog.Logger) (pgx.Tx, error) {
	tx, err := p.readers.Begin(ctx)
	if err != nil {
		return nil, err
	}
	var locked bool
	_, err = tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL lock_timeout = 0; SET LOCAL statement_timeout = 0`)
	if err == nil {
		err = tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1)`, int64(migrationLock)).Scan(&locked)
	}
	if err == nil && !locked {
		log.Info("waiting for another process to finish migrating")
		_, err = tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(migrationLock))
	}
	if err != nil {
		_ = tx.Rollback(ctx)
		return nil, err
	}
	return tx, nil
}

// migrationConfig returns settings under which new tables join those that there are. Postgres
// creates a table in the first schema of the search path, which may have come into being since.
func (p *postgres) migrationConfig(ctx context.Context) (*pgx.ConnConfig, error) {
	config := p.readers.Config().ConnConfig
	var home, first string
	err := p.readers.QueryRow(ctx, `
		SELECT COALESCE((SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = to_regclass($1)), ''),
			COALESCE(quote_ident(current_schema()), '')`, migrationsTable).Scan(&home, &first)
	if err != nil || home == "" || home == first {
		return config, err
	}
	if p.pooled { // which passes no search path on
		return nil, fmt.Errorf("its tables are in the schema %s, but %s comes first in the search path; run 'registry migrate' once, straight to Postgres", home, first)
	}
	config.RuntimeParams["search_path"] = home
	return config, nil
}

package store

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/streamschema/registry/migrations"
)

const migrationsTable = "registry_migrations"

func newMigrator(dialect goose.Dialect, db *sql.DB, folder string, options ...goose.ProviderOption) (*goose.Provider, error) {
	files, err := fs.Sub(migrations.Files, folder)
	if err != nil {
		return nil, err
	}
	options = append(options, goose.WithTableName(migrationsTable), goose.WithDisableGlobalRegistry(true))
	return goose.NewProvider(dialect, db, files, options...)
}

func (s *Store) migrate(ctx context.Context) error {
	e := s.engine
	migrator, err := e.migrator()
	if err != nil {
		return fmt.Errorf("migrate the %s: %w", e, err)
	}
	defer migrator.Close()
	current, known, err := migrator.GetVersions(ctx)
	if err != nil {
		return fmt.Errorf("open the %s: %w", e, err)
	}
	if current > known {
		return fmt.Errorf("the %s has format %d, from a newer release; this one knows formats up to %d, so upgrade it", e, current, known)
	}
	if _, err := migrator.Up(ctx); err != nil {
		return fmt.Errorf("migrate the %s: %w", e, err)
	}
	return nil
}

// checkFormat fails unless the database is in the format that this release writes.
func (s *Store) checkFormat(ctx context.Context) error {
	files, err := fs.ReadDir(migrations.Files, "postgres")
	if err != nil {
		return err
	}
	var current int
	if err := s.read(ctx, "read the format", query(into(&current), `SELECT MAX(version_id) FROM `+migrationsTable)); err != nil {
		return fmt.Errorf("the %s does not seem to hold a registry: %w", s, err)
	}
	if current != len(files) {
		return fmt.Errorf("the %s has format %d, and this release has %d; use the release that serves it", s, current, len(files))
	}
	return nil
}

package store

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/streamschema/registry/migrations"
)

const (
	migrationsTable = "registry_migrations"
	selectFormat    = `SELECT COALESCE(MAX(version_id), 0) FROM ` + migrationsTable
)

// knownFormat returns the format that this release writes: the number of its last migration.
func knownFormat() int {
	files, _ := fs.ReadDir(migrations.Files, "postgres") // it is embedded
	return len(files)
}

func newMigrator(dialect goose.Dialect, db *sql.DB, files fs.FS, folder string, options ...goose.ProviderOption) (*goose.Provider, error) {
	scripts, err := fs.Sub(files, folder)
	if err != nil {
		return nil, err
	}
	options = append(options, goose.WithTableName(migrationsTable), goose.WithDisableGlobalRegistry(true))
	return goose.NewProvider(dialect, db, scripts, options...)
}

// migrate writes nothing to a database that is up to date, so that a read-only one opens too.
func migrate(ctx context.Context, s *Store) error {
	current, err := s.engine.format(ctx)
	switch known := knownFormat(); {
	case err != nil:
		return fmt.Errorf("open the %s: %w", s, err)
	case current > known:
		return fmt.Errorf("the %s has format %d, from a newer release; this one knows formats up to %d, so upgrade it", s, current, known)
	case current == known:
		return nil
	}
	s.log.Info("migrating the database", "from", current, "to", knownFormat())
	if err := s.engine.migrate(ctx, migrations.Files, s.log); err != nil {
		return fmt.Errorf("migrate the %s: %w", s, err)
	}
	// Skipping no ids stores the lineage. If the first write stored it, a failover could lose both, and
	// the loss would go unnoticed.
	_, err = s.SkipIDs(ctx, SkipExactly(0))
	return err
}

// migrateExisting migrates a registry, and leaves any other database as it is.
func migrateExisting(ctx context.Context, s *Store) error {
	if _, err := existingFormat(ctx, s.engine); err != nil {
		return err
	}
	return migrate(ctx, s)
}

// checkFormat fails unless the database is in the format that this release writes.
func checkFormat(ctx context.Context, s *Store) error {
	current, err := existingFormat(ctx, s.engine)
	if err != nil {
		return err
	}
	if known := knownFormat(); current != known {
		return fmt.Errorf("the %s has format %d, and this release has %d; use the release that serves it", s, current, known)
	}
	return nil
}

// existingFormat returns the database's format, or an error if it holds no registry.
func existingFormat(ctx context.Context, e engine) (int, error) {
	current, err := e.format(ctx)
	if err != nil {
		return 0, fmt.Errorf("the %s does not seem to hold a registry: %w", e, err)
	}
	if current == 0 {
		return 0, fmt.Errorf("the %s does not seem to hold a registry", e)
	}
	return current, nil
}

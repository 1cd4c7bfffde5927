package store

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/migrations"
)

// migrationFiles returns migrations for both databases, numbered from 1.
func migrationFiles(scripts ...string) fs.FS {
	files := fstest.MapFS{}
	for i, script := range scripts {
		for _, folder := range []string{"postgres", "sqlite"} {
			files[fmt.Sprintf("%s/%05d_test.sql", folder, i+1)] = &fstest.MapFile{Data: []byte("-- +goose Up\n" + script)}
		}
	}
	return files
}

// migrateWith does what a starting server does, with other files than the registry's.
func migrateWith(ctx context.Context, location string, files fs.FS) error {
	s, err := openWith(ctx, location, config{purpose: writing}, func(ctx context.Context, s *Store) error {
		return s.engine.migrate(ctx, files, slog.New(slog.DiscardHandler))
	})
	if err != nil {
		return err
	}
	return s.Close()
}

// checkRuns requires that each of some migrations has added one row to the table runs.
func checkRuns(t *testing.T, location string, want int) {
	t.Helper()
	s := must.Get(openWith(t.Context(), location, config{purpose: reading}, func(context.Context, *Store) error { return nil }))(t)
	defer s.Close()
	var runs int
	must.Do(t, s.read(t.Context(), "count", query(into(&runs), `SELECT COUNT(*) FROM runs`)))
	if format := must.Get(s.engine.format(t.Context()))(t); runs != want || format != want {
		t.Errorf("%d migrations ran and the format is %d, want %d", runs, format, want)
	}
}

const (
	addRun    = "INSERT INTO runs VALUES (1);\n"
	firstRun  = "CREATE TABLE runs (n integer);\n" + addRun
	awaitGate = "SET LOCAL lock_timeout = 0;\nLOCK TABLE gate;\n"
)

// A gate holds up each migration that has awaitGate, until it is opened.
type gate struct{ conn *pgx.Conn }

func closeGate(t *testing.T, location string) gate {
	t.Helper()
	must.Do(t, dbtest.Exec(t.Context(), location, `CREATE TABLE gate ()`))
	conn := must.Get(pgx.Connect(t.Context(), location))(t)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	must.Get(conn.Exec(t.Context(), `BEGIN; LOCK TABLE gate`))(t)
	return gate{conn}
}

// awaitBlocked returns when so many sessions wait for a lock, be it the gate's or another.
func (g gate) awaitBlocked(t *testing.T, sessions int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for blocked := 0; blocked < sessions; time.Sleep(10 * time.Millisecond) {
		must.Do(t, g.conn.QueryRow(ctx, `SELECT COUNT(*) FROM pg_locks
			WHERE NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`).Scan(&blocked))
	}
}

func (g gate) open(t *testing.T) {
	t.Helper()
	must.Get(g.conn.Exec(t.Context(), `COMMIT`))(t)
}

func TestADownSectionIsNotRun(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		must.Do(t, migrateWith(t.Context(), location, migrationFiles(firstRun+"-- +goose Down\nDROP TABLE runs;\n")))
		checkRuns(t, location, 1)
	})
}

func TestAFailedMigrationLeavesNoPartOfItself(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		err := migrateWith(t.Context(), location, migrationFiles(firstRun, addRun+"DROP TABLE missing;\n"))
		if err == nil || !strings.Contains(err.Error(), "missing") {
			t.Errorf("err = %v", err)
		}
		checkRuns(t, location, 1)
	})
}

func TestAKilledMigrationDoesNotHoldUpTheNextStart(t *testing.T) {
	location := dbtest.Postgres(t)
	files := migrationFiles(firstRun, addRun+awaitGate)
	gate, proxy := closeGate(t, location), dbtest.NewProxy(t, location)
	killed := make(chan error, 1)
	go func() { killed <- migrateWith(t.Context(), proxy.URL, files) }()
	gate.awaitBlocked(t, 1)
	proxy.Cut() // as with a kill, the connection closes and nothing more is sent
	if err := <-killed; err == nil {
		t.Error("the killed migration succeeded")
	}
	gate.open(t)

	must.Do(t, migrateWith(t.Context(), location, files))
	checkRuns(t, location, 2)
}

func TestServersThatStartAtOnceRunEachMigrationOnce(t *testing.T) {
	const servers = 3
	location := dbtest.Postgres(t)
	files := migrationFiles(firstRun, addRun+awaitGate, addRun)
	gate := closeGate(t, location)
	var group sync.WaitGroup
	for range servers {
		group.Go(func() {
			if err := migrateWith(t.Context(), location, files); err != nil {
				t.Error(err)
			}
		})
	}
	gate.awaitBlocked(t, servers)
	gate.open(t)
	group.Wait()
	checkRuns(t, location, 3)
}

// Postgres's lock needs a transaction, and only goose's commit of it stores a migration.
func TestEveryMigrationHasATransaction(t *testing.T) {
	for _, path := range must.Get(fs.Glob(migrations.Files, "*/*.sql"))(t) {
		if script := must.Get(migrations.Files.ReadFile(path))(t); strings.Contains(strings.ToUpper(string(script)), "NO TRANSACTION") {
			t.Errorf("%s asks goose for no transaction", path)
		}
	}
}

func TestOpenExistingCreatesNoRegistry(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		if s, err := OpenExisting(t.Context(), location); err == nil {
			_ = s.Close()
			t.Error("an empty database was opened")
		}
	})
}

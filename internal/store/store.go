// Package store keeps the registry in Postgres or in a SQLite file. It holds all the SQL, and the
// two engines share its text: they differ only in how they are opened and sent statements.
//
// Postgres gets a transaction's statements in two pipelined round trips, which database/sql cannot do, so each engine
// has a small adapter of its own. A table's rows go to Postgres several to an INSERT.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/semaphore"

	"github.com/streamschema/registry/internal/pgurl"
)

var (
	// ErrUnavailable marks a failure of the database, or of the way to it, that may pass.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrReadOnly marks a write that the database refused, though it serves reads.
	ErrReadOnly = errors.New("the database is read-only")
	// ErrFull marks a write for which the database had no room.
	ErrFull = errors.New("the database's disk is full")
	// ErrNotFound is returned for a row that is not there.
	ErrNotFound = errors.New("not found")
	// ErrLocation is returned for a location that names no kind of database. It does not repeat
	// the location, which may hold a password.
	ErrLocation = errors.New(`the database must be a postgres:// or postgresql:// URL, or a file path with no "://" or "="`)
)

// How long the database may take, so that one that hangs is soon known to be unavailable.
const (
	probeTimeout = 3 * time.Second
	queryTimeout = 15 * time.Second
	loadTimeout  = 5 * time.Minute
	copyTimeout  = 24 * time.Hour
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	engine engine
	// readers bounds the callers' reads. However slow they are, connections are left for following
	// the log and for committing.
	readers *semaphore.Weighted
	seen    seenIDs
	log     *slog.Logger
}

const reservedConnections = 2

type config struct {
	purpose   purpose
	mustExist bool
	log       *slog.Logger
	traces    trace.TracerProvider
}

// Option changes how a database is opened.
type Option func(*config)

// WithLog reports a migration, what it waits for, and ids that are skipped.
func WithLog(log *slog.Logger) Option {
	return func(c *config) { c.log = log }
}

// WithTraces traces the calls to Postgres that are made within a span. No value is recorded.
func WithTraces(provider trace.TracerProvider) Option {
	return func(c *config) { c.traces = provider }
}

// Open opens the database at a location, a Postgres URL or a file's path, and migrates it. It
// refuses a database that a newer release has migrated, and a file that another process has open.
func Open(ctx context.Context, location string, options ...Option) (*Store, error) {
	return openWith(ctx, location, config{purpose: writing}, migrate, options...)
}

// OpenToRead opens a database that a server may have open too, and changes nothing in it.
func OpenToRead(ctx context.Context, location string) (*Store, error) {
	return openWith(ctx, location, config{purpose: reading, mustExist: true}, checkFormat)
}

// OpenExisting is like [Open], but refuses a database that holds no registry, and creates none.
func OpenExisting(ctx context.Context, location string, options ...Option) (*Store, error) {
	return openWith(ctx, location, config{purpose: writing, mustExist: true}, migrateExisting, options...)
}

func openWith(ctx context.Context, location string, c config, prepare func(context.Context, *Store) error, options ...Option) (*Store, error) {
	c.log = slog.New(slog.DiscardHandler)
	for _, option := range options {
		option(&c)
	}
	e, err := connect(ctx, location, c)
	if err != nil {
		return nil, err
	}
	s := &Store{engine: e, readers: semaphore.NewWeighted(int64(e.pool().Max - reservedConnections)), log: c.log}
	if err := prepare(ctx, s); err != nil {
		return nil, errors.Join(err, e.close())
	}
	return s, nil
}

func connect(ctx context.Context, location string, c config) (engine, error) {
	switch {
	case pgurl.Is(location):
		return openPostgres(ctx, location, c)
	case location == "", strings.Contains(location, "://"), strings.Contains(location, "="), strings.HasPrefix(location, "postgres:"):
		// Taken for a path, a mistyped URL would quietly serve from a new, empty file.
		return nil, ErrLocation
	}
	return openSQLite(location, c)
}

// Close releases the database.
func (s *Store) Close() error { return s.engine.close() }

// String says which database this is, with no secret.
func (s *Store) String() string { return s.engine.String() }

// Pool counts the store's connections.
type Pool struct{ InUse, Idle, Max int }

// Pool returns the present counts.
func (s *Store) Pool() Pool { return s.engine.pool() }

// read runs statements that need not see one moment.
func (s *Store) read(ctx context.Context, doing string, statements ...statement) error {
	return s.useShared(ctx, doing, reading, func(ctx context.Context, c conn) error { return c.run(ctx, statements...) })
}

// useShared is [Store.use] for work that must leave the reserved connections free.
func (s *Store) useShared(ctx context.Context, doing string, purpose purpose, work func(context.Context, conn) error) error {
	limited, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if s.readers.Acquire(limited, 1) != nil {
		return fmt.Errorf("%s: %w", doing, cmp.Or(ctx.Err(), ErrUnavailable))
	}
	defer s.readers.Release(1)
	return s.use(ctx, doing, purpose, queryTimeout, work)
}

// readAll returns all the rows of a query.
func readAll[T any](ctx context.Context, s *Store, doing string, scan func(row) (T, error), sql string, args ...any) ([]T, error) {
	var all []T
	err := s.read(ctx, doing, query(collect(&all, scan), sql, args...))
	return all, err
}

// readOne returns the first row of a query, or [ErrNotFound].
func readOne[T any](ctx context.Context, s *Store, doing string, scan func(row) (T, error), sql string, args ...any) (none T, _ error) {
	all, err := readAll(ctx, s, doing, scan, sql, args...)
	if err != nil || len(all) == 0 {
		return none, cmp.Or(err, ErrNotFound)
	}
	return all[0], nil
}

// use lends work a connection, which rolls back whatever work leaves open.
func (s *Store) use(ctx context.Context, doing string, purpose purpose, timeout time.Duration, work func(context.Context, conn) error) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	c, err := s.engine.acquire(limited, purpose)
	if err == nil {
		err = work(limited, c)
		c.release(ctx, err != nil)
	}
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%s: %w", doing, ctx.Err())
	}
	if _, fromEngine := errors.AsType[engineError](err); fromEngine {
		if class := s.engine.classify(err); class != nil {
			return fmt.Errorf("%s: %w: %w", doing, class, err)
		}
	}
	return fmt.Errorf("%s: %w", doing, err)
}

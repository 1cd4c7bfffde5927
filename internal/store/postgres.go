package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/exaring/otelpgx"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

const defaultPoolSize = 8

type postgres struct{ conns *pgxpool.Pool }

func openPostgres(ctx context.Context, url string, options config) (engine, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The driver's message quotes the URL, and cannot always find the password in a broken one.
		return nil, errors.New("the Postgres URL is not valid: check its port, its parameters and the files that they name, and percent-encode the password")
	}
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = defaultPoolSize
	}
	config.MaxConns = max(config.MaxConns, reservedConnections+1)
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	if _, ok := config.ConnConfig.RuntimeParams["application_name"]; !ok {
		config.ConnConfig.RuntimeParams["application_name"] = "registry"
	}
	if options.purpose == writing && config.ConnConfig.ValidateConnect == nil {
		// A standby would refuse writes, and pass its old heads off as fresh.
		config.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	pooled, err := inspectPostgres(ctx, config.ConnConfig)
	if err != nil {
		return nil, err
	}
	if pooled && !strings.Contains(url, "default_query_exec_mode=") {
		// A pooler may send each transaction to another backend, which lacks our named statements.
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	if options.traces != nil {
		config.ConnConfig.Tracer = otelpgx.NewTracer(otelpgx.WithTracerProvider(options.traces))
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, fmt.Errorf("connect to Postgres: %w", err)
	}
	return &postgres{pool}, nil
}

// inspectPostgres checks that the database can hold any text, and reports whether a pooler such as
// pgbouncer stands before it. A pooler makes up the process id that it greets a client with.
func inspectPostgres(ctx context.Context, config *pgx.ConnConfig) (pooled bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	c, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, fmt.Errorf("connect to Postgres: %w", err)
	}
	defer c.Close(ctx)
	var (
		pid      uint32
		encoding string
	)
	err = c.QueryRow(ctx, `SELECT pg_backend_pid(), current_setting('server_encoding')`, pgx.QueryExecModeExec).Scan(&pid, &encoding)
	if err != nil {
		return false, fmt.Errorf("connect to Postgres: %w", err)
	}
	if encoding != "UTF8" && encoding != "SQL_ASCII" {
		return false, fmt.Errorf("the database's encoding is %s; create it with ENCODING 'UTF8'", encoding)
	}
	return pid != c.PgConn().PID(), nil
}

func (p *postgres) String() string {
	config := p.conns.Config().ConnConfig
	return fmt.Sprintf("Postgres database %s at %s:%d", config.Database, config.Host, config.Port)
}

func (p *postgres) acquire(ctx context.Context, _ purpose) (conn, error) {
	c, err := p.conns.Acquire(ctx)
	return postgresConn{c}, fromEngine(err)
}

func (p *postgres) begin(purpose purpose) []statement {
	if purpose == reading {
		return []statement{exec(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)}
	}
	return []statement{
		exec(`BEGIN ISOLATION LEVEL READ COMMITTED`),
		// Without these a frozen writer would block all others. They are set for the transaction
		// alone, since a session is not ours to keep behind a pooler.
		exec(`SELECT set_config('idle_in_transaction_session_timeout', '5s', true), set_config('lock_timeout', '6s', true)`),
		exec(`SELECT 1 FROM counters FOR UPDATE`),
	}
}

// unblock ends the backend of a writer that was cut off half-way through sending a pipeline. That
// counts as active, so no timeout of Postgres's applies, and it would keep the lock for hours.
func (p *postgres) unblock(ctx context.Context, cause error) bool {
	const lockNotAvailable = "55P03"
	if failure, ok := errors.AsType[*pgconn.PgError](cause); !ok || failure.Code != lockNotAvailable {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, err := p.conns.Exec(ctx, `
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE datname = current_database() AND usename = current_user
			AND wait_event = 'ClientRead' AND state_change < now() - interval '5 seconds'
			AND pid IN (SELECT pid FROM pg_locks WHERE relation = 'counters'::regclass AND mode <> 'AccessShareLock')`)
	return err == nil
}

func (p *postgres) isBug(err error) bool {
	const dataException, constraintViolation, syntaxOrAccess = "22", "23", "42"
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc([]string{dataException, constraintViolation, syntaxOrAccess}, func(class string) bool {
		return strings.HasPrefix(failure.Code, class)
	})
}

func (p *postgres) migrator() (*goose.Provider, error) {
	// goose's advisory lock belongs to a session, and so fails behind a pooler.
	locker, err := lock.NewPostgresTableLocker(lock.WithTableName(migrationsTable+"_lock"), lock.WithTableLockTimeout(200*time.Millisecond, 1500))
	if err != nil {
		return nil, err
	}
	return newMigrator(goose.DialectPostgres, stdlib.OpenDBFromPool(p.conns), "postgres", goose.WithLocker(locker))
}

func (p *postgres) pool() Pool {
	stat := p.conns.Stat()
	return Pool{InUse: int(stat.AcquiredConns()), Idle: int(stat.IdleConns()), Max: int(stat.MaxConns())}
}

func (p *postgres) close() error {
	p.conns.Close()
	return nil
}

type postgresConn struct{ *pgxpool.Conn }

func (c postgresConn) run(ctx context.Context, statements ...statement) error {
	var batch pgx.Batch
	for _, s := range statements {
		batch.Queue(s.sql, s.args...)
	}
	results := c.SendBatch(ctx, &batch)
	for _, s := range statements {
		rows, _ := results.Query() // the rows report any error
		err := s.consume(rows)
		rows.Close()
		if err != nil {
			_ = results.Close() // it repeats err
			return err
		}
	}
	return fromEngine(results.Close())
}

// The pool closes a connection that comes back inside a transaction, which rolls that back.
func (c postgresConn) release(context.Context, bool) { c.Release() }

// Package source reads the Postgres table that a topic should describe.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/streamschema/registry/internal/pgurl"
	"github.com/streamschema/registry/internal/text"
)

// A Database is a connection to one.
type Database struct {
	config *pgx.ConnConfig
	conn   *pgx.Conn
	// timeout bounds each call, and the wait for each of a table's rows.
	timeout time.Duration
}

// Open connects to the database at a URL. No error repeats that.
func Open(ctx context.Context, url string, timeout time.Duration) (*Database, error) {
	config, err := pgurl.Parse(url)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec // which gives values as text, and passes a pooler
	d := &Database{config: config.ConnConfig, timeout: timeout}
	return d, d.connect(ctx)
}

// connect connects, unless there is a connection. A timeout ends one.
func (d *Database) connect(ctx context.Context) error {
	if d.conn != nil && !d.conn.IsClosed() {
		return nil
	}
	conn, err := pgx.ConnectConfig(ctx, d.config)
	if err == nil {
		d.conn = conn
	}
	return err
}

// Close ends the connection.
func (d *Database) Close() { _ = d.conn.Close(context.Background()) }

// A Table is one of a database's.
type Table struct {
	// Name is SCHEMA.TABLE.
	Name       string
	Columns    []Column
	PrimaryKey []string
	// from names it in a query.
	from string
}

// A Column is one of a table's.
type Column struct {
	Name string
	// Type is that past any domains, with its Modifier.
	Type     string
	Modifier int32
	IsArray  bool
}

// A parent's records do not have the rows of tables that inherit from it, but do have those of its partitions.
const selectTable = `
	SELECT c.oid, n.nspname || '.' || c.relname, CASE c.relkind WHEN 'r' THEN 'ONLY ' ELSE '' END || format('%I.%I', n.nspname, c.relname),
		ARRAY(SELECT attname::text FROM pg_constraint k JOIN pg_attribute ON attrelid = c.oid AND attnum = ANY (k.conkey) WHERE k.conrelid = c.oid AND k.contype = 'p')
	FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE c.relkind IN ('r', 'p') AND n.nspname || '.' || c.relname = ANY ($1::text[])
	ORDER BY array_position($1::text[], n.nspname || '.' || c.relname) LIMIT 1`

const selectColumns = `
	WITH RECURSIVE typed AS (
		SELECT attnum, attname, atttypid AS type, atttypmod AS modifier FROM pg_attribute WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped
		UNION ALL
		SELECT attnum, attname, typbasetype, typtypmod FROM typed JOIN pg_type t ON t.oid = type WHERE typtype = 'd')
	SELECT attname::text, typname::text, modifier, typcategory = 'A' FROM typed JOIN pg_type t ON t.oid = type WHERE typtype <> 'd' ORDER BY attnum`

// Find returns the first table that has one of some names, as SCHEMA.TABLE.
func (d *Database) Find(ctx context.Context, names []string) (*Table, error) {
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	if err := d.connect(ctx); err != nil {
		return nil, err
	}
	var t Table
	var oid uint32
	err := d.conn.QueryRow(ctx, selectTable, names).Scan(&oid, &t.Name, &t.from, &t.PrimaryKey)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, fmt.Errorf("the database has no table %s; name the topic's with --table SCHEMA.TABLE", text.Quote(names[0]))
	}
	if err != nil {
		return nil, err
	}
	rows, _ := d.conn.Query(ctx, selectColumns, oid) // whose error the rows have too
	t.Columns, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Column])
	return &t, err
}

// With row_security off, a policy that would hide rows is an error.
const printAlike = `SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC; SET LOCAL IntervalStyle = postgres; SET LOCAL bytea_output = hex;
	SET LOCAL extra_float_digits = 1; SET LOCAL client_encoding = UTF8; SET LOCAL row_security = off`

// Scan reads some columns of all of a table's rows, as of one moment, and returns that moment's place in Postgres's log.
// Each value is as Postgres prints it, or nil, and is valid only during the call.
func (d *Database) Scan(ctx context.Context, t *Table, columns []Column, visit func(row [][]byte) error) (position int64, err error) {
	var selected []string
	for _, c := range columns {
		expression := pgx.Identifier{c.Name}.Sanitize()
		if c.Type == "money" { // which is printed as the server's locale has it
			expression += "::numeric"
		}
		selected = append(selected, expression)
	}
	return d.scan(ctx, t, "SELECT "+strings.Join(selected, ", ")+" FROM "+t.from, visit)
}

func (d *Database) scan(ctx context.Context, t *Table, query string, visit func(row [][]byte) error) (position int64, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	patience := time.AfterFunc(d.timeout, func() { cancel(fmt.Errorf("the database gave no row for %s", d.timeout)) })
	defer patience.Stop()

	err = pgx.BeginTxFunc(ctx, d.conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		// The lock comes before the snapshot, to which a table that is rewritten in between would look empty.
		if _, err := tx.Exec(ctx, printAlike+"; LOCK "+t.from+" IN ACCESS SHARE MODE", pgx.QueryExecModeSimpleProtocol); err != nil {
			return err
		}
		if err := tx.QueryRow(ctx, selectPosition).Scan(&position); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, query)
		defer rows.Close()
		for rows.Next() {
			patience.Reset(d.timeout)
			if err := visit(rows.RawValues()); err != nil {
				return err
			}
		}
		return rows.Err()
	})
	if err != nil {
		return 0, fmt.Errorf("read %s: %w", t.Name, cmp.Or(context.Cause(ctx), err))
	}
	return position, nil
}

// TableOf returns the end of a name such as Debezium gives a topic, PREFIX.SCHEMA.TABLE.
func TableOf(topic string) string {
	parts := strings.Split(topic, ".")
	return strings.Join(parts[max(len(parts)-2, 0):], ".")
}

// IsEmpty reports whether a table is known to have no row.
func (d *Database) IsEmpty(ctx context.Context, t *Table) bool {
	errHasRow := errors.New("it has a row")
	_, err := d.scan(ctx, t, "SELECT FROM "+t.from+" LIMIT 1", func([][]byte) error { return errHasRow })
	return err == nil
}

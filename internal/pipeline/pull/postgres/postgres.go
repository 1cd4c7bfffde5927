// Package postgres pulls a database's tables as Debezium would send them, and warns of the settings that
// would lose changes on the way. It reads only the catalog.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/streamschema/registry/internal/pgurl"
	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/pipeline/pull/debezium"
	"github.com/streamschema/registry/internal/text"
)

// Options say which tables to read, and how they are sent.
type Options struct {
	Connector *debezium.Connector
	// Tables are patterns, for SCHEMA.TABLE or for TABLE alone. With none, every table is read.
	Tables []string
	// Excluded are such patterns for the tables to leave out.
	Excluded []string
}

// Source is a database, as a [pull.Source].
type Source struct {
	URL string
	Options
	Timeout time.Duration
}

// Noun implements [pull.Source].
func (Source) Noun() string { return "table" }

// Read implements [pull.Source].
func (s Source) Read(ctx context.Context) (items []pull.Item, skipped []pull.Finding, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	config, err := pgurl.Parse(s.URL)
	if err != nil {
		return nil, nil, err
	}
	c, err := openCatalog(ctx, config.ConnConfig)
	if err != nil {
		return nil, nil, err
	}
	tables, err := c.tables(s.Options)
	return byTopic(tables), c.checkUncaptured(s.Options), err
}

var tableGone = pull.Cause{
	Rule:   "TABLE_GONE",
	Harm:   "the table has been dropped, renamed, unlogged, unpublished or excluded, or goes to another topic, so the stream gets no more records and its consumers keep its rows",
	Advice: "if that is meant, retire the stream's consumers, and delete the file and the stream",
}

// Gone implements [pull.Source]. A connector's routers can give a topic any name, so all files are taken for its own.
// An excluded table counts as gone, or to exclude it would get its changes past its consumers.
func (s Source) Gone(name string) (pull.Finding, bool) {
	isAnyTopic := !s.Connector.IsAssumed && len(s.Tables) == 0
	schemaName, table, isTable := strings.Cut(strings.TrimPrefix(name, s.Connector.Prefix+"."), ".")
	return tableGone.At(name, ""), isAnyTopic || isTable && Options{Tables: s.Tables}.selects(schemaName, table)
}

func (o Options) selects(schemaName, table string) bool {
	isMatch := func(pattern string) bool { return matches(pattern, schemaName, table) }
	return pull.IsSelected(o.Tables, o.Excluded, isMatch)
}

func matches(pattern, schemaName, table string) bool {
	return text.Matches(pattern, schemaName+"."+table) || !strings.Contains(pattern, ".") && text.Matches(pattern, table)
}

// ErrNoTables is returned if a publication or a pattern has no table.
var ErrNoTables = errors.New("there is no such table")

// openCatalog returns a database's catalog, as of one moment.
func openCatalog(ctx context.Context, config *pgx.ConnConfig) (*catalog, error) {
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // which prepares nothing, and so passes a pooler
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	c, err := readCatalog(ctx, conn)
	if err != nil {
		return nil, fmt.Errorf("read the catalog: %w", err)
	}
	return c, nil
}

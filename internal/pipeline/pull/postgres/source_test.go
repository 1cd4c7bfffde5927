package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/schema"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

var usualCDC = &schema.CDC{DeletionFieldName: "__deleted", OrderingFieldName: "__lsn"}

// A source is a database with logical decoding. Its table is called t, and its publication p.
type source struct{ conn *pgx.Conn }

func startSource(t *testing.T) source {
	t.Helper()
	cluster, err := dbtest.StartCluster("fsync=off", "wal_level=logical")
	dbtest.Need(t, err)
	t.Cleanup(cluster.Close)
	// A statement is not kept, since its table is made again and again.
	conn := must.Get(pgx.Connect(t.Context(), cluster.URL()+"&default_query_exec_mode=exec"))(t)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	s := source{conn}
	s.exec(t, "SELECT pg_create_logical_replication_slot('changes', 'pgoutput')")
	return s
}

func (s source) exec(t *testing.T, sql string) {
	t.Helper()
	if _, err := s.conn.PgConn().Exec(t.Context(), sql).ReadAll(); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

// remake replaces the table and the publication.
func (s source) remake(t *testing.T, sql string) {
	t.Helper()
	s.exec(t, "DROP PUBLICATION IF EXISTS p; DROP TABLE IF EXISTS t; "+sql)
}

// findings returns those that a pull has about the key, the columns and the replica identity. The others
// need a connector to show their harm, and have their tests in package pipelinetest.
func (s source) findings(t *testing.T) []pull.Finding {
	t.Helper()
	c := must.Get(readCatalog(t.Context(), s.conn))(t)
	tables := must.Get(c.tables(through("p")))(t)
	result := must.Get(tables[0].Pull(nil, usualCDC))(t)
	decoded := []string{partialRows.Rule, keyNotInIdentity.Rule, noKey.Rule, writesFail.Rule, columnNotSent.Rule}
	return slices.DeleteFunc(result.Findings, func(f pull.Finding) bool { return !slices.Contains(decoded, f.Rule) })
}

// A row has the values that a message gives, by column. It lacks those that are null or left out.
type row map[string]string

// A changeLog is what a connector gets of one row's insert, update and delete.
type changeLog struct {
	// refused is set if Postgres refused the update or the delete.
	refused bool
	// columns are those that are sent, and keyColumns those that are marked as the key.
	columns, keyColumns []string
	// updated has the new values, and where one is left out the old. Either is nil if it was not sent.
	updated, deleted row
}

// changeRow inserts a row with a body that is stored out of line, updates another column, and deletes it.
func (s source) changeRow(t *testing.T) (log changeLog) {
	t.Helper()
	s.exec(t, "SELECT pg_replication_slot_advance('changes', pg_current_wal_lsn())")
	var body strings.Builder
	for range 400 {
		body.WriteString(rand.Text())
	}
	s.exec(t, "INSERT INTO t (id, part, code, n, body) VALUES (1, 2, 3, 4, '"+body.String()+"')")
	for _, sql := range []string{"UPDATE t SET n = 5", "DELETE FROM t"} {
		_, err := s.conn.Exec(t.Context(), sql)
		if _, fromPostgres := errors.AsType[*pgconn.PgError](err); fromPostgres {
			log.refused = true
		} else {
			must.Do(t, err)
		}
	}
	rows, _ := s.conn.Query(t.Context(), `SELECT data FROM pg_logical_slot_get_binary_changes('changes', NULL, NULL, 'proto_version', '1', 'publication_names', 'p')`)
	described := map[uint32]*pglogrepl.RelationMessage{}
	for _, data := range must.Get(pgx.CollectRows(rows, pgx.RowTo[[]byte]))(t) {
		switch m := must.Get(pglogrepl.Parse(data))(t).(type) {
		case *pglogrepl.RelationMessage:
			described[m.RelationID] = m
		case *pglogrepl.InsertMessage:
			for _, c := range described[m.RelationID].Columns {
				log.columns = append(log.columns, c.Name)
				if c.Flags == 1 {
					log.keyColumns = append(log.keyColumns, c.Name)
				}
			}
		case *pglogrepl.UpdateMessage:
			log.updated = rowOf(described[m.RelationID], m.OldTuple, m.NewTuple)
		case *pglogrepl.DeleteMessage:
			log.deleted = rowOf(described[m.RelationID], m.OldTuple)
		}
	}
	s.exec(t, "TRUNCATE t")
	return log
}

// rowOf lays each tuple over those before it.
func rowOf(relation *pglogrepl.RelationMessage, tuples ...*pglogrepl.TupleData) row {
	r := row{}
	for _, tuple := range tuples {
		if tuple == nil {
			continue
		}
		for i, c := range tuple.Columns {
			if c.DataType == pglogrepl.TupleDataTypeText {
				r[relation.Columns[i].Name] = string(c.Data)
			}
		}
	}
	return r
}

func (s source) names(t *testing.T, sql string) []string {
	t.Helper()
	rows, _ := s.conn.Query(t.Context(), sql)
	return must.Get(pgx.CollectRows(rows, pgx.RowTo[string]))(t)
}

// harms changes a row, and returns the rules whose harm that shows, in order.
func (s source) harms(t *testing.T) (rules []string) {
	t.Helper()
	log := s.changeRow(t)
	columns := s.names(t, "SELECT attname::text FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 AND NOT attisdropped")
	key := s.names(t, `SELECT attname::text FROM pg_attribute WHERE attrelid = to_regclass('t_pkey')`)
	if len(key) == 0 { // Debezium then takes a unique index
		key = s.names(t, `SELECT attname::text FROM pg_attribute JOIN pg_index ON attrelid = indexrelid WHERE indrelid = 't'::regclass`)
	}
	if !includes(log.columns, columns) {
		rules = append(rules, columnNotSent.Rule)
	}
	if log.deleted != nil && slices.ContainsFunc(key, func(name string) bool { return log.deleted[name] == "" }) {
		rules = append(rules, keyNotInIdentity.Rule)
	}
	hasCDC := len(key) > 0
	if hasCDC && log.updated != nil && slices.Contains(log.columns, "body") && log.updated["body"] == "" {
		rules = append(rules, partialRows.Rule)
	}
	if log.refused {
		rules = append(rules, writesFail.Rule)
	}
	return rules
}

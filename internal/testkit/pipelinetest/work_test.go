package pipelinetest

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/streamschema/registry/internal/testkit/must"
)

// stableRows counts the rows that are never written again, so that a migration which alters them in place shows.
const stableRows = 3

// A workload is an application that writes to one of the property test's tables, whatever its columns have become.
type workload struct {
	*pipeline
	oid uint32
	// rows counts those that it has inserted.
	rows int
}

// table returns the name that the table has now, or "" if it has been dropped.
func (w *workload) table() (name string) {
	must.Do(w.t, w.conn.QueryRow(w.t.Context(), "SELECT COALESCE((SELECT relname::text FROM pg_class WHERE oid = $1::oid), '')", w.oid).Scan(&name))
	return name
}

type tableColumn struct {
	Name, Type, TypeSQL string
	IsNullable          bool
}

func (w *workload) columns() []tableColumn {
	rows, _ := w.conn.Query(w.t.Context(), `SELECT attname::text, CASE typtype WHEN 'e' THEN 'enum' ELSE typname::text END, format_type(atttypid, atttypmod), NOT attnotnull
		FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = $1::oid AND attnum > 0 AND attgenerated = '' ORDER BY attnum`, w.oid)
	return must.Get(pgx.CollectRows(rows, pgx.RowToStructByPos[tableColumn]))(w.t)
}

// insert returns the SQL for a new row. Every third has null wherever it may.
func (w *workload) insert(columns []tableColumn) string {
	w.rows++
	var names, values []string
	for i, c := range columns {
		names = append(names, c.Name)
		if c.IsNullable && w.rows%3 == 0 {
			values = append(values, "NULL")
		} else {
			values = append(values, "("+valueFor(c, i, w.rows)+")::"+c.TypeSQL)
		}
	}
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s);", w.table(), strings.Join(names, ", "), strings.Join(values, ", "))
}

func valueFor(c tableColumn, position, row int) string {
	switch {
	case c.Name == "n", strings.HasPrefix(c.Name, "id") && c.Type != "uuid" && c.Type != "bytea":
		return fmt.Sprint(row)
	case c.Name == "body":
		return longText
	case c.Name == "ref", c.Type == "uuid":
		return fmt.Sprintf("upper(md5('%d')::uuid::text)", row)
	case c.Name == "doc":
		return fmt.Sprintf(`'{"b":%d,  "a":1}'`, row)
	case c.Type == "enum": // the first label or the last
		return fmt.Sprintf("enum_%s(NULL::%s)", []string{"first", "last"}[row%2], c.TypeSQL)
	case strings.HasPrefix(c.Type, "timestamp"):
		return fmt.Sprintf("'2030-01-02 03:04:05.123456'::timestamp + %d * interval '1 day'", row)
	case c.Type == "numeric":
		return fmt.Sprint(row, ".25")
	case c.Type == "bool":
		return fmt.Sprint(row%2 == 0)
	case c.Type == "bytea":
		return fmt.Sprintf("'%d'", row)
	}
	return fmt.Sprint(row*100%900 + position)
}

// fill returns the SQL for the table's first rows.
func (w *workload) fill() (sql string) {
	columns := w.columns()
	for range stableRows + 4 {
		sql += w.insert(columns)
	}
	return sql
}

// work inserts, updates and deletes rows. It fails if Postgres refuses that.
func (w *workload) work() error {
	table := w.table()
	if table == "" {
		return nil
	}
	columns := w.columns()
	sql := w.insert(columns) + w.insert(columns) + fmt.Sprintf(`
		UPDATE %s SET touched = %d WHERE n > %d;
		DELETE FROM %[1]s WHERE n = (SELECT min(n) FROM %[1]s WHERE n > %[3]d);`, table, w.rows, stableRows)
	var isDeferrable bool
	must.Do(w.t, w.conn.QueryRow(w.t.Context(), "SELECT EXISTS (SELECT FROM pg_index WHERE indrelid = $1::oid AND NOT indimmediate)", w.oid).Scan(&isDeferrable))
	if isDeferrable { // which is what such a key is for
		sql += "UPDATE " + table + " SET id = id + 1;"
	}
	_, err := w.conn.Exec(w.t.Context(), sql)
	return err
}

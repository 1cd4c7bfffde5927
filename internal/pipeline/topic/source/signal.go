package source

import (
	"context"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
)

// AskForSnapshot has Debezium take an incremental snapshot of a table, by a row in its table of signals. Asking again with
// the same id does nothing. This is the package's only write.
func (d *Database) AskForSnapshot(ctx context.Context, signals *Table, id string, of *Table) error {
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	pattern := strings.ReplaceAll(regexp.QuoteMeta(of.Name), `\.`, ".")
	into, idColumn := strings.TrimPrefix(signals.from, "ONLY "), pgx.Identifier{signals.Columns[0].Name}.Sanitize()
	_, err := d.conn.Exec(ctx, "INSERT INTO "+into+` SELECT $1::text, 'execute-snapshot', json_build_object('data-collections', ARRAY[$2::text])::text
		WHERE NOT EXISTS (SELECT FROM `+into+" WHERE "+idColumn+" = $1::text)", id, pattern)
	return err
}

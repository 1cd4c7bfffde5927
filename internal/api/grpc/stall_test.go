package grpcapi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

func TestAWriteThatWaitsForTheDatabaseHoldsUpNoReadOfALargeSchema(t *testing.T) {
	database := dbtest.Postgres(t)
	f := start(t, database)
	large := fmt.Sprintf(`a:long'{"doc":"%s"}'`, strings.Repeat("x", 2<<20))
	f.create("s", large)

	// Reads pass this lock, and the write's INSERT does not.
	blocker := must.Get(pgx.Connect(t.Context(), database))(t)
	defer blocker.Close(t.Context())
	must.Get(blocker.Exec(t.Context(), `BEGIN; LOCK events IN SHARE MODE`))(t)
	written := make(chan error)
	go func() { written <- errOf(f.register("s", large+" b:long?")) }()
	writeWaits := func() (waits bool) {
		const query = `SELECT EXISTS (SELECT FROM pg_locks WHERE relation = 'events'::regclass AND NOT granted)`
		must.Do(t, blocker.QueryRow(t.Context(), query).Scan(&waits))
		return waits
	}
	eventually(t, "the write waits", writeWaits)

	equal(t, f.head("s").GetNumber(), 1)
	equal(t, writeWaits(), true)
	must.Get(blocker.Exec(t.Context(), `ROLLBACK`))(t)
	must.Do(t, <-written)
}

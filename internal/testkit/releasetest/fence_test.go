package releasetest

import (
	"database/sql"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	_ "modernc.org/sqlite"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

// onMigrated runs a test on each of the first release's databases, once this release has migrated it.
func onMigrated(t *testing.T, test func(t *testing.T, location string, db *sql.DB)) {
	t.Helper()
	run := func(t *testing.T, driver, location, options string) {
		t.Helper()
		must.Do(t, must.Get(store.Open(t.Context(), location))(t).Close())
		db := must.Get(sql.Open(driver, location+options))(t)
		defer db.Close()
		test(t, location, db)
	}
	t.Run("sqlite", func(t *testing.T) { run(t, "sqlite", firstRelease.sqlite(t), "") })
	t.Run("postgres", func(t *testing.T) {
		location := firstRelease.postgres(t)
		separator := "?"
		if strings.Contains(location, "?") {
			separator = "&"
		}
		run(t, "pgx", location, separator+"default_query_exec_mode=simple_protocol")
	})
}

// fence does to a stream what a later release does when the stream first uses something new.
func fence(t *testing.T, db *sql.DB, stream string) {
	t.Helper()
	must.Get(db.ExecContext(t.Context(),
		`UPDATE streams SET level = $1, writer_level = $1, writer_revision = revision WHERE name = $2`, int(model.KnownLevel+1), stream))(t)
}

// writeAsFirstRelease adds version 9 to a stream's branch master, with the release's statements.
func writeAsFirstRelease(t *testing.T, db *sql.DB, stream string, revision int) error {
	t.Helper()
	arguments := [][]any{
		{stream, "", "{}", "master", 1, 1, nil, revision, 7},
		{stream, "master", "NONE", "", 0, 0, 0, false, 1, 1, 9, 1, nil, revision},
		{revision, 7, "VERSION_REGISTERED", stream, "master", 9, "old", "", "", "", "", 0, 1},
		{stream, "master", 9, 1, false, 1, 2, revision},
		{revision, 7, 11},
	}
	tx := must.Get(db.BeginTx(t.Context(), nil))(t)
	defer tx.Rollback() //nolint:errcheck // it fails after a commit
	for i, statement := range firstRelease.statements(t, "writes.sql") {
		if _, err := tx.ExecContext(t.Context(), statement, arguments[i]...); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func (r release) statements(t *testing.T, name string) []string {
	t.Helper()
	return strings.Split(strings.TrimSuffix(string(r.read(t, name)), ";\n"), ";\n")
}

func TestTheFirstReleaseCannotWriteToAFencedStream(t *testing.T) {
	onMigrated(t, func(t *testing.T, _ string, db *sql.DB) {
		fence(t, db, "orders")
		if err := writeAsFirstRelease(t, db, "orders", 18); err == nil || !strings.Contains(err.Error(), "stream_needs_a_newer_release") {
			t.Errorf("a write to the fenced stream: %v", err)
		}
		must.Do(t, writeAsFirstRelease(t, db, "odd-metadata", 18))
		must.Do(t, writeAsFirstRelease(t, db, "new", 19))

		// It still reads every stream, branch and event.
		for i, want := range []int{5, 8, 19} {
			var got int
			count := `SELECT COUNT(*) FROM (` + firstRelease.statements(t, "reads.sql")[i] + `) AS found`
			must.Do(t, db.QueryRowContext(t.Context(), count).Scan(&got))
			if got != want {
				t.Errorf("read %d gave %d rows, want %d", i, got, want)
			}
		}
	})
}

func TestEarlierReleasesCannotContradictAPlace(t *testing.T) {
	onMigrated(t, func(t *testing.T, location string, db *sql.DB) {
		server := servertest.Start(t, location)
		must.Get(server.DeleteStream(t.Context(), &pb.DeleteStreamRequest{Stream: "all.types"}))(t)
		must.Get(server.SetPlace(t.Context(), &pb.SetPlaceRequest{Stream: "orders", Place: &pb.Place{Topic: "new"}}))(t)
		must.Get(server.SetPlace(t.Context(), &pb.SetPlaceRequest{Stream: "odd-metadata", Place: &pb.Place{Topic: "all.types"}}))(t)
		server.Stop()

		// The second release states level 2. This write leaves the stream live, and so undeletes a deleted one.
		writeAsSecondRelease := func(stream string) error {
			_, err := db.ExecContext(t.Context(), `
				INSERT INTO streams (name, description, labels, default_branch, create_time, update_time, revision, event_id, writer_level, writer_revision)
				VALUES ($1, '', '{}', 'master', 1, 1, 21, 7, 2, 21)
				ON CONFLICT (name) DO UPDATE SET delete_time = NULL, revision = 21, writer_level = 2, writer_revision = 21`, stream)
			return err
		}
		for _, stream := range []string{"orders", "new", "all.types"} {
			for _, err := range []error{writeAsFirstRelease(t, db, stream, 21), writeAsSecondRelease(stream)} {
				if err == nil || !strings.Contains(err.Error(), "stream_needs_a_newer_release") {
					t.Errorf("a write to %s: %v", stream, err)
				}
			}
		}
		must.Do(t, writeAsSecondRelease("other"))
	})
}

func TestThisReleaseCannotWriteToAStreamThatALaterOneFenced(t *testing.T) {
	onMigrated(t, func(t *testing.T, location string, db *sql.DB) {
		fence(t, db, "orders")
		server := servertest.Start(t, location)
		must.Get(server.GetVersion(t.Context(), &pb.GetVersionRequest{Stream: "orders"}))(t)
		must.Get(server.UpdateStream(t.Context(), &pb.UpdateStreamRequest{Stream: "all.types", Description: "Not fenced"}))(t)
		_, writeErr := server.UpdateStream(t.Context(), &pb.UpdateStreamRequest{Stream: "orders", Description: "Fenced"})
		_, checkErr := server.CheckMerge(t.Context(), &pb.CheckMergeRequest{Stream: "orders", Source: "dev"})
		for _, err := range []error{writeErr, checkErr} {
			if status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), "newer release") {
				t.Errorf("err = %v", err)
			}
		}
		server.Stop()

		// The database refuses it too, even if the writer has not seen the stream's level.
		s := must.Get(store.Open(t.Context(), location))(t)
		defer s.Close()
		for _, stream := range must.Get(s.Since(t.Context(), model.Position{}, 1))(t).Streams {
			stream.Level = model.FirstLevel
			_, err := s.Commit(t.Context(), store.NewMutation(stream, model.StreamUpdated, "", model.Note{}))
			if refused := err != nil; refused != (stream.Name == "orders") {
				t.Errorf("a commit to %s: %v", stream.Name, err)
			}
		}
	})
}

package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/modeltest"
	"github.com/streamschema/registry/migrations"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

func open(t *testing.T, location string) *Store {
	t.Helper()
	s, err := Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func (s *Store) mustExec(t *testing.T, sql string) {
	t.Helper()
	if err := s.use(t.Context(), "test", writing, queryTimeout, func(ctx context.Context, c conn) error { return c.run(ctx, exec(sql)) }); err != nil {
		t.Fatal(err)
	}
}

// next returns the mutation that gives a stream's branch master another version.
func next(stream *model.Stream, canonical string) *Mutation {
	mutation := NewMutation(stream, model.VersionRegistered, "master", model.Note{Author: "a", Message: "m", Reason: "r", Acknowledged: []string{"X", "Y"}})
	mutation.Stream.CreateTime = mutation.Event.Time
	version := &model.Version{Number: 1, Epoch: 1, Fingerprint: sha256.Sum256([]byte(canonical))}
	if branch := stream.Branches.Get("master"); branch != nil {
		version.Number, mutation.Stream.CreateTime = branch.Head.Number+1, stream.CreateTime
	}
	mutation.Schema = &model.Schema{Body: model.NewBody([]byte(canonical))}
	mutation.Event.Attach(version)
	mutation.PutBranch(model.Branch{Name: "master", Mode: compat.Full, EpochStart: 1, Head: version, Base: model.MergeBase{ParentVersion: 1, ChildVersion: 2, IsChild: true}, CreateTime: mutation.Event.Time})
	return mutation
}

func commit(t *testing.T, s *Store, mutations ...*Mutation) {
	t.Helper()
	if _, err := s.Commit(t.Context(), mutations...); err != nil {
		t.Fatal(err)
	}
}

func TestAConflictInAGroupLeavesNoTrace(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := open(t, location)
		a := &model.Stream{Name: "a", Labels: map[string]string{"k": "v"}}
		first, rival, other := next(a, "one"), next(a, "two"), next(&model.Stream{Name: "b"}, "three")
		commit(t, s, first, rival, other)
		if first.Conflict || !rival.Conflict || other.Conflict {
			t.Fatalf("conflicts: %v %v %v", first.Conflict, rival.Conflict, other.Conflict)
		}
		if other.Event.Revision != 2 || other.Event.Version.SchemaID != 2 {
			t.Errorf("revision %d, schema id %d", other.Event.Revision, other.Event.Version.SchemaID)
		}
		got, err := s.Since(t.Context(), model.Position{}, 10)
		if err != nil {
			t.Fatal(err)
		}
		want := &Update{other.Event.Position, []*model.Stream{first.Stream, other.Stream}, []model.Event{first.Event, other.Event}}
		if diff := modeltest.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestAFailedCommitStoresNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := open(t, location)
		bad := next(&model.Stream{Name: "b"}, "two")
		bad.Event.Version.Epoch = 0
		if _, err := s.Commit(t.Context(), next(&model.Stream{Name: "a"}, "one"), bad); err == nil || errors.Is(err, ErrUnavailable) {
			t.Fatalf("err = %v", err)
		}
		again := next(&model.Stream{Name: "a"}, "one")
		commit(t, s, again)
		if again.Conflict || again.Event.Revision != 1 || again.Event.Version.SchemaID != 1 {
			t.Errorf("got %+v", again.Event)
		}
	})
}

func TestAWriterThatFallsSilentDoesNotBlockTheOthers(t *testing.T) {
	location := dbtest.Postgres(t)
	s := open(t, location)
	silent, err := pgx.Connect(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close(t.Context())
	if _, err := silent.Exec(t.Context(), `BEGIN; SELECT 1 FROM counters FOR UPDATE`); err != nil {
		t.Fatal(err)
	}
	commit(t, s, next(&model.Stream{Name: "a"}, "one"))
}

func TestSince(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := open(t, location)
		var mutations []*Mutation
		for _, name := range []string{"a", "b", "c", "d"} {
			mutations = append(mutations, next(&model.Stream{Name: name}, name))
		}
		commit(t, s, mutations...)
		known := mutations[0].Event.Position
		u, err := s.Since(t.Context(), known, 1)
		if err != nil || len(u.Streams) != 3 || len(u.Events) != 1 || u.Events[0].Stream != "d" {
			t.Errorf("past the limit on events: %+v, %v", u, err)
		}
		for _, lost := range []model.Position{{Revision: known.Revision, EventID: known.EventID + 1}, {Revision: 9, EventID: 9}} {
			if _, err := s.Since(t.Context(), lost, 10); !errors.Is(err, ErrDiverged) {
				t.Errorf("since %v: err = %v", lost, err)
			}
		}
	})
}

func TestANewerReleasesDatabaseIsRefused(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := open(t, location)
		s.mustExec(t, `INSERT INTO `+migrationsTable+` (version_id, is_applied) VALUES (999, TRUE)`)
		_ = s.Close()
		if _, err := Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), "newer release") {
			t.Errorf("err = %v", err)
		}
	})
}

func TestReplicasMayStartAtOnce(t *testing.T) {
	location := dbtest.Postgres(t)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			s, err := Open(t.Context(), location)
			if err != nil {
				t.Error(err)
				return
			}
			_ = s.Close()
		})
	}
	group.Wait()
}

func TestAFileServesOneProcess(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b?#%.db")
	first := open(t, path)
	link := filepath.Join(t.TempDir(), "link.db")
	if err := os.Symlink(path, link); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), link); err == nil || !strings.Contains(err.Error(), "in use by another server") {
		t.Errorf("err = %v", err)
	}
	_ = first.Close()
	open(t, link)
}

func TestBadLocationsAreRefusedWithoutEcho(t *testing.T) {
	for _, location := range []string{"", "mysql://u:hunter2@h/d", "host=h password=hunter2", "postgres:/u:hunter2@h/d", "postgres://u:hunter2@h:port/d"} {
		if _, err := Open(t.Context(), location); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: err = %v", location, err)
		}
	}
}

func TestMigrationsAreNumberedAlike(t *testing.T) {
	names := func(folder string) string {
		paths, err := fs.Glob(migrations.Files, folder+"/*")
		return strings.ReplaceAll(fmt.Sprint(paths, err), folder, "")
	}
	if postgres, sqlite := names("postgres"), names("sqlite"); postgres != sqlite {
		t.Errorf("%s\n%s", postgres, sqlite)
	}
}

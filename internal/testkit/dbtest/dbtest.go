// Package dbtest gives tests real databases: a SQLite file, and one on Postgres.
//
// Postgres is the server that REGISTRY_TEST_DATABASE names, as a user who may create databases.
// Failing that, a throw-away one is started from installed binaries. Failing that, the tests that
// need it are skipped, unless CI is set. With REGISTRY_TEST_PGBOUNCER, the throw-away one stands
// behind pgbouncer in transaction mode.
package dbtest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

// shared is the one server of a test binary, which starts when a test first needs it.
var shared struct {
	once sync.Once
	// Databases are made through url, and used through a pooler if there is one.
	url, pooler string
	err         error
	cluster     *Cluster
}

// Main runs a package's tests, and then stops what they started. Call it from TestMain.
func Main(m interface{ Run() int }) int {
	code := m.Run()
	if shared.cluster != nil {
		shared.cluster.Close()
	}
	return code
}

// WithDatabases is [Main] for a runner that takes the tests itself, as testscript does.
type WithDatabases struct{ Tests *testing.M }

// Run runs the tests.
func (m WithDatabases) Run() int { return Main(m.Tests) }

// Each runs a test on an empty database of each kind.
func Each(t *testing.T, test func(t *testing.T, location string)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// SQLite returns the path for a new database file.
func SQLite(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(tb.TempDir(), "registry.db")
}

// Postgres returns the URL of a new database, which is dropped after the test.
func Postgres(tb testing.TB) string {
	tb.Helper()
	shared.once.Do(func() {
		if shared.url = os.Getenv("REGISTRY_TEST_DATABASE"); shared.url != "" {
			return
		}
		if shared.cluster, shared.err = StartCluster("fsync=off"); shared.err == nil {
			if shared.url = shared.cluster.URL(); os.Getenv("REGISTRY_TEST_PGBOUNCER") != "" {
				shared.pooler, shared.err = shared.cluster.startPooler()
			}
		}
	})
	Need(tb, shared.err)

	location, err := url.Parse(cmp.Or(shared.pooler, shared.url))
	if err != nil {
		tb.Fatal("REGISTRY_TEST_DATABASE is not a URL")
	}
	name := "registry_test_" + strings.ToLower(rand.Text())
	if err := Exec(tb.Context(), shared.url, "CREATE DATABASE "+name); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := Exec(context.Background(), shared.url, "DROP DATABASE "+name+" WITH (FORCE)"); err != nil {
			tb.Error(err)
		}
	})
	location.Path = "/" + name
	return location.String()
}

// Exec runs SQL on Postgres.
func Exec(ctx context.Context, url, sql string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

// ErrNotInstalled marks a program that a test needs and this machine lacks.
var ErrNotInstalled = errors.New("is not installed")

var announce sync.Once

// Need ends the test if err is not nil: with a skip if a program is missing outside CI, and
// otherwise with a failure.
func Need(tb testing.TB, err error) {
	tb.Helper()
	if err == nil {
		return
	}
	if !errors.Is(err, ErrNotInstalled) || os.Getenv("CI") != "" {
		tb.Fatal(err)
	}
	// Without -v, go test hides all that a passing package prints, unless it goes to the terminal.
	announce.Do(func() {
		if terminal, openErr := os.OpenFile("/dev/tty", os.O_WRONLY, 0); openErr == nil {
			fmt.Fprintf(terminal, "%s: skipping some tests: %v\n", filepath.Base(os.Args[0]), err)
			_ = terminal.Close()
		}
	})
	tb.Skip(err)
}

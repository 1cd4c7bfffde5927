package console_test

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/streamschema/registry/internal/cli"
	"github.com/streamschema/registry/internal/testkit/dbtest"
)

// TestMain also puts the command on the path, for the tests that paste what a page suggests.
func TestMain(m *testing.M) {
	testscript.Main(dbtest.WithDatabases{Tests: m}, map[string]func(){"registry": func() { os.Exit(cli.Main()) }})
}

package console_test

import (
	"os"
	"testing"

	"github.com/streamschema/registry/internal/testkit/dbtest"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

//go:build unix

package cli_test

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

// onTerminal runs a shell command at the repository's root, and returns what the terminal shows.
func onTerminal(t *testing.T, command, typed string) (shown string, status int) {
	t.Helper()
	shell := exec.CommandContext(t.Context(), "sh", "-c", command)
	shell.Dir, shell.Env = "../..", append(os.Environ(), "TERM=xterm", "NO_COLOR=", "GORACE=atexit_sleep_ms=0")
	terminal, err := pty.Start(shell)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	if _, err := io.WriteString(terminal, typed); err != nil {
		t.Fatal(err)
	}
	output, _ := io.ReadAll(terminal) // Linux ends it with an error
	_ = shell.Wait()
	return string(output), shell.ProcessState.ExitCode()
}

func TestColourIsForTerminals(t *testing.T) {
	const check = "registry check examples/orders-long-key.json --against examples/orders.json"
	for command, want := range map[string]bool{check: true, "NO_COLOR=1 " + check: false, "TERM=dumb " + check: false, check + " | cat": false} {
		shown, _ := onTerminal(t, command, "")
		if !strings.Contains(shown, "KEY_TYPE_CHANGED") || strings.Contains(shown, "\x1b[") != want {
			t.Errorf("%s shows %q", command, shown)
		}
	}
}

func TestAResetOnATerminalAsks(t *testing.T) {
	server := servertest.Start(t, dbtest.SQLite(t))
	t.Setenv("REGISTRY_SERVER", server.GRPCAddr)
	onTerminal(t, "registry register orders examples/orders.json --create", "")
	const endOfInput = "\x04"
	for _, c := range []struct {
		typed, reason string
		status        int
	}{
		{"\n", "", 1},
		{"no\n", "", 1},
		{endOfInput, "", 1},
		{"y\n\n", "", 1},
		{"y\nIds are numbers\n", "Ids are numbers", 0},
	} {
		shown, status := onTerminal(t, "registry reset orders examples/orders-long-key.json", c.typed)
		findings, _, asked := strings.Cut(shown, "Start a new epoch?")
		if !asked || !strings.Contains(findings, "KEY_TYPE_CHANGED") || status != c.status {
			t.Errorf("typing %q gives status %d and shows:\n%s", c.typed, status, shown)
		}
		head, err := server.GetVersion(t.Context(), &pb.GetVersionRequest{Stream: "orders"})
		if v := head.GetVersion(); err != nil || v.GetReason() != c.reason || (v.GetEpoch() == 2) != (c.status == 0) {
			t.Errorf("typing %q leaves the head %v, err = %v", c.typed, v, err)
		}
	}
}

package cli_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

const repositoryRoot = "../.."

// manualPages returns the paths of the README and the pages under docs/, from the repository's root.
func manualPages(t *testing.T) []string {
	t.Helper()
	pages := []string{"README.md"}
	for _, pattern := range []string{"docs/*.md", "docs/guides/*.md"} {
		paths := must.Get(filepath.Glob(filepath.Join(repositoryRoot, pattern)))(t)
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			pages = append(pages, must.Get(filepath.Rel(repositoryRoot, path))(t))
		}
	}
	return pages
}

func readPage(t *testing.T, page string) string {
	t.Helper()
	return string(must.Get(os.ReadFile(filepath.Join(repositoryRoot, page)))(t))
}

// TestTheManual types each page's console blocks into a shell of its own. A command must print what
// stands under it. It must also exit with 0, unless the next command is "echo $?".
func TestTheManual(t *testing.T) {
	for _, page := range manualPages(t) {
		steps := consoleSteps(readPage(t, page))
		if len(steps) == 0 {
			if page == "README.md" || filepath.Base(filepath.Dir(page)) == "guides" {
				t.Errorf("%s has no console block", page)
			}
			continue
		}
		t.Run(page, func(t *testing.T) {
			shell := newManualShell(t)
			for _, step := range steps {
				if command, ok := strings.CutSuffix(step.command, " &"); ok {
					shell.startServer(command)
					continue
				}
				output, status := shell.run(step.command)
				if output != step.output {
					t.Errorf("$ %s\n%s\nbut the page has:\n%s", step.command, output, step.output)
				}
				if strconv.Itoa(status) != step.status {
					t.Fatalf("$ %s\nexits with %d, but the page has %s", step.command, status, step.status)
				}
			}
		})
	}
}

// A consoleStep is a command, with the output and the exit status that a page gives for it.
type consoleStep struct{ command, output, status string }

func consoleSteps(page string) []consoleStep {
	var steps []consoleStep
	for _, block := range strings.Split(page, "```console")[1:] {
		block, _, _ = strings.Cut(block, "```")
		for _, text := range strings.Split(block, "\n$ ")[1:] {
			lines := strings.Split(text, "\n")
			end := 1 + slices.IndexFunc(lines, func(line string) bool { return !strings.HasSuffix(line, `\`) })
			command, output := strings.Join(lines[:end], "\n"), strings.TrimSpace(strings.Join(lines[end:], "\n"))
			if command == "echo $?" {
				steps[len(steps)-1].status = output
				continue
			}
			steps = append(steps, consoleStep{command, output, "0"})
		}
	}
	return steps
}

// A manualShell stands for a reader's terminal, which starts in the repository's root. Each command
// has a process of its own, and a file carries the variables and the working directory to the next.
type manualShell struct {
	t         *testing.T
	stateFile string
	env       []string
	proxyAddr string // where the page's proxy really listens
}

// These stand before and after each command. With allexport, plain variables are saved too.
const (
	loadState = `. "$STATE_FILE"
set -o allexport -o pipefail
`
	saveState = `
status=$?
{ export -p; printf 'cd %q\n' "$PWD"; } > "$STATE_FILE"
exit $status`
)

func newManualShell(t *testing.T) *manualShell {
	t.Helper()
	dir := t.TempDir()
	s := &manualShell{t: t, stateFile: filepath.Join(dir, "state")}
	s.needProgram("bash")
	must.Do(t, os.WriteFile(s.stateFile, nil, 0o600))
	s.env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(name, "REGISTRY_") || name == "DATABASE_URL" || name == "UPSTREAM" || name == "DATASET"
	})
	s.env = append(s.env, "STATE_FILE="+s.stateFile, "TMPDIR="+dir, "GORACE=atexit_sleep_ms=0", "no_proxy=127.0.0.1",
		// Keep away from the default ports, where a developer may have a server.
		"REGISTRY_GRPC=127.0.0.1:0", "REGISTRY_HTTP=127.0.0.1:0", "REGISTRY_LISTEN=127.0.0.1:0",
		fmt.Sprint("REGISTRY_SERVER=127.0.0.1:", must.Get(dbtest.FreePort())(t)))
	return s
}

// export sets a variable for the commands that follow.
func (s *manualShell) export(name, value string) {
	state := must.Get(os.ReadFile(s.stateFile))(s.t)
	must.Do(s.t, os.WriteFile(s.stateFile, fmt.Appendf(state, "export %s='%s'\n", name, value), 0o600))
}

func (s *manualShell) needProgram(name string) {
	if _, err := exec.LookPath(name); err != nil {
		dbtest.Need(s.t, fmt.Errorf("%s %w", name, dbtest.ErrNotInstalled))
	}
}

// provide sets up what the guides ask their readers to bring, when a command first uses it.
func (s *manualShell) provide(command string) {
	state := string(must.Get(os.ReadFile(s.stateFile))(s.t))
	if strings.Contains(command, "$DATABASE_URL") && !strings.Contains(state, " DATABASE_URL=") {
		s.needProgram("psql")
		s.export("DATABASE_URL", dbtest.Postgres(s.t))
	}
	if strings.Contains(command, "$UPSTREAM") && !strings.Contains(state, " UPSTREAM=") {
		s.needProgram("curl")
		upstream := srfake.New()
		s.t.Cleanup(upstream.Close)
		s.export("UPSTREAM", upstream.URL())
	}
	if strings.Contains(command, "$DATASET") && !strings.Contains(state, " DATASET=") {
		s.provideFoundry()
	}
	if strings.HasPrefix(command, "node ") {
		s.needProgram("node")
		if _, err := os.Stat(repositoryRoot + "/examples/node/node_modules"); err != nil {
			dbtest.Need(s.t, fmt.Errorf("gRPC for Node (make node-client) %w", dbtest.ErrNotInstalled))
		}
	}
}

func (s *manualShell) command(script string) *exec.Cmd {
	s.provide(script)
	script = strings.ReplaceAll(script, "127.0.0.1:8082", s.proxyAddr)
	cmd := exec.CommandContext(s.t.Context(), "bash", "-c", loadState+script)
	cmd.Dir, cmd.Env = repositoryRoot, s.env
	dbtest.Tether(cmd)
	return cmd
}

// run returns what a command prints, and its exit status.
func (s *manualShell) run(command string) (string, int) {
	cmd := s.command(command + saveState)
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must.Do(s.t, err)
	}
	return strings.TrimSpace(string(output)), cmd.ProcessState.ExitCode()
}

var listening = regexp.MustCompile(`msg=(serving|proxying) \w+=(\S+)`)

// startServer runs "registry serve" or "registry proxy" until the test ends. It waits for the line
// of the log that has the address, which the commands that follow then use.
func (s *manualShell) startServer(command string) {
	cmd := s.command("exec env " + command)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	log := must.Get(cmd.StderrPipe())(s.t)
	must.Do(s.t, cmd.Start())
	s.t.Cleanup(func() {
		_, _ = io.Copy(s.t.Output(), log)
		_ = cmd.Wait() // it reports the cancelled context even after a clean exit
		if !cmd.ProcessState.Success() {
			s.t.Errorf("$ %s\nended with %v", command, cmd.ProcessState)
		}
	})
	for lines := bufio.NewScanner(log); lines.Scan(); {
		found := listening.FindStringSubmatch(lines.Text())
		switch {
		case found == nil:
			s.t.Log(lines.Text())
		case found[1] == "serving":
			s.export("REGISTRY_SERVER", found[2])
			return
		default:
			s.proxyAddr = found[2]
			return
		}
	}
	s.t.Fatalf("$ %s\nended before it listened", command)
}

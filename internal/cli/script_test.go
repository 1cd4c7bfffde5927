package cli_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/cli"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

func TestMain(m *testing.M) {
	testscript.Main(dbtest.WithDatabases{Tests: m}, map[string]func(){"registry": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs each script against a server of its own. If the script has a file called tokens,
// the server has access control. If it has webhooks.yaml, see [receiveWebhooks].
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			tb, _ := env.T().(testing.TB)
			env.Values["test"] = tb
			hooks, err := receiveWebhooks(tb, env)
			if err != nil {
				return err
			}
			port, err := dbtest.FreePort()
			env.Setenv("REGISTRY_SERVER", servertest.Start(tb, dbtest.SQLite(tb), func(c *daemon.Config) {
				c.Webhooks = hooks
				if tokens, err := auth.OpenTokens(filepath.Join(env.WorkDir, "tokens")); err == nil {
					c.Tokens = tokens
				}
			}).GRPCAddr)
			env.Setenv("NOBODY", fmt.Sprint("127.0.0.1:", port))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// schema FILE NOTATION writes a schema with a field on each line, from the second.
			"schema": func(ts *testscript.TestScript, _ bool, args []string) {
				text := strings.ReplaceAll(schematest.JSON(args[1]), `{"name"`, "\n"+`{"name"`)
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
			},
			// schemas PATTERN COUNT NOTATION writes that many files, each with its number in place of %d.
			"schemas": func(ts *testscript.TestScript, _ bool, args []string) {
				count, err := strconv.Atoi(args[1])
				ts.Check(err)
				for i := range count {
					ts.Check(os.WriteFile(ts.MkAbs(fmt.Sprintf(args[0], i+1)), []byte(schematest.JSON(args[2])), 0o600))
				}
			},
			// as NAME GRANT... makes the commands that follow those of a caller. The grants may be left out
			// once the caller has them.
			"as": func(ts *testscript.TestScript, _ bool, args []string) {
				if len(args) > 1 {
					token, err := auth.CreateToken(ts.MkAbs("tokens"), args[0], args[1:])
					ts.Check(err)
					ts.Setenv("TOKEN_"+args[0], token)
				}
				ts.Setenv("REGISTRY_TOKEN", ts.Getenv("TOKEN_"+args[0]))
			},
			// note STREAM ID MESSAGE records a note about a producer on a proposal, as the proxy does.
			"note": func(ts *testscript.TestScript, _ bool, args []string) {
				c, err := client.New(ts.Getenv("REGISTRY_SERVER"), client.WithToken(ts.Getenv("REGISTRY_TOKEN")))
				ts.Check(err)
				defer c.Close()
				id, err := strconv.ParseInt(args[1], 10, 64)
				ts.Check(err)
				_, err = c.API().NoteProducer(t.Context(), &pb.NoteProducerRequest{Stream: args[0], ProposalId: id, Message: args[2]})
				ts.Check(err)
			},
			// postgres sets $DATABASE to the URL of an empty database.
			"postgres": func(ts *testscript.TestScript, _ bool, _ []string) {
				tb, _ := ts.Value("test").(testing.TB)
				ts.Setenv("DATABASE", dbtest.Postgres(tb))
			},
			// sql FILE runs a file's statements in that database.
			"sql": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(dbtest.Exec(context.Background(), ts.Getenv("DATABASE"), ts.ReadFile(args[0])))
			},
			"delivered": awaitDelivery,
			"upstream":  startUpstream,
			"subject":   registerUpstream,
			// proposal sets $ID to the number of the proposal that the last command printed.
			"proposal": func(ts *testscript.TestScript, _ bool, _ []string) {
				found := regexp.MustCompile(`(?:proposal |"id":")(\d+)`).FindStringSubmatch(ts.ReadFile("stdout"))
				if found == nil {
					ts.Fatalf("no proposal was printed")
				}
				ts.Setenv("ID", found[1])
			},
			// paste gives a shell the command that the last one suggested.
			"paste": func(ts *testscript.TestScript, _ bool, _ []string) {
				suggested := regexp.MustCompile(`(?m)^  registry (.*\\\n)*.*`).FindString(ts.ReadFile("stdout"))
				if suggested == "" {
					ts.Fatalf("no command was suggested")
				}
				ts.Check(ts.Exec("sh", "-c", suggested))
			},
			// exits STATUS ARGS... runs the registry command, which must end with that status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				status := 0
				if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("registry", args[1:]...)); ok {
					status = exit.ExitCode()
				}
				if strconv.Itoa(status) != args[0] {
					ts.Fatalf("exit status %d, want %s", status, args[0])
				}
			},
		},
	})
}

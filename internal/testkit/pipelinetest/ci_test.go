package pipelinetest

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/servertest"
	"github.com/streamschema/registry/schema"
)

// A ci is a team's registry, and a checkout with its connector.json and its folder "schemas".
type ci struct {
	t        *testing.T
	dir      string
	database database
	server   *servertest.Server
	client   *client.Client
}

// newCI returns one that pulls from a database, for a connector with these settings.
func newCI(t *testing.T, from database, s settings) *ci {
	t.Helper()
	c := &ci{t: t, dir: t.TempDir(), database: from, server: servertest.Start(t, dbtest.SQLite(t))}
	c.client = must.Get(client.New(c.server.GRPCAddr))(t)
	t.Cleanup(func() { _ = c.client.Close() })
	c.configure(s)
	return c
}

func (c *ci) configure(s settings) {
	c.t.Helper()
	must.Do(c.t, os.WriteFile(filepath.Join(c.dir, "connector.json"), must.Get(json.Marshal(s))(c.t), 0o600))
}

// run runs a shell's command in the checkout, and reports whether it passed. Only a refusal may fail it.
func (c *ci) run(command string) (output string, passed bool) {
	c.t.Helper()
	cmd := exec.CommandContext(c.t.Context(), "sh", "-c", command)
	cmd.Dir = c.dir
	cmd.Env = append(os.Environ(), "REGISTRY_SERVER="+c.server.GRPCAddr, "DATABASE_URL="+c.database.url, "GORACE=atexit_sleep_ms=0")
	printed, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
		c.t.Fatalf("%s: %v\n%s", command, err, printed)
	}
	return string(printed), err == nil
}

func (c *ci) pass(command string) string {
	c.t.Helper()
	output, passed := c.run(command)
	if !passed {
		c.t.Fatalf("%s is refused:\n%s", command, output)
	}
	return output
}

// A recipe has the two commands of the manual's CI job.
type recipe struct{ pull, check string }

func manualRecipe(t *testing.T) recipe {
	t.Helper()
	page := readFile(t, "docs/postgres.md")
	steps := regexp.MustCompile(`(?m)^  - run: (registry .*)$`).FindAllStringSubmatch(page, -1)
	if len(steps) != 2 {
		t.Fatalf("the manual's job has %d commands", len(steps))
	}
	return recipe{steps[0][1], steps[1][1]}
}

func (r recipe) onPullRequest() string { return r.pull + " && " + r.check }
func (r recipe) onMain() string        { return strings.Replace(r.onPullRequest(), " --dry-run", "", 1) }
func (r recipe) lenientPull() string   { return strings.Replace(r.pull, " --strict", "", 1) }

func (c *ci) pathOf(stream string) string { return filepath.Join(c.dir, "schemas", stream+".json") }

func (c *ci) file(stream string) *schema.Schema {
	c.t.Helper()
	return must.Get(schema.Parse(must.Get(os.ReadFile(c.pathOf(stream)))(c.t)))(c.t)
}

func (c *ci) head(stream string) *client.Version {
	c.t.Helper()
	return must.Get(c.client.Version(c.t.Context(), client.Ref{Stream: stream}))(c.t)
}

var findingHeading = regexp.MustCompile(`(?m)^  (WARNING|BREAKING|GATED) .*?\b([A-Z]+(?:_[A-Z]+)+)\b`)

// rulesIn returns the rules of the findings that a command has printed with some severities, in order, each once.
func rulesIn(output string, severities ...string) (rules []string) {
	for _, heading := range findingHeading.FindAllStringSubmatch(output, -1) {
		if slices.Contains(severities, heading[1]) {
			rules = append(rules, heading[2])
		}
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// sqlIn returns the statements that a pull has printed.
func sqlIn(output string) string {
	return strings.Join(regexp.MustCompile(`(?m)^ {14}[A-Z]+[ ;].*;$`).FindAllString(output, -1), "\n")
}

// guard makes a connector that is yet to start register through the proxy.
func (c *ci) guard(p *pipeline) {
	c.t.Helper()
	other, _, err := upstream.Open(p.upstream.URL(), upstream.Options{})
	must.Do(c.t, err)
	proxy := must.Get(daemon.OpenProxy(c.t.Context(), daemon.ProxyConfig{
		Addr: "127.0.0.1:0", Upstream: other, Gate: c.client,
		Serving: daemon.Serving{Log: slog.New(slog.NewTextHandler(c.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))},
	}))(c.t)
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- proxy.Run(ctx) }()
	c.t.Cleanup(func() {
		stop()
		must.Do(c.t, <-stopped)
	})
	p.registryURL = "http://" + proxy.Addr()
}

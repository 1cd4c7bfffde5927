package console_test

import (
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

// paste runs a page's commands in a folder, with only the variables that the page asks for. It returns what they print.
func (m member) paste(dir, path string) string {
	m.t.Helper()
	page := m.fetch(path, nil)
	script := []string{"set -e"}
	for _, asked := range regexp.MustCompile(`First set (\w+)`).FindAllStringSubmatch(page.text(), -1) {
		script = append(script, asked[1]+"=something")
	}
	for _, block := range regexp.MustCompile(`(?s)<pre id="[\w-]*command">(.*?)</pre>`).FindAllStringSubmatch(page.body, -1) {
		// A draft of a conflict is written with status 1.
		script = append(script, strings.Replace(html.UnescapeString(block[1]), "--draft merged.json", "--draft merged.json || true", 1))
	}
	shell := exec.CommandContext(m.t.Context(), "sh", "-c", strings.Join(script, "\n"))
	shell.Dir, shell.Env = dir, append(os.Environ(), "REGISTRY_SERVER="+m.server.GRPCAddr, "REGISTRY_TOKEN="+m.token)
	printed, err := shell.CombinedOutput()
	if err != nil {
		m.t.Fatalf("%q: %v\n%s", script, err, printed)
	}
	return string(printed)
}

func wantIn(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("want %q in %q", want, got)
	}
}

func TestTheEmptyRegistrysCommandWorks(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		newcomer := member{t: t, server: servertest.Start(t, database)}
		wantIn(t, newcomer.paste(t.TempDir(), "/ui/"), "registered as version 1")
	})
}

func TestTheEditorsCommandWorksForWhoeverIsShownIt(t *testing.T) {
	for _, c := range []struct{ role, notation, want string }{
		{"writer", "note:string? " + keyed, "registered as version 2"},
		{"proposer", "note:string? " + keyed, "opened proposal"},
		{"writer", rekeyed, "opened proposal"},
		{"writer", strings.Replace(keyed, "total:long", "total:date", 1), "opened proposal"},
		{"admin", rekeyed, "is approved"},
	} {
		o, dir := newOffice(t, dbtest.SQLite(t)), t.TempDir()
		must.Get(o.API().SetPlace(t.Context(), &pb.SetPlaceRequest{Stream: "orders", Place: &pb.Place{KeyId: 7}}))(t)
		user := o.hire("user", c.role+":*")
		checked := user.fetch("/ui/try?ref=orders", url.Values{"schema": {jsonOf(c.notation)}, "from": {"1"}}).header.Get("Location")
		o.hire("rita", "reader:*").sees(checked, `needs a token with the (writer|proposer) role`)
		must.Do(t, os.WriteFile(filepath.Join(dir, "orders.json"), []byte(jsonOf(c.notation)), 0o600))
		wantIn(t, user.paste(dir, checked), c.want)
	}
}

func TestComparesCommandsWork(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		o := newOffice(t, database)
		writer := o.hire("will", "writer:*")
		o.register(o.fork(orders, "clean"), "note:long? "+keyed)
		o.register(o.fork(orders, "clash"), "note:date? more:long? "+keyed)
		wantIn(t, writer.paste(t.TempDir(), "/ui/compare?a=orders&b=orders@clean"), "version 2")
		writer.sees("/ui/compare?a=orders&b=orders@clash", `CONFLICT note .* To resolve the conflicts`)
		wantIn(t, writer.paste(t.TempDir(), "/ui/compare?a=orders&b=orders@clash"), "version 3")
	})
}

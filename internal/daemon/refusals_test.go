package daemon_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/oidctest"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

func TestRefusedAndDeniedWritesAreLogged(t *testing.T) {
	issuer := oidctest.Start(t)
	issuer.Rules = `[{"claims": {"sub": "ann"}, "grants": "admin:orders"}, {"claims": {"sub": "bob"}, "grants": "reader:*"}]`
	file := must.Get(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	t.Cleanup(func() { _ = file.Close() })
	server := servertest.Start(t, dbtest.SQLite(t), func(c *daemon.Config) { c.Log = slog.New(slog.NewTextHandler(file, nil)) }, issuer.Configure)
	ann, bob := bearing(t, issuer.Token(oidctest.Person("ann"))), bearing(t, issuer.Token(oidctest.Person("bob")))
	must.Get(server.CreateStream(ann, creation("orders")))(t)

	// logged returns the lines about writes since it was last called. They are written before the reply.
	var seen int
	logged := func() []string {
		content := string(must.Get(os.ReadFile(file.Name()))(t))
		lines := strings.Split(content[seen:], "\n")
		seen = len(content)
		return slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, " a write") })
	}
	expect := func(err error, parts ...string) {
		t.Helper()
		lines := logged()
		missing := func(part string) bool { return !strings.Contains(lines[0], part) }
		if err == nil || len(lines) != min(len(parts), 1) || slices.ContainsFunc(parts, missing) {
			t.Errorf("after %v, the log has %q; want %q", err, lines, parts)
		}
	}
	const keyed = `{"fields": [{"name": "id", "schema": {"nullable": false, "dataType": {"type": "string"}}}], "keyFieldNames": ["id"]}`
	_, err := server.RegisterSchema(ann, &pb.RegisterSchemaRequest{Stream: "orders", Body: &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: keyed}})
	expect(err, "refused a write", "caller=ann@example.com", "method=RegisterSchema stream=orders branch=master reason=CHANGE_REFUSED rules=KEY_")
	_, err = server.DeleteBranch(ann, &pb.DeleteBranchRequest{Stream: "orders", Branch: "master"})
	expect(err, "refused a write", "method=DeleteBranch stream=orders branch=master reason=")
	_, err = server.MergeBranch(ann, &pb.MergeBranchRequest{Stream: "other", Source: "a", Target: "b"})
	expect(err, "denied a write", "method=MergeBranch stream=other branch=b reason=PERMISSION_DENIED")
	_, err = server.CreateStream(bob, creation("other"))
	expect(err, "denied a write", "caller=bob@example.com", "method=CreateStream reason=PERMISSION_DENIED")
	_, err = server.CreateStream(ann, &pb.CreateStreamRequest{Stream: "orders", Body: &pb.CreateStreamRequest_SchemaJson{SchemaJson: "{"}})
	expect(err, "refused a write", "reason=SCHEMA_INVALID rules=")

	_, err = server.GetStream(ann, &pb.GetStreamRequest{Stream: "other"})
	expect(err)
	_, err = server.DeleteBranch(ann, &pb.DeleteBranchRequest{Stream: "orders", Branch: "missing"})
	expect(err)
	_, err = server.CreateStream(t.Context(), creation("other"))
	expect(err)

	stranger := bearing(t, issuer.Token(oidctest.Claims{"sub": "eve", "email": "eve\nlevel=ERROR", "email_verified": true}))
	for range 100 {
		_, _ = server.CreateStream(stranger, creation("other"))
	}
	if lines := logged(); len(lines) == 0 || len(lines) > 50 || !strings.Contains(lines[0], `caller="eve\\nlevel=ERROR"`) {
		t.Errorf("of a caller with no grant, the log has %d lines: %q", len(lines), lines)
	}
	_, err = server.CreateStream(bob, creation("other"))
	expect(err, "caller=bob@example.com")
}

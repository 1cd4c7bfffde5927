package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/oidctest"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

const (
	orderFields = "id:string total:long address:struct<city:string zip:string> lines:array<struct<sku:string>>"
	keyed       = orderFields + " key(id)"
	rekeyed     = orderFields + " key(id,total)"
)

var orders = client.Ref{Stream: "orders", Branch: "master"}

// A team shares a server, on which orders@master needs two admins. Ann and Bob are those.
type team struct {
	issuer                   *oidctest.Issuer
	server                   *servertest.Server
	ann, bob, writer, reader member
}

// A member has a token from the issuer, for both gRPC and the console.
type member struct {
	*client.Client
	t      *testing.T
	server *servertest.Server
	token  string
}

func newTeam(t *testing.T, options ...func(*daemon.Config)) team {
	t.Helper()
	issuer := oidctest.Start(t)
	server := servertest.Start(t, dbtest.SQLite(t), append(options, issuer.Configure)...)
	join := func(name, group string) member {
		token := issuer.Token(oidctest.Person(name, group))
		c := must.Get(client.New(server.GRPCAddr, client.WithToken(token)))(t)
		t.Cleanup(func() { _ = c.Close() })
		return member{c, t, server, token}
	}
	all := team{issuer, server, join("ann", "admins"), join("bob", "admins"), join("will", "writers"), join("rita", "readers")}
	must.Get(all.ann.Register(t.Context(), orders, schematest.Of(keyed), client.RegisterOptions{AllowMissing: true}))(t)
	must.Get(all.ann.API().UpdateBranch(t.Context(), &pb.UpdateBranchRequest{Stream: "orders", Branch: "master", RequiredApprovals: 2, Reason: "it is live"}))(t)
	return all
}

func (m member) declare(name string, fields ...string) {
	m.t.Helper()
	must.Get(m.DeclareConsumer(m.t.Context(), name, orders, client.DeclareOptions{Fields: fields, Contact: "#" + name + markup}))(m.t)
}

// propose proposes a schema for orders@master, and returns the proposal's id and its page's path.
func (m member) propose(notation string) (int64, string) {
	m.t.Helper()
	change := &pb.RegisterSchemaRequest{Stream: "orders", Body: &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: jsonOf(notation)}}
	id := must.Get(m.API().CreateProposal(m.t.Context(), &pb.CreateProposalRequest{
		Reason: "ids repeat " + markup, Change: &pb.CreateProposalRequest_RegisterSchema{RegisterSchema: change},
	}))(m.t).GetProposal().GetId()
	return id, fmt.Sprint("/ui/proposals/", id)
}

func jsonOf(notation string) string { return string(schematest.Of(notation).Canonical()) }

func (m member) fetch(path string, form url.Values, edit ...func(*http.Request)) reply {
	m.t.Helper()
	signedIn := func(r *http.Request) { r.AddCookie(&http.Cookie{Name: "registry_token", Value: m.token}) }
	return fetch(m.t, m.server, path, form, append(edit, signedIn)...)
}

// form returns what pressing a button would send, on the page as it is now.
func (m member) form(path, action string) url.Values {
	m.t.Helper()
	shown := regexp.MustCompile(`name="shown" value="(.*?)"`).FindStringSubmatch(m.fetch(path, nil).body)
	if shown == nil {
		m.t.Fatalf("%s has no form", path)
	}
	return url.Values{"action": {action}, "shown": {shown[1]}, "reason": {"agreed\r\nby phone"}}
}

// press presses a button, which must lead back to its page.
func (m member) press(path, action string) {
	m.t.Helper()
	if got := m.fetch(path, m.form(path, action)); got.status != http.StatusSeeOther || got.header.Get("Location") != path {
		m.t.Fatalf("%s: got %d %s", action, got.status, got.text())
	}
}

// sees fails unless the text of a page matches a pattern.
func (m member) sees(path, pattern string) {
	m.t.Helper()
	m.fetch(path, nil).check(m.t, http.StatusOK, pattern)
}

// text returns what a page says, on one line and without its tags.
func (r reply) text() string {
	untagged := regexp.MustCompile(`</t[dh]>|</d[td]>`).ReplaceAllString(r.body, " ")
	untagged = regexp.MustCompile(`<[^>]*>`).ReplaceAllString(untagged, "")
	return strings.Join(strings.Fields(html.UnescapeString(untagged)), " ")
}

func (r reply) check(t *testing.T, status int, pattern string) {
	t.Helper()
	if r.status != status || !regexp.MustCompile(pattern).MatchString(r.text()) {
		t.Errorf("want %d %s, got %d %.3000s", status, pattern, r.status, r.text())
	}
	if strings.Contains(r.body, markup) {
		t.Errorf("users' markup is not escaped in %s", r.body)
	}
}

package console_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

// An office is a server with a file of tokens, and the stream orders. Its member is an admin.
type office struct {
	member
	tokenFile string
}

func newOffice(t *testing.T, database string) office {
	t.Helper()
	o := office{member: member{t: t}, tokenFile: filepath.Join(t.TempDir(), "tokens")}
	must.Get(auth.CreateToken(o.tokenFile, "founder", []string{"admin:*"}))(t)
	o.server = servertest.Start(t, database, func(c *daemon.Config) { c.Tokens = must.Get(auth.OpenTokens(o.tokenFile))(t) })
	o.member = o.hire("ann", "admin:*")
	must.Get(o.Register(t.Context(), orders, schematest.Of(keyed), client.RegisterOptions{AllowMissing: true}))(t)
	return o
}

func (o office) hire(name string, grants ...string) member {
	o.t.Helper()
	token := must.Get(auth.CreateToken(o.tokenFile, name, grants))(o.t)
	c := must.Get(client.New(o.server.GRPCAddr, client.WithToken(token)))(o.t)
	o.t.Cleanup(func() { _ = c.Close() })
	return member{c, o.t, o.server, token}
}

// revoke takes a name's tokens out of the file.
func (o office) revoke(name string) {
	o.t.Helper()
	kept := regexp.MustCompile(`(?m)^`+name+` .*\n`).ReplaceAll(must.Get(os.ReadFile(o.tokenFile))(o.t), nil)
	must.Do(o.t, os.WriteFile(o.tokenFile, kept, 0o600))
	// A token that the server does not know makes it read the file at once.
	member{t: o.t, server: o.server, token: "unknown"}.fetch("/ui/", nil)
}

func (m member) register(ref client.Ref, notation string) {
	m.t.Helper()
	must.Get(m.Register(m.t.Context(), ref, schematest.Of(notation), client.RegisterOptions{AllowMissing: true}))(m.t)
}

// fork makes a branch of orders, and returns its ref.
func (m member) fork(parent client.Ref, name string) client.Ref {
	m.t.Helper()
	must.Get(m.CreateBranch(m.t.Context(), parent, name))(m.t)
	return client.Ref{Stream: parent.Stream, Branch: name}
}

// A tab is a browser's, on one server's console.
type tab struct {
	t       *testing.T
	ctx     context.Context
	console string
}

// openTab returns a new browser's tab, in which a member has signed in.
func (m member) openTab() tab {
	m.t.Helper()
	b := tab{m.t, browser(m.t), "http://" + m.server.HTTPAddr}
	b.open("/ui/")
	b.signIn(m.token)
	return b
}

func (b tab) open(path string) {
	b.t.Helper()
	must.Get(chromedp.RunResponse(b.ctx, chromedp.Navigate(b.console+path)))(b.t)
}

// click clicks something that leads to another page.
func (b tab) click(selector string) {
	b.t.Helper()
	b.has(selector)
	must.Get(chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS(selector))))(b.t)
}

func (b tab) signIn(token string) {
	b.t.Helper()
	b.fill("[name=token]", token)
	b.click("main button")
}

func (b tab) evaluate(script string) string {
	b.t.Helper()
	return must.Get(chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")")))(b.t)
}

func (b tab) path() string {
	b.t.Helper()
	return b.evaluate("location.pathname + location.search")
}

func (b tab) fill(selector, value string) {
	b.t.Helper()
	b.has(selector)
	b.evaluate(fmt.Sprintf("document.querySelector(%q).value = %q", selector, value))
}

func (b tab) value(selector string) string {
	b.t.Helper()
	b.has(selector)
	return b.evaluate(fmt.Sprintf("document.querySelector(%q).value", selector))
}

// text returns what the elements that match a selector say, on one line.
func (b tab) text(selector string) string {
	b.t.Helper()
	shown := b.evaluate(fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.innerText).join(' ')", selector))
	return strings.Join(strings.Fields(shown), " ")
}

func (b tab) sees(selector, pattern string) {
	b.t.Helper()
	if !regexp.MustCompile(pattern).MatchString(b.text(selector)) {
		b.t.Fatalf("want %s in %s, which has %q; the page has %.2000s", pattern, selector, b.text(selector), b.text("main"))
	}
}

func (b tab) finds(selector string) bool {
	b.t.Helper()
	return b.evaluate(fmt.Sprintf("document.querySelector(%q) != null", selector)) == "true"
}

func (b tab) has(selector string) {
	b.t.Helper()
	if !b.finds(selector) {
		b.t.Fatalf("there is no %s in %.2000s", selector, b.text("main"))
	}
}

func (b tab) lacks(selector string) {
	b.t.Helper()
	if b.finds(selector) {
		b.t.Fatalf("there is a %s in %.2000s", selector, b.text("main"))
	}
}

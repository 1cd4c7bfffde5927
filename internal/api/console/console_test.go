package console_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

const markup = `<img src=x onerror=alert(1)>`

// seed makes a stream with markup all over it, and a branch with a key change.
func seed(t *testing.T, server *servertest.Server, options ...client.Option) {
	t.Helper()
	c, ctx := must.Get(client.New(server.GRPCAddr, options...))(t), t.Context()
	defer c.Close()
	notation := fmt.Sprintf(`id:string '%s':struct<postcode:long?>'{"doc":"</textarea>%[1]s"}' key(id)`, markup)
	create := client.RegisterOptions{AllowMissing: true, Message: markup}
	must.Get(c.Register(ctx, client.Ref{Stream: "other"}, schematest.Of("x:long"), create))(t)
	head := must.Get(c.Register(ctx, client.Ref{Stream: "orders"}, schematest.Of(notation), create))(t).Version
	must.Get(c.API().UpdateStream(ctx, &pb.UpdateStreamRequest{Stream: "orders", Description: markup, Labels: map[string]string{"team": markup}}))(t)
	must.Get(c.Reset(ctx, must.Get(c.CreateBranch(ctx, head.Ref, "feature/id"))(t).Version.Ref, client.ResetOptions{
		Schema: schematest.Of(strings.Replace(notation, "id:string", "id:long", 1)), Acknowledge: []string{"KEY_TYPE_CHANGED"}, Reason: markup,
	}))(t)
}

// A reply is a response, with its body read.
type reply struct {
	status int
	header http.Header
	body   string
}

// fetch posts a form, or with none gets a path. It follows no redirect.
func fetch(t *testing.T, server *servertest.Server, path string, form url.Values, edit ...func(*http.Request)) reply {
	t.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	req := must.Get(http.NewRequestWithContext(t.Context(), method, "http://"+server.HTTPAddr+path, strings.NewReader(form.Encode())))(t)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, apply := range edit {
		apply(req)
	}
	response, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return reply{response.StatusCode, response.Header, string(must.Get(io.ReadAll(response.Body))(t))}
}

func TestPages(t *testing.T) {
	server := servertest.Start(t, dbtest.SQLite(t))
	seed(t, server)
	for path, want := range map[string]string{
		"/ui/":           "200 .*orders.*other",
		"/ui/?q=team=*":  `200 .*/streams/orders`,
		"/ui/?q=nothing": "200 .*No stream matches",
		"/ui/?page=x":    "400 .*page_token",
		"/ui/streams/orders/history?branch=feature/id":            "200 .*History of feature/id.*epoch 2.*KEY_TYPE_CHANGED",
		"/ui/streams/missing":                                     "404 .*no stream missing",
		"/ui/version?ref=orders":                                  `200 .*id</code>.*role">key.*postcode`,
		"/ui/version?ref=orders&q=zip":                            "200 .*No field matches",
		"/ui/version?ref=orders:0":                                "400 .*not a ref",
		"/ui/compare":                                             "200 .*Name two",
		"/ui/compare?a=orders&b=orders@feature/id":                "200 .*Merging feature/id:2 into master would be <b>refused",
		"/ui/compare?a=orders&b=other":                            "200 .*Registering the second.*KEY_FIELDS_CHANGED",
		"/ui/compare?a=orders@feature/id:1&b=orders@feature/id:2": `200 .*Swap</a>\s*</form>\s*<div class="card finding">.*Reason`,
		"/ui/compare?a=orders@feature/id&b=orders":                "200 .*would change nothing.*which a merge keeps",
		"/ui/try?ref=orders@feature/id:1":                         `200 .*name&#34;: &#34;id&#34;[^\n]*long`,
		"/ui/try?ref=orders":                                      "200 .*keyFieldNames",
		"/ui/try?ref=orders&draft=x":                              "400 .*damaged",
		"/ui/download?ref=other&format=avro":                      `200 .*"type": "record"`,
		"/ui/download?ref=other&format=nonexistent":               "400 .*format",
		"/ui/nowhere":                                             "404 .*no such page",
	} {
		got := fetch(t, server, path, nil)
		if !regexp.MustCompile("(?s)^"+want).MatchString(fmt.Sprint(got.status, " ", got.body)) || strings.Contains(got.body, markup) {
			t.Errorf("%s: want %s, got %d %s", path, want, got.status, got.body)
		}
		if !strings.HasPrefix(got.header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s has no policy", path)
		}
	}
	if got := fetch(t, server, "/ui/?q=postc", nil).body; !strings.Contains(got, "/streams/orders") || strings.Contains(got, "/streams/other") {
		t.Errorf("a search by a nested field: %s", got)
	}
}

func TestASearchByLabelListsOnlyItsStreams(t *testing.T) {
	server := servertest.Start(t, dbtest.SQLite(t))
	seed(t, server)
	must.Get(server.UpdateStream(t.Context(), &pb.UpdateStreamRequest{Stream: "other", Labels: map[string]string{"tier": "gold"}}))(t)
	for search, want := range map[string]string{"team=*": "orders", "tier=gold": "other", "tier=silver": ""} {
		page := fetch(t, server, "/ui/?q="+url.QueryEscape(search), nil)
		for _, stream := range []string{"orders", "other"} {
			listed := strings.Contains(page.body, "/streams/"+stream)
			if page.status != http.StatusOK || listed != (stream == want) {
				t.Errorf("a search for %s: status %d, and %s is listed: %t", search, page.status, stream, listed)
			}
		}
	}
}

func TestAForeignHostIsRefused(t *testing.T) {
	server := servertest.Start(t, dbtest.SQLite(t), func(c *daemon.Config) { c.HTTPHosts = []string{"registry.example.com"} })
	for host, want := range map[string]int{"localhost:1234": http.StatusOK, "Registry.example.com": http.StatusOK, "rebound.example.com": http.StatusForbidden} {
		for _, path := range []string{"/ui/", "/subjects"} {
			if got := fetch(t, server, path, nil, func(r *http.Request) { r.Host = host }); got.status != want {
				t.Errorf("%s%s: %d", host, path, got.status)
			}
		}
	}
}

func TestSigningIn(t *testing.T) {
	file := filepath.Join(t.TempDir(), "tokens")
	admin, reader := must.Get(auth.CreateToken(file, "admin", []string{"admin:*"}))(t), must.Get(auth.CreateToken(file, "reader", []string{"reader:orders@feature/*"}))(t)
	server := servertest.Start(t, dbtest.SQLite(t), func(c *daemon.Config) { c.Tokens = must.Get(auth.OpenTokens(file))(t) })
	seed(t, server, client.WithToken(admin))
	for _, got := range []reply{fetch(t, server, "/ui/streams/orders", nil), fetch(t, server, "/ui/sign-in", url.Values{"token": {"guess"}})} {
		if got.status != http.StatusUnauthorized || strings.Contains(got.body, "feature") {
			t.Errorf("with no token: %+v", got)
		}
	}

	signedIn := fetch(t, server, "/ui/sign-in", url.Values{"token": {reader}, "next": {"//elsewhere.example.com"}})
	cookie := must.Get(http.ParseSetCookie(signedIn.header.Get("Set-Cookie")))(t)
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || signedIn.header.Get("Location") != "/ui/" {
		t.Errorf("got %+v", signedIn.header)
	}
	get := func(path string) reply {
		return fetch(t, server, path, nil, func(r *http.Request) { r.AddCookie(cookie) })
	}
	if all, byField := get("/ui/").body, get("/ui/?q=postcode").body; strings.Contains(all, "/streams/other") || strings.Contains(byField, "/streams/orders") {
		t.Errorf("the list shows too much: %s\n%s", all, byField)
	}
	if own, other := get("/ui/streams/orders"), get("/ui/version?ref=orders@master"); own.status != http.StatusOK || other.status != http.StatusForbidden {
		t.Errorf("got %d and %d", own.status, other.status)
	}
}

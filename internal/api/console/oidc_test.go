package console_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/logtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/oidctest"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

// A visitor keeps cookies and follows redirects, through two replicas in turn.
type visitor struct {
	http.Client
	t       *testing.T
	console string
}

func newVisitor(t *testing.T, issuer *oidctest.Issuer) *visitor {
	t.Helper()
	first, second := servertest.Start(t, dbtest.SQLite(t), issuer.Configure), servertest.Start(t, dbtest.SQLite(t), issuer.Configure)
	return &visitor{http.Client{Jar: must.Get(cookiejar.New(nil))(t)}, t, issuer.Console(first.HTTPAddr, second.HTTPAddr)}
}

// open returns the page that an address leads to, and that page's address.
func (v *visitor) open(method, address string) (reply, string) {
	response, err := v.Do(must.Get(http.NewRequestWithContext(v.t.Context(), method, address, nil))(v.t))
	must.Do(v.t, err)
	defer response.Body.Close()
	return reply{response.StatusCode, response.Header, html.UnescapeString(string(must.Get(io.ReadAll(response.Body))(v.t)))}, response.Request.URL.String()
}

func (v *visitor) signIn(next string) (reply, string) {
	return v.open(http.MethodGet, v.console+"/ui/sign-in/start?next="+url.QueryEscape(next))
}

func (v *visitor) isSignedIn() bool {
	page, _ := v.open(http.MethodGet, v.console+"/ui/")
	return page.status == http.StatusOK
}

func inGroups(n int) oidctest.Claims {
	groups := []string{"readers"}
	for i := range n {
		groups = append(groups, fmt.Sprintf("a-group-with-a-long-name-%04d", i))
	}
	return oidctest.Person("ann", groups...)
}

func TestSigningInThroughAnIssuer(t *testing.T) {
	issuer := oidctest.Start(t)
	v := newVisitor(t, issuer)
	form, _ := v.open(http.MethodGet, v.console+"/ui/?q=a%26b")
	link := regexp.MustCompile(`id="sign-in-oidc" href="(.*?)"`).FindStringSubmatch(form.body)
	if form.status != http.StatusUnauthorized || link == nil {
		t.Fatalf("got %+v", form)
	}
	issuer.SignInAs(inGroups(200))
	if page, at := v.open(http.MethodGet, link[1]); page.status != http.StatusOK || !strings.Contains(page.body, "ann@example.com") || at != v.console+"/ui/?q=a%26b" {
		t.Fatalf("at %s: %+v", at, page)
	}
	for _, cookie := range v.Jar.Cookies(must.Get(url.Parse(v.console + "/ui/"))(t)) {
		if len(cookie.String()) > 4096 || !strings.HasPrefix(cookie.Name, "registry_token") {
			t.Errorf("the cookie %s is kept, with %d bytes", cookie.Name, len(cookie.Value))
		}
	}

	// A short token leaves no part of the long one behind.
	for _, next := range []string{"//example.com/ui/", "/ui/%2e%2e/metrics", "/ui/.\t./metrics", `/ui/#/../../\example.com`, "/ui/?q=" + strings.Repeat("a", 4000)} {
		issuer.SignInAs(oidctest.Person("bob"))
		if page, at := v.signIn(next); at != v.console+"/ui/" || !strings.Contains(page.body, "bob@example.com") {
			t.Errorf("%.40q leads to %.80s, with %d", next, at, page.status)
		}
	}
	v.open(http.MethodPost, v.console+"/ui/sign-out")
	if v.isSignedIn() {
		t.Error("signing out did nothing")
	}
}

// Only a browser enforces the Content-Security-Policy and the size of a cookie.
func TestABrowserSignsInThroughAnIssuer(t *testing.T) {
	issuer := oidctest.Start(t)
	console := newVisitor(t, issuer).console
	ctx := browser(t)
	issuer.SignInAs(inGroups(300))
	must.Get(chromedp.RunResponse(ctx, chromedp.Navigate(console+"/ui/")))(t)
	must.Get(chromedp.RunResponse(ctx, chromedp.Click(chromedp.CSS("#sign-in-oidc"))))(t)
	if shown := must.Get(chromedp.Run(ctx, chromedp.Evaluate[string](`document.body.textContent`)))(t); !strings.Contains(shown, "ann@example.com") {
		t.Errorf("the page has %s", shown)
	}
}

func TestSignInsThatFail(t *testing.T) {
	issuer := oidctest.Start(t)
	v := newVisitor(t, issuer)
	for name, c := range map[string]struct {
		claims                 oidctest.Claims
		parameter, value, want string
	}{
		"another state":     {inGroups(0), "state", "other", "not started in this browser"},
		"another nonce":     {inGroups(0), "nonce", "other", "another sign-in"},
		"another challenge": {inGroups(0), "code_challenge", "other", "invalid_grant"},
		"another client":    {oidctest.Claims{"sub": "ann", "aud": oidctest.Audience}, "", "", "another sign-in"},
		"too many groups":   {inGroups(400), "", "", "too long"},
	} {
		v.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
			if query := r.URL.Query(); query.Get("code_challenge_method") == "S256" && c.parameter != "" {
				query.Set(c.parameter, c.value)
				r.URL.RawQuery = query.Encode()
			}
			return nil
		}
		issuer.SignInAs(c.claims)
		if page, _ := v.signIn("/ui/"); page.status != http.StatusUnauthorized || !strings.Contains(page.body, c.want) || v.isSignedIn() {
			t.Errorf("%s: %+v", name, page)
		}
	}

	v.Jar = must.Get(cookiejar.New(nil))(t)
	if page, _ := v.open(http.MethodGet, v.console+auth.CallbackPath+"?code=a&state="); !strings.Contains(page.body, "not started in this browser") {
		t.Errorf("with no attempt: %+v", page)
	}
}

func TestSigningInWithTheWrongSecret(t *testing.T) {
	issuer := oidctest.Start(t)
	issuer.Secret = "hunter2" // mockoidc repeats it in its refusal
	if page, _ := newVisitor(t, issuer).signIn("/ui/"); !strings.Contains(page.body, "invalid_client") || strings.Contains(page.body, issuer.Secret) {
		t.Errorf("got %+v", page)
	}
}

func TestSigningInWhileTheIssuerIsDown(t *testing.T) {
	issuer := oidctest.Start(t)
	issuer.Replace(oidctest.Down)
	if page, _ := newVisitor(t, issuer).signIn("/ui/"); page.status != http.StatusServiceUnavailable || !strings.Contains(page.body, "cannot reach the OIDC issuer") {
		t.Errorf("got %+v", page)
	}
}

func TestSigningInFromSeveralTabs(t *testing.T) {
	issuer := oidctest.Start(t)
	v := newVisitor(t, issuer)
	v.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	var atIssuer []string
	for tab := range 8 {
		started, _ := v.signIn(fmt.Sprint("/ui/?q=", tab))
		atIssuer = append(atIssuer, started.header.Get("Location"))
	}
	if kept := v.Jar.Cookies(must.Get(url.Parse(v.console + "/ui/"))(t)); len(kept) != 5 {
		t.Errorf("%d attempts are kept", len(kept))
	}
	v.CheckRedirect = nil
	for _, tab := range []int{6, 7, 3} {
		issuer.SignInAs(inGroups(0))
		if page, at := v.open(http.MethodGet, atIssuer[tab]); page.status != http.StatusOK || at != fmt.Sprint(v.console, "/ui/?q=", tab) {
			t.Errorf("tab %d ends at %s, with %d", tab, at, page.status)
		}
	}
}

func TestAnIssuersRefusalIsLogged(t *testing.T) {
	issuer := oidctest.Start(t)
	issuer.Secret = "hunter2"
	var lines atomic.Int32
	logging := func(c *daemon.Config) {
		c.Log = logtest.On(`issuer failed" error="the issuer refused the sign-in with \"invalid_client\""`, func() { lines.Add(1) })
	}
	server := servertest.Start(t, dbtest.SQLite(t), logging, issuer.Configure)
	v := &visitor{http.Client{Jar: must.Get(cookiejar.New(nil))(t)}, t, issuer.Console(server.HTTPAddr)}
	v.signIn("/ui/")
	if lines.Load() != 1 {
		t.Errorf("%d lines were logged", lines.Load())
	}
}

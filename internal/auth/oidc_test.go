package auth_test

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/oidctest"
)

// trusting is an authenticator whose clock moves only when the test moves it.
type trusting struct {
	auth.Authenticator
	now time.Time
}

func trust(issuer *oidctest.Issuer) *trusting {
	a := &trusting{now: time.Now()}
	a.OIDC = issuer.Open(slog.New(slog.DiscardHandler))
	a.OIDC.Now = func() time.Time { return a.now }
	return a
}

func (a *trusting) pass(d time.Duration) { a.now = a.now.Add(d) }

func (a *trusting) expect(t *testing.T, what, token string, want error) {
	t.Helper()
	if _, err := a.Authenticate(t.Context(), token); !errors.Is(err, want) {
		t.Fatalf("%s: got %v, want %v", what, err, want)
	}
}

func TestBadJWTsAreRefused(t *testing.T) {
	issuer, foreign := oidctest.Start(t), oidctest.Start(t)
	a := trust(issuer)
	good := oidctest.Claims{"iss": issuer.URL, "aud": oidctest.Audience, "sub": "ann", "exp": a.now.Add(time.Hour).Unix()}
	sign := func(method jwt.SigningMethod, key any) string {
		token := jwt.NewWithClaims(method, good)
		token.Header["kid"] = must.Get(issuer.Key().KeyID())(t)
		return must.Get(token.SignedString(key))(t)
	}
	with := func(claim string, value any) string { return issuer.Token(oidctest.Claims{"sub": "ann", claim: value}) }
	a.expect(t, "a good token", sign(jwt.SigningMethodRS256, issuer.Key().PrivateKey), nil)
	a.expect(t, "one of several audiences", with("aud", []string{"other", oidctest.Audience}), nil)
	for name, c := range map[string]struct{ token, reason string }{
		"expired":         {with("exp", a.now.Add(-time.Minute).Unix()), "expired"},
		"no expiry":       {with("exp", nil), ""},
		"not valid yet":   {with("nbf", a.now.Add(30*time.Minute).Unix()), "not valid yet"},
		"wrong audience":  {with("aud", "other"), "audience"},
		"no audience":     {with("aud", nil), "audience"},
		"no subject":      {with("sub", ""), "subject"},
		"NUL in subject":  {with("sub", "a\x00"), "subject"},
		"long subject":    {with("sub", strings.Repeat("a", 513)), "subject"},
		"unsigned":        {sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType), "signed with a public key"},
		"HS256":           {sign(jwt.SigningMethodHS256, must.Get(x509.MarshalPKIXPublicKey(issuer.Key().PublicKey))(t)), "signed with a public key"},
		"foreign issuer":  {foreign.Token(oidctest.Person("ann")), "does not trust"},
		"foreign key":     {foreign.Token(good), "issuer's keys"},
		"borrowed key id": {sign(jwt.SigningMethodRS256, foreign.Key().PrivateKey), "issuer's keys"},
		"not a JWT":       {"e.e.e", "not a JWT"},
		"empty":           {"", "missing"},
	} {
		if _, err := a.Authenticate(t.Context(), c.token); !errors.Is(err, auth.ErrUnknownToken) || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if foreign.Requests.Load() != 0 {
		t.Error("an issuer that is not configured was contacted")
	}
}

func TestARememberedTokenStillExpires(t *testing.T) {
	issuer := oidctest.Start(t)
	a := trust(issuer)
	token := issuer.Token(oidctest.Claims{"sub": "ann", "exp": a.now.Add(time.Minute).Unix()})
	first := must.Get(a.Authenticate(t.Context(), token))(t)
	if must.Get(a.Authenticate(t.Context(), token))(t) != first {
		t.Error("the token was verified twice")
	}
	a.pass(61 * time.Second)
	a.expect(t, "after its expiry", token, auth.ErrUnknownToken)
}

func TestKeysRotate(t *testing.T) {
	issuer := oidctest.Start(t)
	a := trust(issuer)
	old := issuer.Token(oidctest.Person("ann"))
	a.expect(t, "the first key", old, nil)
	issuer.Rotate()
	a.pass(5 * time.Second)
	a.expect(t, "the second key", issuer.Token(oidctest.Person("ann")), nil)
	a.expect(t, "the withdrawn key", old, auth.ErrUnknownToken)
}

func TestAWithdrawnKeyIsNoticedWithNoNewToken(t *testing.T) {
	issuer := oidctest.Start(t)
	a := trust(issuer)
	token := issuer.Token(oidctest.Person("ann"))
	a.expect(t, "at first", token, nil)
	issuer.Rotate()
	a.pass(5 * time.Minute)
	_, _ = a.Authenticate(t.Context(), token) // this starts a refresh, which may or may not end before it does
	a.OIDC.AwaitFetches()
	a.expect(t, "after the refresh", token, auth.ErrUnknownToken)
}

func TestForgedTokensShareOneFetch(t *testing.T) {
	issuer, forger := oidctest.Start(t), oidctest.Start(t)
	a := trust(issuer)
	for round := range int64(2) {
		for n := range 20 {
			forger.Key().Kid = fmt.Sprint(round, n)
			a.expect(t, "a forged token", forger.Token(oidctest.Claims{"iss": issuer.URL, "sub": "ann"}), auth.ErrUnknownToken)
		}
		if got, want := issuer.Requests.Load(), 2*(round+1); got != want { // the document and the keys
			t.Fatalf("%d requests, want %d", got, want)
		}
		a.pass(5 * time.Second)
	}
}

func TestAnIssuerThatIsDown(t *testing.T) {
	issuer := oidctest.Start(t)
	issuer.Replace(oidctest.Down)
	a := trust(issuer)
	token := issuer.Token(oidctest.Claims{"sub": "ann", "exp": a.now.Add(24 * time.Hour).Unix()})
	for range 8 { // it is tried after 0, 5, 15 and 35 seconds
		a.expect(t, "while it is down", token, auth.ErrIssuerUnavailable)
		a.pass(5 * time.Second)
	}
	if got := issuer.Requests.Load(); got != 4 {
		t.Errorf("%d requests", got)
	}
	issuer.Replace(nil)
	a.pass(30 * time.Second)
	a.expect(t, "when it is back", token, nil)

	issuer.Replace(oidctest.Down)
	a.pass(59 * time.Minute)
	a.expect(t, "with keys from before the outage", token, nil)
	a.pass(time.Minute)
	a.expect(t, "with keys that are an hour old", token, auth.ErrIssuerUnavailable)
}

func TestASilentIssuerHoldsUpOnlyItsOwnCallers(t *testing.T) {
	issuer, asked := oidctest.Start(t), make(chan struct{})
	issuer.Replace(func(http.ResponseWriter, *http.Request) {
		close(asked)
		<-t.Context().Done()
	})
	a, file := trust(issuer), filepath.Join(t.TempDir(), "tokens")
	static := must.Get(auth.CreateToken(file, "ci", []string{"reader:*"}))(t)
	a.Tokens = must.Get(auth.OpenTokens(file))(t)

	ctx, giveUp := context.WithCancel(t.Context())
	token, waited := issuer.Token(oidctest.Person("ann")), make(chan error)
	go func() {
		_, err := a.Authenticate(ctx, token)
		waited <- err
	}()
	<-asked
	a.expect(t, "a static token", static, nil)
	giveUp()
	if err := <-waited; !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
}

func TestAnIssuersRedirectIsNotFollowed(t *testing.T) {
	issuer, other := oidctest.Start(t), oidctest.Start(t)
	issuer.Replace(func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other.URL, http.StatusFound) })
	trust(issuer).expect(t, "a redirect", issuer.Token(oidctest.Person("ann")), auth.ErrIssuerUnavailable)
	if other.Requests.Load() != 0 {
		t.Error("it was followed")
	}
}

func TestRules(t *testing.T) {
	issuer := oidctest.Start(t)
	issuer.Rules = `[
		{"claims": {"repository": "acme/schemas", "ref": ["refs/heads/main", "refs/tags/v*"]}, "grants": "writer:ci"},
		{"claims": {"groups": "data-*"}, "grants": "writer:group"},
		{"claims": {"email": "*@example.com"}, "grants": "writer:email"},
		{"claims": {"protected": true, "owner_id": 9007199254740993}, "grants": "writer:scalars"},
		{"claims": {"realm": {"roles": "editor"}}, "grants": "writer:nested"},
		{"claims": {"team": "*"}, "grants": "writer:any"}]`
	a := trust(issuer)
	type claims = oidctest.Claims
	for _, c := range []struct {
		claims claims
		want   string
	}{
		{claims{"repository": "acme/schemas", "ref": "refs/heads/main"}, "ci"},
		{claims{"repository": "acme/schemas", "ref": "refs/tags/v1", "team": "a"}, "ci any"},
		{claims{"repository": "acme/schemas", "ref": "refs/heads/main2"}, ""},
		{claims{"repository": "Acme/schemas", "ref": "refs/heads/main"}, ""},
		{claims{"repository": "acme/schemas"}, ""},
		{claims{"groups": []string{"sales", "data-eu"}}, "group"},
		{claims{"groups": "sales data-eu"}, ""},
		{claims{"email": "a@example.com", "email_verified": true}, "email"},
		{claims{"email": "a@example.com", "email_verified": "true"}, "email"},
		{claims{"email": "a@example.com", "email_verified": false}, ""},
		{claims{"email": "a@example.com"}, ""},
		{claims{"protected": true, "owner_id": 9007199254740993}, "scalars"},
		{claims{"protected": "true", "owner_id": "9007199254740993"}, "scalars"},
		{claims{"protected": true, "owner_id": 9007199254740992}, ""},
		{claims{"realm": claims{"roles": []string{"editor"}}}, "nested"},
		{claims{"realm": "editor", "roles": "editor"}, ""},
		{claims{"team": []any{"", nil, claims{"a": "b"}}}, ""},
	} {
		c.claims["sub"] = "ann"
		var streams []string
		for _, grant := range must.Get(a.Authenticate(t.Context(), issuer.Token(c.claims)))(t).Grants {
			streams = append(streams, grant.Streams)
		}
		if got := strings.Join(streams, " "); got != c.want {
			t.Errorf("%v: got %q, want %q", c.claims, got, c.want)
		}
	}
}

func TestPeopleAreToldApartByIssuerAndSubject(t *testing.T) {
	first, second := oidctest.Start(t), oidctest.Start(t)
	callerOf := func(issuer *oidctest.Issuer, subject, email string, verified bool) *auth.Caller {
		token := issuer.Token(oidctest.Claims{"sub": subject, "email": email, "email_verified": verified})
		return must.Get(trust(issuer).Authenticate(t.Context(), token))(t)
	}
	ann := callerOf(first, "1", "ann@example.com", true)
	if ann.Name != "ann@example.com" || ann.ID != "oidc:"+first.URL+"#1" {
		t.Errorf("got %+v", ann)
	}
	if callerOf(first, "1", "renamed@example.com", true).ID != ann.ID || callerOf(first, "2", ann.Name, true).ID == ann.ID || callerOf(second, "1", ann.Name, true).ID == ann.ID {
		t.Error("the ids do not go by issuer and subject")
	}
	if got := callerOf(first, "2", ann.Name, false).Name; got != "2" {
		t.Errorf("with an address that is not verified, the name is %q", got)
	}
	if got := callerOf(first, "2", "a\x00\n"+strings.Repeat("é", 500), true).Name; len(got) > 256 || !strings.HasPrefix(got, `a\x00\né`) || !strings.HasSuffix(got, "é…") {
		t.Errorf("the name is %q", got)
	}
}

func BenchmarkARepeatedJWT(b *testing.B) {
	issuer := oidctest.Start(b)
	a, token := trust(issuer), issuer.Token(oidctest.Person("ann", "admins"))
	for b.Loop() {
		if _, err := a.Authenticate(b.Context(), token); err != nil {
			b.Fatal(err)
		}
	}
}

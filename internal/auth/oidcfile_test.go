package auth_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/oidctest"
)

const issuersFile = `issuers:
  - url: https://login.example.com
    audiences: [registry]
    name_claim: actor
    rules:
      - claims: {groups: admins, staff: True}
        grants: ["admin:*"]
    sign_in:
      client_id: console
      redirect_url: https://registry.example.com/ui/sign-in/callback
`

func openOIDC(t *testing.T, content string) (*auth.OIDC, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "oidc.yaml")
	must.Do(t, os.WriteFile(path, []byte(content), 0o600))
	return auth.OpenOIDC(path, slog.New(slog.DiscardHandler))
}

func TestAFileOfIssuersSavedOnWindows(t *testing.T) {
	issuer := oidctest.Start(t)
	content := "\uFEFF" + strings.NewReplacer("https://login.example.com", issuer.URL, "\n", "\r\n").Replace(issuersFile)
	a := auth.Authenticator{OIDC: must.Get(openOIDC(t, content))(t)}
	caller := must.Get(a.Authenticate(t.Context(), issuer.Token(oidctest.Claims{"sub": "1", "actor": "ann", "groups": "admins", "staff": true})))(t)
	if caller.Name != "ann" || !caller.CanEverywhere(auth.Admin) {
		t.Errorf("got %+v", caller)
	}
}

func TestFaultsInTheFileOfIssuers(t *testing.T) {
	const secret = "hunter2"
	entry := strings.TrimPrefix(issuersFile, "issuers:\n")
	for _, c := range []struct{ from, to, want string }{
		{issuersFile, "issuers: []", "issuers is empty"},
		{issuersFile, "[]", "expected an object"},
		{"audiences", "audience", `line 3, column 5: this member is not known; did you mean "audiences"?`},
		{"https://login", "http://login", "url must be an https://"},
		{"https://login", "https://me:" + secret + "@login", "no user"},
		{"login.example.com", "login.example.com#a", "fragment"},
		{"[registry]", `["registry "]`, "no space before or after"},
		{"[registry]", "[]", "audiences is empty"},
		{"{groups: admins, staff: True}", "{}", "at least one claim"},
		{"groups: admins", "groups: ", "for the claim to match"},
		{"groups: admins", "groups: []", "the list is empty"},
		{"groups: admins", "groups: {}", "at least one claim"},
		{"- claims: {groups: admins, staff: True}", "-", "claims is missing"},
		{"admin:*", "owner:*", "a grant is ROLE:STREAMS"},
		{"/ui/sign-in/callback", "/callback", "must be /ui/sign-in/callback"},
		{"client_id: console", "client_secret: " + secret, "this member is not known"},
		{"client_id: console", "client_id: a\n      client_secret_file: " + secret, "the secret's file cannot be read"},
		{"client_id: console", "client_secret: *" + secret, "not YAML"},
		{"client_id: console", "client_secret: !" + secret + " a", "line 9"},
		{issuersFile, "{} " + secret, "more text follows"},
		{entry, entry + entry, "the same url"},
		{entry, entry + strings.Replace(entry, "login", "other", 1), "only one issuer"},
	} {
		_, err := openOIDC(t, strings.Replace(issuersFile, c.from, c.to, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), secret) {
			t.Errorf("with %q: %v", c.to, err)
		}
	}
}

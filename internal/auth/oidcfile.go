package auth

import (
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/maypok86/otter/v2"
	"golang.org/x/oauth2"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/settings"
)

// OpenOIDC reads a file of issuers, in JSON or YAML. It contacts none of them. The log is told when
// one is unavailable.
func OpenOIDC(path string, log *slog.Logger) (*OIDC, error) {
	file, root, err := settings.Open(path)
	if err != nil {
		return nil, err
	}
	o := &OIDC{
		Now: time.Now, issuers: map[string]*issuer{},
		verified: otter.Must(&otter.Options[tokenHash, *verifiedToken]{MaximumSize: maxVerified}),
	}
	f := &oidcFile{file}
	f.Object(root, "issuers")
	for _, entry := range f.List(root, "issuers") {
		i := f.issuer(&entry)
		i.discovery = &discovery{url: i.url, log: log}
		if o.issuers[i.url] != nil {
			f.Fail(&entry, "an earlier issuer has the same url")
		}
		o.issuers[i.url] = i
		if signIn := entry.Member("sign_in"); signIn != nil {
			// With two, one issuer could have a browser bring it the other's code.
			if o.signIn != nil {
				f.Fail(signIn, "only one issuer may have sign_in")
			}
			o.signIn = f.signIn(signIn, i.url)
			o.signIn.oidc, o.signIn.issuer = o, i
			i.audiences = append(i.audiences, o.signIn.client.ClientID)
		}
	}
	if err := f.Err(); err != nil {
		return nil, err
	}
	return o, nil
}

// An oidcFile reads the parts of a file of issuers.
type oidcFile struct{ *settings.File }

func (f *oidcFile) issuer(entry *document.Node) *issuer {
	f.Object(entry, "url", "audiences", "name_claim", "rules", "sign_in")
	i := &issuer{url: f.address(entry, "url"), nameClaim: f.Optional(entry, "name_claim", "email")}
	i.kind, i.directory = classifyIssuer(i.url)
	if entry.Member("audiences") != nil || entry.Member("sign_in") == nil {
		i.audiences = f.Texts(entry, "audiences")
	}
	for _, item := range f.List(entry, "rules") {
		i.rules = append(i.rules, f.rule(&item))
	}
	return i
}

func (f *oidcFile) rule(entry *document.Node) rule {
	f.Object(entry, "claims", "grants")
	r := rule{conditions: f.conditions(f.Required(entry, "claims"), nil)}
	for _, item := range f.List(entry, "grants") {
		grant, err := ParseGrant(f.Text(&item))
		if err != nil {
			f.Fail(&item, "%v", err)
		}
		r.grants = append(r.grants, grant)
	}
	return r
}

// conditions reads an object of claims. An object within it is about the members of a claim.
func (f *oidcFile) conditions(object *document.Node, parent []string) []condition {
	if object.Kind != document.Object || len(object.Children) == 0 {
		f.Fail(object, `expected an object with at least one claim; for everyone that the issuer knows, write sub: "*"`)
		return nil
	}
	var conditions []condition
	for _, claim := range object.Children {
		path := append(slices.Clone(parent), claim.Name)
		if claim.Kind == document.Object {
			conditions = append(conditions, f.conditions(&claim, path)...)
		} else {
			conditions = append(conditions, condition{path, f.patterns(&claim)})
		}
	}
	return conditions
}

func (f *oidcFile) patterns(claim *document.Node) []string {
	var patterns []string
	for _, item := range claim.Items() {
		switch {
		case !isScalar(item):
			f.Fail(&item, "expected text, a number, true or false for the claim to match")
		case item.Kind == document.Bool:
			patterns = append(patterns, strings.ToLower(item.Text)) // YAML also has True
		default:
			patterns = append(patterns, item.Text)
		}
	}
	if len(patterns) == 0 {
		f.Fail(claim, "the list is empty")
	}
	return patterns
}

func (f *oidcFile) signIn(entry *document.Node, issuerURL string) *SignIn {
	f.Object(entry, "client_id", "client_secret_file", "redirect_url", "scopes", "label")
	client := oauth2.Config{
		ClientID:    f.Text(f.Required(entry, "client_id")),
		RedirectURL: f.address(entry, "redirect_url"),
		Scopes:      []string{oidc.ScopeOpenID, oidc.ScopeEmail, oidc.ScopeProfile},
	}
	redirect, err := url.Parse(client.RedirectURL)
	if err != nil || redirect.Path != CallbackPath {
		f.Fail(f.Required(entry, "redirect_url"), "the path of redirect_url must be %s", CallbackPath)
	}
	if entry.Member("scopes") != nil {
		client.Scopes = strings.Fields(strings.Join(f.Texts(entry, "scopes"), " "))
	}
	if !slices.Contains(client.Scopes, oidc.ScopeOpenID) {
		client.Scopes = slices.Insert(client.Scopes, 0, oidc.ScopeOpenID)
	}
	if kind, _ := classifyIssuer(issuerURL); kind == entraIssuer && !slices.Contains(client.Scopes, oidc.ScopeProfile) {
		client.Scopes = append(client.Scopes, oidc.ScopeProfile) // or the ID token would have no oid
	}
	if file := entry.Member("client_secret_file"); file != nil {
		client.ClientSecret = f.Secret(file)
	}
	return &SignIn{Label: f.Optional(entry, "label", "single sign-on"), Redirect: redirect, client: client}
}

// address returns a required member that is a URL.
func (f *oidcFile) address(object *document.Node, name string) string {
	member := f.Required(object, name)
	address := f.Text(member)
	parsed, err := url.Parse(address)
	if err != nil || !text.IsSecure(parsed) || parsed.User != nil || strings.ContainsAny(address, "?# ") {
		f.Fail(member, "%s must be an https:// address, or http:// on loopback, with no user, query or fragment", name)
	}
	return address
}

package console

import (
	"net/http"
	"net/url"

	"github.com/streamschema/registry/internal/auth"
)

const (
	startPath = Root + "sign-in/start"
	// The attempt's cookie holds its secrets and the return address, while the browser is at the issuer.
	attemptCookie  = "registry_sign_in"
	attemptSeconds = 10 * 60
	maxNextBytes   = maxCookieBytes - 200
)

// fitsACookie reports whether an address can be kept while the browser is at the issuer.
func fitsACookie(next string) bool { return len(url.QueryEscape(next)) <= maxNextBytes }

// startLink returns the address that starts a sign-in. It is a link and not a form, since the policy's
// form-action would stop the redirect to the issuer. It is on the host that the issuer sends the
// browser back to, so that the attempt's cookie comes back too.
func startLink(issuer *auth.SignIn, next string) string {
	start := *issuer.Redirect
	start.Path = startPath
	start.RawQuery = url.Values{"next": {next}}.Encode()
	return start.String()
}

// goToIssuer starts a sign-in through OIDC.
func (s sessions) goToIssuer(w http.ResponseWriter, r *http.Request) {
	next := r.URL.Query().Get("next")
	if !fitsACookie(next) {
		next = Root
	}
	attempt, page, err := s.Authenticator.SignIn().Start(r.Context())
	if err != nil {
		s.failSignIn(w, r, next, err)
		return
	}
	kept := url.Values{"state": {attempt.State}, "nonce": {attempt.Nonce}, "verifier": {attempt.Verifier}, "next": {next}}
	s.setCookie(w, r, attemptCookie, kept.Encode(), attemptSeconds)
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, page, http.StatusSeeOther)
}

// returnFromIssuer finishes a sign-in through OIDC, which any replica may have started.
func (s sessions) returnFromIssuer(w http.ResponseWriter, r *http.Request) {
	var kept url.Values
	if cookie, err := r.Cookie(attemptCookie); err == nil {
		kept, _ = url.ParseQuery(cookie.Value) // one that cannot be read has no state
	}
	attempt := auth.Attempt{State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}
	token, err := s.Authenticator.SignIn().Finish(r.Context(), attempt, r.URL.Query())
	if err != nil {
		s.failSignIn(w, r, kept.Get("next"), err)
		return
	}
	s.setCookie(w, r, attemptCookie, "", 0)
	w.Header().Set("Cache-Control", "no-store")
	s.completeSignIn(w, r, token, kept.Get("next"))
}

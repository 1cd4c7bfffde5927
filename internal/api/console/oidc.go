package console

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/text"
)

const (
	startPath = Root + "sign-in/start"
	// An attempt's cookie holds its secrets and the return address, while the browser is at the issuer.
	// Its name ends in the attempt's state, so that each tab has its own.
	attemptCookie  = "registry_sign_in_"
	mostAttempts   = 5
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
		s.failAtIssuer(w, r, next, err)
		return
	}
	kept := url.Values{"state": {attempt.State}, "nonce": {attempt.Nonce}, "verifier": {attempt.Verifier}, "next": {next}}
	s.dropOldAttempts(w, r)
	s.setCookie(w, r, attemptCookie+attempt.State, kept.Encode(), attemptSeconds)
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, page, http.StatusSeeOther)
}

// dropOldAttempts makes room for one more, since a proxy refuses a request with too many cookies.
func (s sessions) dropOldAttempts(w http.ResponseWriter, r *http.Request) {
	oldestFirst := slices.DeleteFunc(r.Cookies(), func(c *http.Cookie) bool { return !strings.HasPrefix(c.Name, attemptCookie) })
	for _, old := range oldestFirst[:max(len(oldestFirst)+1-mostAttempts, 0)] {
		s.setCookie(w, r, old.Name, "", 0)
	}
}

// returnFromIssuer finishes a sign-in through OIDC, which any replica may have started.
func (s sessions) returnFromIssuer(w http.ResponseWriter, r *http.Request) {
	var kept url.Values
	if cookie, err := r.Cookie(attemptCookie + r.URL.Query().Get("state")); err == nil {
		s.setCookie(w, r, cookie.Name, "", 0)
		kept, _ = url.ParseQuery(cookie.Value) // one that cannot be read has no state
	}
	attempt := auth.Attempt{State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}
	token, err := s.Authenticator.SignIn().Finish(r.Context(), attempt, r.URL.Query())
	if err != nil {
		s.failAtIssuer(w, r, kept.Get("next"), err)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	s.completeSignIn(w, r, token, kept.Get("next"))
}

// failAtIssuer also logs the failure, since it is for the operator to mend. Anyone can cause one, so the lines are limited.
func (s sessions) failAtIssuer(w http.ResponseWriter, r *http.Request, next string, err error) {
	const longest = 400
	if s.StrangerLimit == nil || s.StrangerLimit.Allow() {
		s.Log.WarnContext(r.Context(), "a sign-in through the OIDC issuer failed",
			"error", text.Printable(text.Shorten(err.Error(), longest)),
			"issuer_says", text.Printable(text.Shorten(r.URL.Query().Get("error_description"), longest)))
	}
	s.failSignIn(w, r, next, err)
}

package console

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/streamschema/registry/internal/auth"
)

// A browser keeps no cookie over 4,096 bytes, so a long token is split among several.
const (
	cookieName     = "registry_token"
	maxCookieBytes = 3800
	maxCookieParts = 4
	maxTokenBytes  = maxCookieBytes * maxCookieParts
)

var errTokenTooLong = &auth.RejectedError{Reason: "the token is too long for a browser's cookies; have the issuer put fewer groups in it"}

type signInForm struct {
	Next, Failure string
	// TakesTokens is set if the server has a file of tokens, or no other way to sign in.
	TakesTokens bool
	// Issuer and IssuerLink are empty unless people can sign in through OIDC.
	Issuer, IssuerLink string
}

func partName(part int) string {
	if part == 0 {
		return cookieName
	}
	return cookieName + "_" + strconv.Itoa(part)
}

func tokenOf(r *http.Request) string {
	var token strings.Builder
	for part := range maxCookieParts {
		cookie, err := r.Cookie(partName(part))
		if err != nil {
			break
		}
		token.WriteString(cookie.Value)
	}
	return token.String()
}

// setToken stores a token of up to maxTokenBytes in the browser, in place of any other.
func (c *site) setToken(w http.ResponseWriter, r *http.Request, token string) {
	for part := range maxCookieParts {
		size := min(len(token), maxCookieBytes)
		c.setCookie(w, r, partName(part), token[:size], 0)
		token = token[size:]
	}
}

// setCookie deletes the cookie if the value is empty. It is lax about sites so that a shared link
// opens signed in, and so that the issuer can send the browser back.
func (c *site) setCookie(w http.ResponseWriter, r *http.Request, name, value string, maxAge int) {
	if value == "" {
		maxAge = -1
	}
	secure := r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https"
	if issuer := c.Authenticator.SignIn(); issuer != nil && issuer.Redirect.Scheme == "https" {
		secure = true
	}
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: Root, MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: secure,
	})
}

// withinConsole returns an address to go to after signing in, or the first page if it leads elsewhere.
func withinConsole(next string) string {
	parsed, err := url.Parse(next)
	if err != nil || !strings.HasPrefix(next, Root) {
		return Root
	}
	if strings.HasPrefix(parsed.Path, Root+"sign-") { // signing in and out are no places to return to
		return Root
	}
	// A browser takes %2e for a dot, and a backslash for a slash.
	beforeQuery, _, _ := strings.Cut(next, "?") // a query may hold what someone typed, and leads nowhere
	if strings.Contains(next, `\`) || strings.Contains(beforeQuery, "/..") || strings.Contains(parsed.Path, "/..") {
		return Root
	}
	return next
}

func (c *site) showSignIn(w http.ResponseWriter, r *http.Request, status int, next, failure string) {
	form := signInForm{Next: withinConsole(next), Failure: failure, TakesTokens: true}
	if issuer := c.Authenticator.SignIn(); issuer != nil {
		form.TakesTokens = c.Authenticator.Tokens != nil
		form.Issuer, form.IssuerLink = issuer.Label, startLink(issuer, form.Next)
	}
	show(c, w, request{Request: r}, status, "sign-in", "Sign in", form)
}

// signInPage shows the form, or sends on whoever does not need it.
func (c *site) signInPage(w http.ResponseWriter, r *http.Request) {
	if _, err := c.Authenticator.Authenticate(r.Context(), tokenOf(r)); err != nil {
		c.showSignIn(w, r, http.StatusOK, Root, "")
		return
	}
	http.Redirect(w, r, Root, http.StatusSeeOther)
}

// failSignIn offers another try, and says what went wrong with this one.
func (c *site) failSignIn(w http.ResponseWriter, r *http.Request, next string, err error) {
	status, p := c.explain(r, err)
	failure := "Signing in failed: " + p.Message + "."
	if _, hasReason := errors.AsType[*auth.RejectedError](err); !hasReason && errors.Is(err, auth.ErrUnknownToken) {
		failure = "That token is not known. It may have been revoked."
	}
	c.showSignIn(w, r, status, next, failure)
}

// completeSignIn keeps a token that has been accepted, and sends the browser on.
func (c *site) completeSignIn(w http.ResponseWriter, r *http.Request, token, next string) {
	if len(token) > maxTokenBytes {
		c.failSignIn(w, r, next, errTokenTooLong)
		return
	}
	c.setToken(w, r, token)
	http.Redirect(w, r, withinConsole(next), http.StatusSeeOther)
}

func (c *site) signIn(w http.ResponseWriter, r *http.Request) {
	form, _ := readForm(w, r, 32<<10) // one that cannot be read has no token
	token, next := strings.TrimSpace(form.Get("token")), form.Get("next")
	if _, err := c.Authenticator.Authenticate(r.Context(), token); err != nil {
		c.failSignIn(w, r, next, err)
		return
	}
	c.completeSignIn(w, r, token, next)
}

func (c *site) signOut(w http.ResponseWriter, r *http.Request) {
	c.setToken(w, r, "")
	http.Redirect(w, r, Root, http.StatusSeeOther)
}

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

// sessions signs people in and out of a site.
type sessions struct{ *site }

// guard finds the caller, and shows whatever a view fails with.
func (s sessions) guard(answer view) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		caller, err := s.Authenticator.Authenticate(r.Context(), tokenOf(r))
		if errors.Is(err, auth.ErrUnknownToken) {
			s.askToSignIn(w, r)
			return
		}
		if err == nil {
			err = answer(w, request{r, caller})
		}
		if err != nil {
			status, p := s.explain(r, err)
			s.show(w, request{r, caller}, status, "problem", p.Title, p)
		}
	}
}

type signInForm struct {
	Next, Failure string
	// Reason is one that was typed, and is too long to be kept in Next.
	Reason string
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
func (s sessions) setToken(w http.ResponseWriter, r *http.Request, token string) {
	for part := range maxCookieParts {
		size := min(len(token), maxCookieBytes)
		s.setCookie(w, r, partName(part), token[:size], 0)
		token = token[size:]
	}
}

// setCookie deletes the cookie if the value is empty. It is lax about sites so that a shared link
// opens signed in, and so that the issuer can send the browser back.
func (s sessions) setCookie(w http.ResponseWriter, r *http.Request, name, value string, maxAge int) {
	if value == "" {
		maxAge = -1
	}
	secure := r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https"
	if issuer := s.Authenticator.SignIn(); issuer != nil && issuer.Redirect.Scheme == "https" {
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

func (s sessions) showSignIn(w http.ResponseWriter, r *http.Request, status int, form signInForm) {
	form.Next, form.TakesTokens = withinConsole(form.Next), true
	if issuer := s.Authenticator.SignIn(); issuer != nil {
		form.TakesTokens = s.Authenticator.Tokens != nil
		form.Issuer, form.IssuerLink = issuer.Label, startLink(issuer, form.Next)
	}
	s.show(w, request{Request: r}, status, "sign-in", "Sign in", form)
}

// signInPage shows the form, or sends on whoever does not need it.
func (s sessions) signInPage(w http.ResponseWriter, r *http.Request) {
	if _, err := s.Authenticator.Authenticate(r.Context(), tokenOf(r)); err != nil {
		s.showSignIn(w, r, http.StatusOK, signInForm{Next: Root})
		return
	}
	http.Redirect(w, r, Root, http.StatusSeeOther)
}

// failSignIn offers another try, and says what went wrong with this one.
func (s sessions) failSignIn(w http.ResponseWriter, r *http.Request, next string, err error) {
	status, p := s.explain(r, err)
	failure := "Signing in failed: " + p.Message + "."
	if _, hasReason := errors.AsType[*auth.RejectedError](err); !hasReason && errors.Is(err, auth.ErrUnknownToken) {
		failure = "That token is not known. It may have been revoked."
	}
	s.showSignIn(w, r, status, signInForm{Next: next, Failure: failure})
}

// completeSignIn keeps a token that has been accepted, and sends the browser on.
func (s sessions) completeSignIn(w http.ResponseWriter, r *http.Request, token, next string) {
	if len(token) > maxTokenBytes {
		s.failSignIn(w, r, next, errTokenTooLong)
		return
	}
	s.setToken(w, r, token)
	http.Redirect(w, r, withinConsole(next), http.StatusSeeOther)
}

func (s sessions) signIn(w http.ResponseWriter, r *http.Request) {
	form, _ := readForm(w, r, 32<<10) // one that cannot be read has no token
	token, next := strings.TrimSpace(form.Get("token")), form.Get("next")
	if _, err := s.Authenticator.Authenticate(r.Context(), token); err != nil {
		s.failSignIn(w, r, next, err)
		return
	}
	s.completeSignIn(w, r, token, next)
}

func (s sessions) signOut(w http.ResponseWriter, r *http.Request) {
	s.setToken(w, r, "")
	http.Redirect(w, r, Root, http.StatusSeeOther)
}

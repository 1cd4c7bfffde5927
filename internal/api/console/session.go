package console

import (
	"net/http"
	"strings"
)

const cookieName = "registry_token"

type signInForm struct {
	Next   string
	Failed bool
}

func tokenOf(r *http.Request) string {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie is lax about sites so that a shared link opens signed in; no GET changes anything.
func setCookie(w http.ResponseWriter, r *http.Request, token string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: token, Path: Root, MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (c *site) signIn(w http.ResponseWriter, r *http.Request) {
	form, _ := readForm(w, r, 16<<10) // one that cannot be read has no token
	token, next := strings.TrimSpace(form.Get("token")), form.Get("next")
	if !strings.HasPrefix(next, Root) || strings.ContainsAny(next, `\`) || strings.Contains(next, "/..") {
		next = Root
	}
	if _, err := c.Authenticator.Authenticate(r.Context(), token); err != nil {
		show(c, w, request{Request: r}, http.StatusUnauthorized, "sign-in", "Sign in", signInForm{next, true})
		return
	}
	setCookie(w, r, token, 0)
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func signOut(w http.ResponseWriter, r *http.Request) {
	setCookie(w, r, "", -1)
	http.Redirect(w, r, Root, http.StatusSeeOther)
}

package console

import (
	"net/http"
)

// maxStrangersForm bounds the form that is read for someone who is not signed in.
const maxStrangersForm = 1 << 20

// askToSignIn answers a request that has no valid token. Signing in leads back to where the request
// went, and a draft or a reason that it posted is kept.
func (s sessions) askToSignIn(w http.ResponseWriter, r *http.Request) {
	next, notice := r.URL.RequestURI(), ""
	if tokenOf(r) != "" {
		notice = "You have been signed out, since your token has expired or been revoked."
	}
	if d, posted := postedDraft(w, r); posted {
		ref := r.URL.Query().Get("ref")
		address, fits := d.address(ref)
		if !fits || !fitsACookie(address) {
			s.show(w, request{Request: r}, http.StatusUnauthorized, "kept-draft", "Sign in", keptDraft{Draft: d, Ref: ref})
			return
		}
		next = address
		notice += " Your draft is kept, and opens once you have signed in."
	}
	form := signInForm{Next: next, Failure: notice}
	if id, err := proposalID(r); err == nil && r.Pattern == reviewRoute {
		posted, _ := readForm(w, r, maxReviewBytes) // one that cannot be read has no reason
		form.Failure += " Your decision was not recorded; make it again once you have signed in."
		if form.Next = to.Unsaved(id, reasonIn(posted)); !fitsACookie(form.Next) {
			form.Next, form.Reason = to.Proposal(id), reasonIn(posted)
		}
	}
	s.showSignIn(w, r, http.StatusUnauthorized, form)
}

// postedDraft returns the draft in a request from the editor's form, if it is one and can be read.
func postedDraft(w http.ResponseWriter, r *http.Request) (d draft, posted bool) {
	if r.Method != http.MethodPost || r.URL.Path != tryPath {
		return d, false
	}
	form, err := readForm(w, r, maxStrangersForm)
	if err != nil {
		return d, false
	}
	d, err = draftOf(form.Get("schema"), form)
	return d, err == nil
}

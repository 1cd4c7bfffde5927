package console_test

import (
	"crypto/rand"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/streamschema/registry/internal/testkit/dbtest"
)

func TestSigningInWithATokenInABrowser(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		o := newOffice(t, database)
		b := o.hire("stranger", "reader:nothing").openTab()
		b.sees("main", "No stream that you may read")
		b.click("header button")

		b.signIn("a guess")
		b.sees("[role=alert]", "not known")
		b.open(b.path())
		b.signIn(o.hire("will", "writer:*").token)
		b.sees("a.stream", "orders")
		b.open("/ui/sign-in")
		b.sees("a.stream", "orders")

		b.open("/ui/try?ref=orders")
		b.fill("textarea", jsonOf("note:string? "+keyed))
		b.fill("[name=reason]", "wanted")
		o.revoke("will")
		b.click("#check")
		b.sees("[role=alert]", "signed out.*draft is kept")
		b.signIn("a guess")
		b.signIn(o.hire("wendy", "writer:*").token)
		b.sees(".changes", "note")
		b.sees("#command", "--expected-version 1 --message wanted")

		// Random names make a draft that no address can hold.
		var fields strings.Builder
		for range 400 {
			fmt.Fprintf(&fields, "f%s:long? ", rand.Text())
		}
		b.fill("textarea", jsonOf(fields.String()+keyed))
		o.revoke("wendy")
		b.click("#check")
		b.sees("[role=alert]", "draft is kept below")
		second := b
		ctx, closeTab := chromedp.NewContext(b.ctx)
		second.ctx = ctx
		second.open(b.evaluate(`document.querySelector("[role=alert] a").pathname`))
		second.signIn(o.token)
		closeTab()
		b.click("#check")
		b.sees(".changes", strings.Split(fields.String(), ":")[0])
		b.sees("#command", "--expected-version 1 --message wanted")
	})
}

func TestADraftIsKeptWhateverItsReasonSays(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	draft := url.Values{"schema": {jsonOf("note:string? " + keyed)}, "from": {"1"}, "reason": {"see docs/../notes"}}
	asked := fetch(t, o.server, "/ui/try?ref=orders", draft)
	next := regexp.MustCompile(`name="next" value="(.*?)"`).FindStringSubmatch(asked.body)
	if next == nil {
		t.Fatalf("there is no form in %s", asked.text())
	}
	signedIn := fetch(t, o.server, "/ui/sign-in", url.Values{"token": {o.token}, "next": {html.UnescapeString(next[1])}})
	o.sees(signedIn.header.Get("Location"), `--message 'see docs/\.\./notes'`)
}

func TestADecisionMadeWhileSignedOutIsKept(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		o := newOffice(t, database)
		_, page := o.hire("will", "writer:*").propose(rekeyed)
		b := o.hire("bob", "admin:*").openTab()
		b.open(page)
		b.fill("[name=reason]", "only after Friday & Q4")
		o.revoke("bob")
		b.click("[value=approve]")
		b.sees("[role=alert]", "decision was not recorded")
		b.signIn(o.token)
		b.sees("main", "decision was not recorded.* Approvals 0 of 1")
		b.click("[value=approve]")
		b.sees(".timeline", "ann approved it .* only after Friday & Q4$")

		long := strings.Repeat("é", 2000)
		fetch(t, o.server, page, url.Values{"action": {"reject"}, "reason": {long}}).check(t, http.StatusUnauthorized, "Copy your reason.*"+long)
	})
}

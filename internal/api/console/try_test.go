package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/testkit/dbtest"
)

func TestADraftNeverUndoesAColleaguesChange(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		o := newOffice(t, database)
		b := o.openTab()
		b.open("/ui/try?ref=orders")
		b.fill("textarea", jsonOf("mine:string? "+keyed))
		b.fill("[name=reason]", "it's $(wanted)")
		b.click("#check")
		b.sees("#command", `--expected-version 1 --message 'it'\\''s \$\(wanted\)'$`)
		shared := b.path()

		o.hire("bob", "writer:*").register(orders, "theirs:string? "+keyed)
		b.click("[value=propose]")
		b.sees("[role=alert]", "is version 2, not 1")
		for _, look := range []func(){func() { b.click("#check") }, func() { b.open(shared) }} {
			look()
			b.sees("#moved", "You edited version 1, and bob has since made version 2")
			b.sees(".changes", "theirs")
			b.lacks("#command, .allowed, [value=propose]")
		}

		b.click("[value=carry]")
		b.sees("#command", "--expected-version 2")
		b.sees(".changes tbody th", "^mine$")
		b.click("[value=propose]")
		b.sees("main", `Proposal \d+ open .* Reason it's \$\(wanted\) .* Against orders@master:2 Approvals 0 of 1`)
	})
}

func TestEditsThatConflictAreNotCarriedOver(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	o.register(orders, "note:long? "+keyed)
	form := url.Values{"schema": {jsonOf("note:string? " + keyed)}, "from": {"1"}, "action": {"carry"}}
	page := o.fetch("/ui/try?ref=orders", form)
	page.check(t, http.StatusConflict, `could not be carried over.* CONFLICT note .*the source is your draft.*The head has moved`)
	if !strings.Contains(page.body, `name="from" value="1"`) {
		t.Errorf("the draft has lost its version: %s", page.body)
	}
}

func TestADraftThatCannotBeCheckedIsKept(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	dev := o.fork(orders, "dev")
	const editor = "/ui/try?ref=orders@dev"
	form := url.Values{"schema": {jsonOf("'" + markup + "':string? " + keyed)}, "from": {"1"}}
	shared := o.fetch(editor, form).header.Get("Location")

	o.hire("stranger", "reader:nothing").fetch(editor, form).check(t, http.StatusForbidden, `reader role.*draft is kept.*onerror`)
	o.deleteBranch(dev)
	o.fetch(editor, form).check(t, http.StatusNotFound, `is deleted.*draft is kept.*onerror`)
	o.fetch(shared, nil).check(t, http.StatusNotFound, `is deleted.*draft is kept.*onerror`)
}

func TestADraftOfNoKnownVersionGetsNoCommand(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	form := url.Values{"schema": {jsonOf("note:string? " + keyed)}, "reason": {"wanted"}}
	page := o.fetch(o.fetch("/ui/try?ref=orders", form).header.Get("Location"), nil)
	page.check(t, http.StatusOK, `does not say which version was edited.* would be allowed`)
	if strings.Contains(page.body, "registry register") {
		t.Errorf("there is a command in %s", page.text())
	}
	form.Set("action", "propose")
	o.fetch("/ui/try?ref=orders", form).check(t, http.StatusBadRequest, `did not work: the form does not say`)
}

func TestProposingFromTheEditor(t *testing.T) {
	team := newTeam(t)
	const editor = "/ui/try?ref=orders"
	form := url.Values{"schema": {jsonOf(rekeyed)}, "from": {"1"}, "reason": {"ids repeat " + markup}}
	checked := team.writer.fetch(editor, form).header.Get("Location")
	team.writer.sees(checked, `--propose --reason 'ids repeat <img.*Check Open a proposal`)
	team.reader.sees(checked, `Check This page`)

	form.Set("action", "propose")
	team.reader.fetch(editor, form).check(t, http.StatusForbidden, `did not work: .*needs the proposer role.*keyFieldNames`)
	proposal := team.writer.fetch(editor, form).header.Get("Location")
	team.bob.press(proposal, "reject")
	team.writer.sees(checked, `It was rejected as proposal \d+.*Check This page`)
	if page := team.writer.fetch(checked, nil); strings.Contains(page.body, `id="command"`) {
		t.Errorf("there is a command that would open nothing in %s", page.text())
	}

	form.Del("reason")
	team.writer.fetch(editor, form).check(t, http.StatusBadRequest, `did not work: reason is required.*keyFieldNames`)
}

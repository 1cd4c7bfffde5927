package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/logtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/oidctest"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

func (m member) isOffered(path, want string) {
	m.t.Helper()
	var got []string
	for _, button := range regexp.MustCompile(`name="action" value="(\w+)"`).FindAllStringSubmatch(m.fetch(path, nil).body, -1) {
		got = append(got, button[1])
	}
	if strings.Join(got, " ") != want {
		m.t.Errorf("want the buttons %q, got %q", want, got)
	}
}

func TestAProposalFromOpeningToHistory(t *testing.T) {
	team := newTeam(t)
	team.writer.declare("billing", "total")
	id, page := team.ann.propose(rekeyed)
	for _, list := range []string{"/ui/proposals", "/ui/streams/orders"} {
		team.reader.sees(list, fmt.Sprintf(`Proposal %d open.*starting a new epoch.*ids repeat <img.* 1 of 2 ann@`, id))
	}
	team.reader.sees(page, `1 of 2, by ann@example.com .* What changes .* Findings .*KEY_FIELDS_CHANGED.* must replay .* billing #billing<img`)
	team.reader.isOffered(page, "")
	team.writer.isOffered(page, "")
	team.ann.isOffered(page, "reject withdraw")
	team.bob.isOffered(page, "approve reject")

	team.bob.press(page, "approve")
	team.reader.sees(page, `approved .* 2 of 2, by ann@example.com, bob@example.com`)
	team.reader.isOffered(page, "")
	team.writer.isOffered(page, "land")

	team.writer.press(page, "land")
	team.reader.sees(page, `landed by will@example.com`)
	team.ann.isOffered(page, "")
	team.reader.sees("/ui/streams/orders/consumers", `billing behind, at epoch 1`)
	team.reader.sees("/ui/streams/orders/history", fmt.Sprintf(`Proposal %d by ann@example.com, approved by ann@example.com, bob@example.com`, id))
	team.reader.sees("/ui/version?ref=orders", `total long key 2 read by billing address`)
	team.reader.sees("/ui/proposals", `Nothing waits`)
	team.reader.sees("/ui/proposals?closed=1", `landed`)
}

func TestRejectingAndWithdrawing(t *testing.T) {
	team := newTeam(t)
	_, rejected := team.writer.propose(rekeyed)
	team.bob.press(rejected, "reject")
	team.reader.sees(rejected, `rejected by bob@example.com .*agreed by phone`)

	_, withdrawn := team.writer.propose(orderFields)
	team.writer.press(withdrawn, "withdraw")
	team.reader.sees(withdrawn, `withdrawn by will@example.com`)
}

func TestAProposalOutlivesItsStream(t *testing.T) {
	team := newTeam(t)
	team.writer.declare("billing")
	deletion := &pb.CreateProposalRequest_DeleteStream{DeleteStream: &pb.DeleteStreamRequest{Stream: "orders"}}
	proposed := must.Get(team.ann.API().CreateProposal(t.Context(), &pb.CreateProposalRequest{Reason: "unused", Change: deletion}))(t)
	page := fmt.Sprint("/ui/proposals/", proposed.GetProposal().GetId())
	team.reader.sees("/ui/streams/orders", `Open and recent proposals.*delete the stream`)
	team.reader.sees(page, `Affected consumers .* #billing`)
	team.bob.press(page, "approve")
	team.bob.press(page, "land")
	team.reader.sees(page, `landed .* No longer declared: billing`)
}

func TestAProposedDeclarationShowsItsSchema(t *testing.T) {
	team := newTeam(t)
	team.writer.declare("billing", "total")
	change := &pb.DeclareConsumerRequest{Stream: "orders", Name: "billing", Body: &pb.DeclareConsumerRequest_SchemaJson{SchemaJson: jsonOf("id:string")}}
	proposed := must.Get(team.ann.API().CreateProposal(t.Context(), &pb.CreateProposalRequest{
		Reason: "it has moved on", Change: &pb.CreateProposalRequest_DeclareConsumer{DeclareConsumer: change},
	}))(t)
	team.reader.sees(fmt.Sprint("/ui/proposals/", proposed.GetProposal().GetId()), `would read ?id string Affected consumers .* billing .* total`)
}

func TestFormsThatChangeNothing(t *testing.T) {
	var logged atomic.Int32
	team := newTeam(t, func(c *daemon.Config) { c.Log = logtest.On("Proposal stream=orders", func() { logged.Add(1) }) })
	_, page := team.ann.propose(rekeyed)
	approval := team.bob.form(page, "approve")

	team.writer.fetch(page, approval).check(t, http.StatusForbidden, `did not work: .*needs the admin role.* What changes`)
	team.ann.fetch(page, url.Values{"action": {"land"}}).check(t, http.StatusBadRequest, `did not work: APPROVAL_REQUIRED`)
	if logged.Load() != 2 {
		t.Errorf("%d of 2 refusals were logged", logged.Load())
	}
	team.bob.fetch(page, url.Values{"action": {"other"}}).check(t, http.StatusBadRequest, `action is not`)
	team.bob.fetch(page, approval, func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "same-site") }).check(t, http.StatusForbidden, `cross-origin`)
	fetch(t, team.server, page, approval).check(t, http.StatusUnauthorized, `Sign in`)
	team.bob.sees(page+"?"+approval.Encode(), `1 of 2`)

	team.bob.fetch("/ui/proposals/x", nil).check(t, http.StatusBadRequest, `is a number`)
	team.bob.fetch("/ui/proposals/999", approval).check(t, http.StatusNotFound, `no proposal 999`)
}

func TestAnApprovalIsOfWhatWasShown(t *testing.T) {
	team := newTeam(t)
	id, page := team.writer.propose(strings.Replace(keyed, "total:long ", "", 1))
	approval := team.bob.form(page, "approve")

	team.ann.press(page, "reject")
	team.writer.declare("billing", "total")
	must.Get(team.writer.API().ReviewProposal(t.Context(), &pb.ReviewProposalRequest{Id: id, Decision: pb.ReviewDecision_REVIEW_DECISION_REOPEN}))(t)
	team.bob.fetch(page, approval).check(t, http.StatusBadRequest, `look at it again.* 0 of 2 .*CONSUMER_BROKEN.*agreed by phone`)

	approval = team.bob.form(page, "approve")
	team.ann.press(page, "approve")
	team.bob.fetch(page, approval).check(t, http.StatusSeeOther, ``)
	team.reader.sees(page, `2 of 2`)
}

func TestAConsumerThatDeclaresAfterAResetWasProposed(t *testing.T) {
	team := newTeam(t)
	_, page := team.ann.propose(rekeyed)
	approval := team.bob.form(page, "approve")
	team.writer.declare("billing", "total")
	team.bob.fetch(page, approval).check(t, http.StatusBadRequest, `stale.* Consumers that must replay .* billing #billing`)
	team.bob.isOffered(page, "again")
}

func TestChecksOnAProtectedBranch(t *testing.T) {
	team, ctx := newTeam(t), t.Context()
	try := func(notation string) string {
		return team.reader.fetch("/ui/try?ref=orders", url.Values{"schema": {jsonOf(notation)}, "from": {"1"}}).header.Get("Location")
	}
	must.Get(team.ann.Register(ctx, client.Ref{Stream: "other"}, schematest.Of(rekeyed), client.RegisterOptions{AllowMissing: true}))(t)
	dev := must.Get(team.ann.CreateBranch(ctx, orders, "dev"))(t).Version.Ref
	must.Get(team.ann.Reset(ctx, dev, client.ResetOptions{Schema: schematest.Of(rekeyed), Acknowledge: []string{"KEY_FIELDS_CHANGED"}, Reason: "a trial"}))(t)
	const (
		register     = `registry register orders@master orders.json \\ --expected-version 1`
		propose      = ` --propose --reason "\$\{REASON:\?\}"`
		compareOther = "/ui/compare?a=orders&b=other"
		compareDev   = "/ui/compare?a=orders&b=orders@dev"
	)
	team.reader.sees(try("note:string? "+keyed), `allowed\..*`+register+` It needs`)
	team.reader.sees(try(rekeyed), `To propose it.*`+register+propose)
	team.reader.sees(compareOther, strings.Replace(register, "orders.json", "other-master-v1.json", 1)+propose)
	team.reader.sees(team.reader.linkIn(compareOther, `href="(/ui/download.*?)"`), `keyFieldNames`)
	team.reader.sees(compareDev, `registry merge orders@dev:2 \\ --into master --expected-version 1`+propose)

	id, page := team.ann.propose(rekeyed)
	checks := []string{try(rekeyed), compareOther, compareDev}
	for _, check := range checks {
		team.reader.sees(check, fmt.Sprintf(`refused until proposal %d is approved`, id))
		if body := team.reader.fetch(check, nil).body; strings.Contains(body, `id="command"`) {
			t.Errorf("%s suggests a command for a change that waits", check)
		}
	}
	team.bob.press(page, "approve")
	for _, check := range checks {
		team.reader.sees(team.reader.linkIn(check, `allowed</b>, by <a href="(.*?)"`), fmt.Sprintf(`Proposal %d approved`, id))
	}
}

func TestOneAdminProposesAndAnotherApprovesInABrowser(t *testing.T) {
	ctx := browser(t)
	team := newTeam(t)
	team.writer.declare("billing", "total")
	team.ann.propose(rekeyed)
	console := team.issuer.Console(team.server.HTTPAddr)
	click := func(selector string) {
		t.Helper()
		must.Get(chromedp.RunResponse(ctx, chromedp.Click(chromedp.CSS(selector))))(t)
	}
	evaluate := func(script string) string {
		t.Helper()
		return must.Get(chromedp.Run(ctx, chromedp.Evaluate[string](script)))(t)
	}
	// stands checks the proposal's state, and the buttons on its page.
	stands := func(want string) {
		t.Helper()
		if got := evaluate(`[...document.querySelectorAll("#state, main button, main img")].map(e => e.textContent).join()`); got != want {
			t.Fatalf("want %s, got %s", want, got)
		}
	}
	openAs := func(name string) {
		t.Helper()
		team.issuer.SignInAs(oidctest.Person(name, "admins"))
		must.Get(chromedp.RunResponse(ctx, chromedp.Navigate(console+"/ui/proposals")))(t)
		click("#sign-in-oidc")
		click("a.proposal")
	}

	openAs("ann")
	stands("open,Reject,Withdraw")
	evaluate(`document.querySelector("[value=withdraw]").value = "land"`)
	click("[value=land]")
	if refusal := evaluate(`document.querySelector("[role=alert]").textContent`); !strings.Contains(refusal, "1 of the 2 approvals") {
		t.Fatalf("landing alone: %s", refusal)
	}
	click("header button")

	openAs("bob")
	stands("open,Approve,Reject")
	click("[value=approve]")
	stands("approved,Land,Reject")
	click("[value=land]")
	stands("landed")
	if head := must.Get(team.reader.Version(t.Context(), orders))(t); head.Epoch != 2 {
		t.Errorf("the head is in epoch %d", head.Epoch)
	}
}

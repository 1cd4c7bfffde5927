package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

// proposeInEditor opens a proposal for orders, and stays on its page.
func (b tab) proposeInEditor(notation string) {
	b.t.Helper()
	b.open("/ui/streams/orders")
	b.click("a.try")
	b.fill("textarea", jsonOf(notation))
	b.fill("[name=reason]", "ids repeat")
	b.click("#check")
	b.click("[value=propose]")
}

// decideLatest goes from the stream's page to its newest proposal, and presses a button there.
func (b tab) decideLatest(action, reason string) {
	b.t.Helper()
	b.open("/ui/streams/orders")
	b.click("tr:first-child a.proposal")
	if reason != "" {
		b.fill("[name=reason]", reason)
	}
	b.click("[value=" + action + "]")
}

func TestWithABrowserAloneAWriterGetsProposalsGoingAgain(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		o := newOffice(t, database)
		admin, writer := o.openTab(), o.hire("will", "writer:*").openTab()

		writer.proposeInEditor(rekeyed)
		admin.decideLatest("reject", "not this week")
		writer.decideLatest("again", "it is next week")
		admin.decideLatest("approve", "land only after Friday")
		writer.decideLatest("land", "")
		writer.sees(".timeline", `^will opened it .* ids repeat ann rejected it .* not this week will asked again .* it is next week ann approved it .* land only after Friday will landed it`)
		writer.click("#made")
		writer.sees("h1", "master, version 2")

		// This one goes stale by a new consumer, and then by a new head.
		writer.proposeInEditor("mine:long? " + keyed)
		o.declare("billing", "total")
		writer.decideLatest("again", "")
		writer.sees("main", `open .* Reason ids repeat .* must replay .* billing`)
		o.register(orders, "theirs:long? "+rekeyed)
		writer.open(writer.path())
		writer.sees("#way-on", "stale, as the head has moved to version 3.* would undo")
		writer.lacks("[value=again]")
		writer.click("#way-on a")
		writer.click("[value=carry]")
		writer.click("[value=propose]")
		admin.decideLatest("approve", "")
		writer.decideLatest("land", "")

		want := schematest.Of("theirs:long? " + orderFields + " mine:long? key(id)")
		if head := must.Get(o.Version(t.Context(), orders))(t); !head.Schema.Equal(want) || head.Epoch != 3 {
			t.Errorf("the head is in epoch %d, with %s", head.Epoch, head.Schema.Canonical())
		}
	})
}

func TestAClosedProposalsSchemaCanBeDownloaded(t *testing.T) {
	team := newTeam(t)
	_, page := team.writer.propose(rekeyed)
	team.ann.register(orders, "note:long? "+keyed)
	saved := team.reader.fetch(team.reader.linkIn(page, `id="download" href="(.*?)"`), nil).body
	if got := strings.Join(strings.Fields(saved), ""); got != jsonOf(rekeyed) {
		t.Errorf("got %s", got)
	}
}

func TestOnlyItsProposerOrAnAdminMayUndoARejection(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	will, wendy := o.hire("will", "writer:*"), o.hire("wendy", "writer:*")
	_, page := will.propose(rekeyed)
	o.press(page, "reject")
	wendy.isOffered(page, "")
	wendy.sees(page, `Its proposer or an admin can ask again`)
	wendy.fetch(page, will.form(page, "again")).check(t, http.StatusForbidden, `admin role.* You had written: agreed`)
}

func TestADoubleClickIsNoFailure(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		o := newOffice(t, database)
		will, bob := o.hire("will", "writer:*"), o.hire("bob", "admin:*")
		_, page := will.propose(rekeyed)
		pressTwice := func(m member, action string) {
			form := m.form(page, action)
			var clicks sync.WaitGroup
			for range 2 {
				clicks.Go(func() { m.fetch(page, form).check(t, http.StatusSeeOther, ``) })
			}
			clicks.Wait()
		}
		another := bob.form(page, "reject")
		pressTwice(o.member, "reject")
		bob.fetch(page, another).check(t, http.StatusBadRequest, `did not work: .* is rejected`)
		pressTwice(will, "again")
		pressTwice(bob, "approve")
		pressTwice(will, "land")
		will.sees(page, `It made orders@master:2`)
	})
}

func TestAProposalThatNeedsANewTopicSaysHowToLandIt(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	must.Get(o.API().SetPlace(t.Context(), &pb.SetPlaceRequest{Stream: "orders", Place: &pb.Place{KeyId: 7}}))(t)
	id, page := o.propose(rekeyed)
	o.isOffered(page, "reject withdraw")
	o.sees(page, fmt.Sprintf(`registry topic rekey orders@master \\ --proposal %d .* First set TOPIC`, id))
}

func TestAGroupIsAskedForAgainWithOneClick(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	o.register(client.Ref{Stream: "lines"}, keyed)
	will := o.hire("will", "writer:*")
	page := will.proposeGroup()
	b := o.openTab()
	b.decideLatest("reject", "")
	b.decideLatest("again", "")
	o.declare("billing")
	will.fetch(page, will.form(page, "again")).check(t, http.StatusSeeOther, ``)
	b.decideLatest("approve", "")
	b.decideLatest("land", "")
	for _, stream := range []string{"lines", "orders"} {
		o.sees("/ui/version?ref="+url.QueryEscape(stream), `master, version 2`)
	}
}

func TestACallerWithFewGrantsIsNotToldThatNothingWaits(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	o.propose(rekeyed)
	o.hire("stranger", "reader:nothing").sees("/ui/proposals", `None that you may read`)
}

// proposeGroup proposes a new key for orders and for lines, and returns the page of the first.
func (m member) proposeGroup() (page string) {
	m.t.Helper()
	for _, stream := range []string{"lines", "orders"} {
		change := &pb.RegisterSchemaRequest{Stream: stream, Body: &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: jsonOf(rekeyed)}}
		opened := must.Get(m.API().CreateProposal(m.t.Context(), &pb.CreateProposalRequest{
			Reason: "x", Group: "g", GroupSize: 2, Change: &pb.CreateProposalRequest_RegisterSchema{RegisterSchema: change},
		}))(m.t)
		page = fmt.Sprint("/ui/proposals/", opened.GetProposal().GetId())
	}
	return page
}

func TestAGroupsWayOnIsItsProposers(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	o.register(client.Ref{Stream: "lines"}, keyed)
	will, other := o.hire("will", "writer:*"), o.hire("pat", "proposer:*")
	page := will.proposeGroup()
	o.declare("billing")
	other.isOffered(page, "")
	form := will.form(page, "again")
	other.fetch(page, form).check(t, http.StatusForbidden, `only its proposer`)

	repeated := will.fetch(page, form).header.Get("Location")
	if again := will.fetch(page, form).header.Get("Location"); again != repeated || again == page {
		t.Errorf("two presses on %s lead to %q and %q", page, repeated, again)
	}
	will.sees(page, `proposed again, as proposal`)
	will.isOffered(page, "")
	will.sees(repeated, `Earlier Proposal \d+ had the same schema`)

	o.register(orders, "note:long? "+keyed)
	will.sees(repeated, `Its group can no longer land`)
	will.fetch(repeated, form).check(t, http.StatusBadRequest, `did not work: .*cannot be repeated`)
}

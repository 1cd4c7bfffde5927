package console_test

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

const changeLog = "id:string seq:long gone:boolean key(id) cdc(gone,seq)"

func TestAStreamShowsItsKeySettingsAndDeletions(t *testing.T) {
	o, ctx := newOffice(t, dbtest.SQLite(t)), t.Context()
	o.register(client.Ref{Stream: "log"}, changeLog)
	o.sees("/ui/streams/log", `Key id CDC ordered by seq, deleting on gone`)

	o.hire("bob", "admin:*").deleteBranch(o.fork(orders, "dev"))
	must.Get(o.API().UpdateBranch(ctx, &pb.UpdateBranchRequest{Stream: "orders", Mode: pb.CompatibilityMode_COMPATIBILITY_MODE_NONE, Reason: "a trial"}))(t)
	o.sees("/ui/streams/orders/settings", `master changed the mode from \w+ to NONE Reason: a trial ann .* dev deleted the branch Reason: done with <img.*> bob`)
	o.hire("rita", "reader:orders@master").sees("/ui/streams/orders/settings", `a trial ann [^a-z]*\w+ \d+, [\d:]+ UTC$`)

	must.Get(o.API().DeleteStream(ctx, &pb.DeleteStreamRequest{Stream: "orders", Reason: "replaced"}))(t)
	o.sees("/ui/streams/orders", `was deleted on .* deleted the stream Reason: replaced ann`)
}

func TestBranchesArePagedBothWays(t *testing.T) {
	o := newOffice(t, dbtest.SQLite(t))
	for i := range 45 {
		o.fork(orders, fmt.Sprintf("b%02d", i))
	}
	lists := func(path, want string) {
		t.Helper()
		rows := regexp.MustCompile(`branch=\w+" [^>]*>(\w+)</a>[^\n]*</th>`).FindAllStringSubmatch(o.fetch(path, nil).body, -1)
		if got := fmt.Sprintf("%d from %s to %s", len(rows), rows[0][1], rows[len(rows)-1][1]); got != want {
			t.Errorf("%s lists %s, not %s", path, got, want)
		}
	}
	follow := func(path, rel string) string { return o.linkIn(path, `rel="`+rel+`" href="(.*?)"`) }
	const first = "/ui/streams/orders/branches"
	third := follow(follow(first, "next"), "next")
	lists(third, "5 from b40 to b44")
	lists(follow(third, "prev"), "20 from b20 to b39")
	lists(follow(third, "first"), "21 from master to b19")
	if dots := strings.Count(o.fetch(first, nil).body, `class="dot`); dots != 6 {
		t.Errorf("the picture has %d branches", dots)
	}
	lists(first+"?q=B3", "10 from b30 to b39")
	o.fork(orders, "feature/JIRA-45-email")
	o.sees(first+"?q=jira-45", `Made from feature/JIRA-45-email version 1`)
}

// followEveryLink opens each page that links lead to from some paths, and fails unless all open.
func (m member) followEveryLink(paths ...string) {
	m.t.Helper()
	links := regexp.MustCompile(`href="(/ui/[^"#]*)`)
	foundOn := map[string]string{}
	for ; len(paths) > 0; paths = paths[1:] {
		page := m.fetch(paths[0], nil)
		if page.status != http.StatusOK {
			m.t.Errorf("%s links to %s, which gives %d %.300s", foundOn[paths[0]], paths[0], page.status, page.text())
		}
		for _, link := range links.FindAllStringSubmatch(page.body, -1) {
			if target := html.UnescapeString(link[1]); foundOn[target] == "" && !strings.Contains(target, "/static/") {
				foundOn[target] = paths[0]
				paths = append(paths, target)
			}
		}
	}
}

func TestNoLinkLeadsToAnError(t *testing.T) {
	o, ctx := newOffice(t, dbtest.SQLite(t)), t.Context()
	o.declare("billing", "total")
	staging := o.fork(orders, "staging")
	o.register(staging, "extra:long? "+keyed)
	o.fork(staging, "feature/orphan")
	o.fork(orders, "feature/child")
	o.deleteBranch(staging)
	o.propose(rekeyed)
	creation := &pb.CreateProposalRequest_CreateBranch{CreateBranch: &pb.CreateBranchRequest{Stream: "orders", Branch: "feature/unborn"}}
	must.Get(o.API().CreateProposal(ctx, &pb.CreateProposalRequest{Reason: "wanted", Change: creation}))(t)
	readers := []member{o.member, o.hire("fay", "reader:orders@feature/*"), o.hire("nobody", "reader:orders@nothing")}
	crawl := func() {
		t.Helper()
		for _, reader := range readers {
			reader.followEveryLink("/ui/")
		}
	}
	crawl()

	deletion := &pb.CreateProposalRequest_DeleteStream{DeleteStream: &pb.DeleteStreamRequest{Stream: "orders"}}
	proposed := must.Get(o.API().CreateProposal(ctx, &pb.CreateProposalRequest{Reason: "unused", Change: deletion}))(t)
	o.press(fmt.Sprint("/ui/proposals/", proposed.GetProposal().GetId()), "land")
	crawl()
	must.Get(o.API().UndeleteStream(ctx, &pb.UndeleteStreamRequest{Stream: "orders"}))(t)
	crawl()
}

func TestALinkToAVersionStaysWithIt(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		o := newOffice(t, database)
		var addresses []string
		for _, page := range []string{"/ui/", "/ui/streams/orders", "/ui/streams/orders/branches", "/ui/streams/orders/history"} {
			for _, link := range regexp.MustCompile(`href="([^"]*)">(?:version |master:)1<`).FindAllStringSubmatch(o.fetch(page, nil).body, -1) {
				addresses = append(addresses, link[1])
			}
		}
		o.register(orders, "note:string? "+keyed)
		for _, address := range addresses {
			o.sees(address, `master, version 1 `)
		}
		if len(addresses) != 6 {
			t.Errorf("the links are %q", addresses)
		}
	})
}

func TestARetractedVersionSaysWhoAndWhy(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		o := newOffice(t, database)
		o.register(orders, "a:long? "+keyed)
		o.register(orders, "a:long? b:long? "+keyed)
		must.Get(o.hire("bob", "admin:*").API().RevertBranch(t.Context(), &pb.RevertBranchRequest{Stream: "orders", Version: 2, ExpectedVersion: 3, Reason: "b leaks " + markup}))(t)
		must.Get(o.API().RevertBranch(t.Context(), &pb.RevertBranchRequest{Stream: "orders", Version: 1, ExpectedVersion: 4, Reason: "so does a"}))(t)

		b := o.openTab()
		for number, want := range map[string]string{"2": "^Retracted by ann .* version 5: so does a$", "3": "^Retracted by bob .* version 4: b leaks <img", "1": "^$"} {
			b.open("/ui/streams/orders/history")
			b.fill("[name=number]", number)
			b.click("main button")
			b.sees("h1", "master, version "+number)
			b.sees(".caution", want)
		}
		b.open("/ui/streams/orders/branches")
		if drawn := b.evaluate(`[...document.querySelectorAll(".dot.retracted text")].map(e => e.textContent)`); drawn != "2,3,4" {
			t.Errorf("%s are drawn as retracted", drawn)
		}
	})
}

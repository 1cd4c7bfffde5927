package console_test

import (
	"testing"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

func (m member) deleteBranch(ref client.Ref) {
	m.t.Helper()
	must.Get(m.API().DeleteBranch(m.t.Context(), &pb.DeleteBranchRequest{Stream: ref.Stream, Branch: ref.Branch, Reason: "done with " + markup}))(m.t)
}

func TestCompareGivesTheMergesOwnAnswer(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database string) {
		o := newOffice(t, database)
		b := o.openTab()
		isRefused := func(query, why string) {
			t.Helper()
			b.open("/ui/compare?" + query)
			b.sees(".refused", "^Merging .* would be refused: .*"+why)
			b.lacks(".allowed")
		}
		staging := o.fork(orders, "staging")
		o.register(o.fork(staging, "feature"), "extra:long? "+keyed)
		o.deleteBranch(staging)
		isRefused("a=orders&b=orders@staging:1", "is deleted")
		o.fork(orders, "staging")
		isRefused("a=orders@staging&b=orders@feature", "staging was deleted and made again")
		isRefused("a=orders&b=orders@feature", "neither of feature and master")
		b.sees("main", "Without a merge Registering the second on orders@master would be allowed")

		o.register(o.fork(orders, "dev"), "mine:long? "+keyed)
		b.open("/ui/compare?a=orders:1&b=orders@dev:2")
		b.sees(".allowed", "Merging dev:2 into master would be allowed")
		o.register(orders, "theirs:long? "+keyed)
		b.open(b.path())
		b.sees("#moved", "orders@master:1 is not the head. That is now version 2")
		b.click("#moved a")
		b.sees(".allowed", "Merging dev:2 into master would be allowed")

		must.Get(o.API().MergeBranch(t.Context(), &pb.MergeBranchRequest{Stream: "orders", Source: "master", Target: "dev"}))(t)
		isRefused("a=orders&b=orders@dev:2", "merge version 3 or a later one")

		b.fill("[name=b]", "orders@mastr")
		b.click("main button")
		b.sees("[role=alert]", `has no branch mastr; did you mean "master"\?$`)
		if typed := b.value("[name=a]") + " " + b.value("[name=b]"); typed != "orders orders@mastr" {
			t.Errorf("after a typo the form has %s", typed)
		}
	})
}

func TestCompareGivesNoVerdictThatItCannotReach(t *testing.T) {
	database := dbtest.Postgres(t)
	o := newOffice(t, database)
	o.register(o.fork(orders, "dev"), "mine:long? "+keyed)
	o.server.Stop()
	must.Do(t, dbtest.Exec(t.Context(), database, `UPDATE streams SET level = 99, writer_level = 99, writer_revision = revision`))
	restarted := member{t: t, server: servertest.Start(t, database)}
	restarted.sees("/ui/compare?a=orders&b=orders@dev", `Merging dev:2 into master cannot be judged: .*newer release`)
}

func TestACommandsFileIsNotTakenForAFlag(t *testing.T) {
	team := newTeam(t)
	team.ann.register(client.Ref{Stream: "-m"}, rekeyed)
	team.writer.sees("/ui/compare?a=orders&b=-m", `--propose --reason \S+ -- orders@master -m-master-v1\.json`)
}

package change_test

import (
	"testing"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/testkit/must"
)

func TestWhoeverOnlyAsksGetsNoMutation(t *testing.T) {
	asking := newWorld(t).as(consumer).RequiringAtMost(auth.Reader)
	outcome := must.Get(change.Make(t.Context(), asking, register("", wider)))(t)
	if m, err := outcome.Mutation(); !outcome.Changed || m != nil || !fault.HasCode(err, fault.Denied) {
		t.Errorf("got %v, %v", m, err)
	}
}

// propose opens a proposal for a change, which the caller of a server with no access control has approved.
func (w *world) propose(c change.Change) *change.Proposal {
	w.t.Helper()
	plan := must.Get(change.Decide(w.t.Context(), w.as(admin), c))(w.t)
	p := model.Proposal{ID: 7, Stream: stream, Change: plan.Record, State: model.Open, Approvers: []model.Approval{{Person: model.Person{ID: auth.AnonymousID}}}}
	plan.Show(&p)
	m := w.state.Mutate(model.ProposalCreated, p.Change.Branch, model.Note{})
	m.Unnumbered = plan.Schema
	opened := m.OpenProposal(p)
	w.state = w.state.After(m)
	return change.WithValidApprovals(w.state, opened)
}

func TestAnApprovedProposalGrantsWhatItsChangeNeeds(t *testing.T) {
	for want, c := range map[string]change.Change{
		"BRANCH_RESET master:2 in epoch 2 KEY_TYPE_CHANGED":                                      register("", rekey),
		"VERSION_REGISTERED master:2 in epoch 1 CONSUMER_BROKEN:note FIELD_REMOVED:note billing": register("", "key(id) id:long"),
	} {
		w := newWorld(t, readNote)
		p := w.propose(c)
		if got := describe(change.Land(t.Context(), w.as(writer), p, change.Destination{})); got != want {
			t.Errorf("landing gives %s, want %s", got, want)
		}
		outcome, err := w.try(writer, c)
		if got := describe(outcome, err); got != want || outcome.Landed.State != model.Landed {
			t.Errorf("the plain change gives %s, want %s", got, want)
		}
		if got := describe(change.Land(t.Context(), w.as(consumer), p, change.Destination{})); got != "PERMISSION_DENIED" {
			t.Errorf("a consumer's landing gives %s", got)
		}
	}
}

func TestAChangeClosesTheProposalsThatItLeavesStale(t *testing.T) {
	readID := change.Declare{Stream: stream, Name: "search", Fields: []string{"id"}}
	readAll := change.Declare{Stream: stream, Name: "archive"}
	dropNote := register("", "key(id) id:long")
	for _, c := range []struct {
		name           string
		proposed, then change.Change
		stale          bool
	}{
		{"the head moves", dropNote, register("", wider), true},
		{"another branch starts", dropNote, branchDev, false},
		{"a consumer that it would break comes", dropNote, readAll, true},
		{"one that it would not", dropNote, readID, false},
		{"one that would have to replay", register("", "key(id,note) id:long note:string?"), readID, true},
		{"one that would lose its stream", change.DeleteStream{Stream: stream}, readID, true},
		{"one that it showed retires", dropNote, change.Retire{Stream: stream, Name: "billing"}, false},
		{"the one to retire declares anew", change.Retire{Stream: stream, Name: "billing"}, change.Declare{Stream: stream, Name: "billing"}, true},
		{"another does", change.Retire{Stream: stream, Name: "billing"}, readAll, false},
	} {
		w := newWorld(t, readNote)
		w.propose(c.proposed)
		outcome := must.Get(w.try(admin, c.then))(t)
		must.Do(t, outcome.CloseStale(t.Context()))
		if open := change.OpenProposals(outcome.After); (len(open) == 0) != c.stale {
			t.Errorf("%s: %d proposals are open", c.name, len(open))
		}
	}
}

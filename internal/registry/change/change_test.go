package change_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

// These tests have no server and no database. A stream's whole history is pending mutations.

const (
	stream = "orders"
	first  = "key(id) id:long note:string?"
	wider  = first + " due:date?"
	rekey  = "key(id) id:string note:string?"
)

func caller(name string, role auth.Role) *auth.Caller {
	return &auth.Caller{ID: name, Name: name, Grants: []auth.Grant{{Role: role, Streams: "*", Branches: "*"}}}
}

var (
	admin    = caller("ann", auth.Admin)
	writer   = caller("will", auth.Writer)
	consumer = caller("cleo", auth.Consumer)
)

func source(notation string) *schema.Source { return &schema.Source{Schema: schematest.Of(notation)} }

func register(branch, notation string) change.Register {
	return change.Register{Stream: stream, Branch: branch, Schema: source(notation), AllowMissing: true}
}

func acknowledge(rules ...string) change.Exceptions {
	return change.Exceptions{Acknowledge: rules, Reason: "as agreed"}
}

func waive(findings ...string) change.Exceptions {
	return change.Exceptions{Waive: findings, Reason: "as agreed"}
}

// Changes that many tests start from.
var (
	protect   = change.UpdateBranch{Stream: stream, Approvals: 2}
	branchDev = change.CreateBranch{Stream: stream, Branch: "dev"}
	readNote  = change.Declare{Stream: stream, Name: "billing", Fields: []string{"note"}}
)

// An archive has only the schemas of proposals.
type archive struct {
	state.Archive
	schemas map[schema.Fingerprint]*model.Schema
}

func (archive) NewestWith(context.Context, *model.Branch, model.Body, int32) (*model.Version, error) {
	return nil, store.ErrNotFound
}

// TopicHolder has one other stream, on the topic of its name.
func (archive) TopicHolder(topic string) (model.Ref, bool) {
	return model.Ref{Stream: "invoices", Branch: model.DefaultBranch}, topic == "invoices"
}

func (a archive) Unnumbered(_ context.Context, fingerprint schema.Fingerprint) (*model.Schema, error) {
	return a.schemas[fingerprint], nil
}

// A world is one stream, to which changes are made one after another.
type world struct {
	t       *testing.T
	state   *state.Stream
	archive archive
}

// newWorld makes some changes to a stream, as an admin, after giving it the schema first.
func newWorld(t *testing.T, given ...change.Change) *world {
	t.Helper()
	w := emptyWorld(t)
	for _, c := range append([]change.Change{register("", first)}, given...) {
		w.state = must.Get(w.try(admin, c))(t).After
	}
	return w
}

func emptyWorld(t *testing.T) *world {
	t.Helper()
	a := archive{schemas: map[schema.Fingerprint]*model.Schema{}}
	return &world{t: t, archive: a, state: state.New(stream, nil, admin, a, a, state.Settings{DefaultApprovals: 1})}
}

func (w *world) as(who *auth.Caller) *state.Stream {
	s := w.state.RequiringAtMost(auth.Admin)
	s.Caller = who
	return s
}

func (w *world) try(who *auth.Caller, c change.Change) (*change.Outcome, error) {
	if err := change.CheckComplete(c); err != nil {
		return nil, err
	}
	return change.Make(w.t.Context(), w.as(who), c)
}

// proposable returns what a writer's proposal of a change would say, or "" if there can be none. It checks
// that the stored change leads back to the same plan.
func (w *world) proposable(c change.Change) string {
	w.t.Helper()
	if c.CheckForm() != nil {
		return ""
	}
	plan, err := change.Decide(w.t.Context(), w.as(writer).RequiringAtMost(auth.Proposer), c)
	if err != nil {
		return ""
	}
	if changes, _ := plan.Proposable(); !changes {
		return ""
	}
	w.archive.schemas[plan.Record.Schema] = plan.Schema
	if _, stale, err := change.Rehearse(w.t.Context(), w.as(consumer), plan.Record); stale != "" || err != nil {
		w.t.Errorf("the stored change is stale at once: %s, %v", stale, err)
	}
	return change.Summary(plan.Record)
}

// describe says what came of a change: its event, "unchanged", the rules that refuse it, or its error's reason.
func describe(outcome *change.Outcome, err error) string {
	if refused, ok := errors.AsType[*change.RefusedError](err); ok {
		return "refused " + strings.Join(refused.Rules(), " ")
	}
	if failed, ok := errors.AsType[*fault.Error](err); ok {
		return strings.TrimSpace(failed.Reason + " " + failed.Field)
	}
	if err != nil {
		return err.Error()
	}
	m, err := outcome.Mutation()
	if m == nil {
		return cmp.Or(err, errors.New("unchanged")).Error()
	}
	e := m.Event
	words := []string{string(e.Kind), e.Branch}
	if v := e.Version; v != nil {
		words[1] = fmt.Sprintf("%s:%d in epoch %d", v.Branch, v.Number, v.Epoch)
	}
	for _, list := range [][]string{e.Acknowledged, e.Waived, e.Consumers} {
		words = append(words, list...)
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// A row is a change, by an admin unless it says otherwise, and what must come of it.
type row struct {
	name   string
	given  []change.Change
	by     *auth.Caller
	change change.Change
	want   string
	// proposal, unless empty, is the summary of the change's proposal.
	proposal string
}

func after(changes ...change.Change) []change.Change { return changes }

func runRows(t *testing.T, rows []row) {
	t.Helper()
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			w := newWorld(t, r.given...)
			if got := describe(w.try(cmp.Or(r.by, admin), r.change)); got != r.want {
				t.Errorf("got  %s\nwant %s", got, r.want)
			}
			if got := w.proposable(r.change); r.proposal != "" && got != r.proposal {
				t.Errorf("its proposal is %q, want %q", got, r.proposal)
			}
		})
	}
}

package change

import (
	"cmp"
	"context"
	"fmt"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/schema"
)

const mergeKind model.ChangeKind = "MERGE_BRANCH"

// Merge asks for a branch's changes to be applied to its parent, or a parent's to its branch. It is a
// three-way merge, whose result must pass the target's gate.
type Merge struct {
	Stream, Source string
	// Target is the source's parent if it is empty.
	Target string
	// SourceVersion is the source's head if it is 0.
	SourceVersion int32
	// ExpectedVersion, unless 0, must be the target's head.
	ExpectedVersion int32
	AllowRemoval    bool
	// Resolution, unless nil, is the merged schema. It is given where the registry cannot work one out.
	Resolution *schema.Source
	// WantsDraft asks for the verdict's draft.
	WantsDraft bool
	Exceptions
	Message string
}

// StreamName implements [Change].
func (c Merge) StreamName() string { return c.Stream }

// CheckForm implements [Change].
func (c Merge) CheckForm() error {
	return fault.First(argument.StreamName(c.Stream), argument.BranchOrDefault("source", c.Source), argument.BranchOrDefault("target", c.Target),
		argument.Number("source_version", c.SourceVersion), argument.Number("expected_version", c.ExpectedVersion),
		argument.Text("message", c.Message), c.checkLists(), checkOptionalSchema(c.Resolution))
}

func (c Merge) checkDirect() error {
	const why = " with acknowledge, since an acknowledgement holds for two given versions"
	return fault.First(c.Exceptions.checkDirect(),
		argument.Required("source_version", !c.acknowledges() || c.SourceVersion > 0, why),
		argument.Required("expected_version", !c.acknowledges() || c.ExpectedVersion > 0, why))
}

func (c Merge) decide(ctx context.Context, s *state.Stream) (*Plan, error) {
	pair, err := pairOf(s, c)
	if err != nil {
		return nil, err
	}
	source, err := s.Version(ctx, pair.source, c.SourceVersion)
	if err != nil {
		return nil, err
	}
	head, err := s.Version(ctx, pair.target, 0)
	if err != nil {
		return nil, err
	}
	base, pending, err := c.base(ctx, s, pair, source)
	if err != nil {
		return nil, err
	}
	if !pending {
		return keepHead(source, head), c.checkNothingToResolve(source, head)
	}
	if err := expectHead(head.Ref(), c.ExpectedVersion); err != nil {
		return nil, err
	}
	plan, err := c.combine(ctx, s, base, source, head)
	if err != nil {
		return nil, err
	}
	plan.alsoWrite(func(m *store.Mutation, o *Outcome) { pair.recordBase(m, source.Number, o.Version.Number) })
	return plan, nil
}

// base returns the base of the merge, and whether there is anything to merge. A merge that comes with
// its resolution can do without a base, and then has none.
func (c Merge) base(ctx context.Context, s *state.Stream, p pair, source state.Version) (base *state.Version, pending bool, err error) {
	if source.Retracted() {
		return nil, false, fault.New(fault.Precondition, compat.VersionRetracted, "%s was retracted; merge a version that was not", source.Ref())
	}
	if lost := p.checkBase(); lost != nil && c.Resolution == nil {
		return nil, false, lost
	} else if lost != nil {
		return nil, true, nil
	}
	base, err = p.base(ctx, s, source)
	return base, base != nil, err
}

// checkNothingToResolve keeps a resolution from being dropped in silence. One that is the head already
// is that of a repeated call.
func (c Merge) checkNothingToResolve(source, head state.Version) error {
	if c.Resolution == nil || c.Resolution.Schema.Equal(head.Schema.Parsed) {
		return nil
	}
	return fault.New(fault.Precondition, "NOTHING_TO_MERGE", "%s has all that %s brings, so there is nothing to resolve; register the schema instead", head.Ref(), source.Ref())
}

// keepHead returns the plan of a merge that leaves the target's head as it is.
func keepHead(source, head state.Version) *Plan {
	return unchanged(Outcome{Version: head, Verdict: Verdict{Against: head.Ref(), Source: source.Ref()}})
}

// combine returns the plan that merges source into head.
func (c Merge) combine(ctx context.Context, s *state.Stream, base *state.Version, source, head state.Version) (*Plan, error) {
	var (
		merged   *schema.Schema
		findings schema.Findings
	)
	if c.Resolution != nil {
		merged = c.Resolution.Schema
		findings = compat.LeftOut(cmp.Or(base, &head).Schema.Parsed, source.Schema.Parsed, merged)
	} else {
		merged, findings = compat.Merge(base.Schema.Parsed, source.Schema.Parsed, head.Schema.Parsed)
	}
	draft := c.draft(base, source, head)
	if merged == nil {
		return nil, &RefusedError{Verdict: Verdict{Against: head.Ref(), Source: source.Ref(), Draft: draft, Findings: findings}}
	}
	candidate := model.NewSchema(merged)
	if candidate.Fingerprint == head.Fingerprint {
		// The head has it all, so the event makes no version. It only moves the base.
		plan := keepHead(source, head)
		plan.event, plan.branch, plan.asked = model.BranchMerged, head.Branch, c.Exceptions
		plan.note = model.Note{Message: c.Message, SourceBranch: source.Branch, SourceVersion: source.Number}
		plan.write = func(*store.Mutation, grant, *Outcome) {}
		if c.Resolution != nil {
			plan.outcome.Findings = findings
		}
		return plan, nil
	}
	verdict, err := judge(ctx, s, head.On, candidate, c.AllowRemoval)
	if err != nil {
		return nil, err
	}
	verdict.Source, verdict.Draft = source.Ref(), draft
	verdict.Findings = append(verdict.Findings, findings...)
	return newHead{
		kind: mergeKind, event: model.BranchMerged, branch: *head.On, schema: candidate, source: c.Resolution, from: source.Version,
		verdict: verdict, asked: c.Exceptions, allowRemoval: c.AllowRemoval, message: c.Message,
		epochCall: fmt.Sprintf("%s at source_version %d and expected_version %d,", repeatTheCall, source.Number, head.Number),
	}.plan(ctx, s)
}

func (c Merge) draft(base *state.Version, source, head state.Version) *schema.Schema {
	if !c.WantsDraft || c.Resolution != nil {
		return nil
	}
	return compat.Draft(base.Schema.Parsed, source.Schema.Parsed, head.Schema.Parsed)
}

func restoreMerge(stream string, stored model.Change, given *schema.Source) Change {
	return Merge{
		Stream: stream, Source: stored.SourceBranch, SourceVersion: stored.SourceVersion, Target: stored.Branch, Resolution: given,
		AllowRemoval: stored.AllowRemoval, Message: stored.Message,
	}
}

func summarizeMerge(stored model.Change) string { return withEpoch("merge "+sourceOf(stored), stored) }

package change

import (
	"context"
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

const registerKind model.ChangeKind = "REGISTER_SCHEMA"

// Register asks for a schema to become a branch's head. If it is the head already, nothing is written.
type Register struct {
	Stream, Branch string
	Schema         *schema.Source
	Message        string
	// ExpectedVersion, unless 0, must be the head.
	ExpectedVersion int32
	// AllowMissing creates a stream that never existed.
	AllowMissing bool
	AllowRemoval bool
	// Reuse settles for the current epoch's newest version with this schema, if there is one.
	Reuse bool
	// Accept has decisions about single fields.
	Accept []Acceptance
	// LeaveIfBehind leaves the head alone if an older live version has this schema, unless its removals are accepted.
	LeaveIfBehind bool
	// Exceptions may waive, and never acknowledge: only a reset does that.
	Exceptions
}

// StreamName implements [Change].
func (c Register) StreamName() string { return c.Stream }

// CheckForm implements [Change].
func (c Register) CheckForm() error {
	return fault.First(argument.Branch(c.Stream, c.Branch), argument.Text("message", c.Message),
		argument.Number("expected_version", c.ExpectedVersion), CheckSchema(c.Schema), c.checkLists(), checkAcceptances(c.Accept))
}

func (c Register) decide(ctx context.Context, s *state.Stream) (*Plan, error) {
	// Naming another branch must not make it the new stream's default for ever.
	if !s.Exists() && c.AllowMissing && (c.Branch == "" || c.Branch == model.DefaultBranch) {
		return c.createStream(ctx, s)
	}
	branch, err := s.LiveBranch(c.role(), c.Branch)
	if err != nil {
		return nil, err
	}
	head, candidate := branch.Head.Ref(), model.NewSchema(c.Schema.Schema)
	if c.Reuse || branch.Head.Fingerprint == candidate.Fingerprint {
		switch found, err := s.Find(ctx, branch, candidate); {
		case err != nil:
			return nil, err
		case found.Standing == state.Retracted:
			return nil, found.ErrRetracted()
		case found.Standing == state.Live:
			verdict := Verdict{Against: head, Findings: c.Schema.Findings}
			return unchanged(Outcome{Verdict: verdict, Version: found.Version}), c.checkWaivedIn(found.Version)
		}
	}
	if err := expectHead(head, c.ExpectedVersion); err != nil {
		return nil, err
	}
	verdict, err := judge(ctx, s, branch, candidate, c.AllowRemoval)
	if err != nil {
		return nil, err
	}
	coversRemovals := verdict.accept(c.Accept)
	asked := c.Exceptions
	asked.Reason = verdict.reasonWith(c.Reason)
	plan, err := newHead{
		kind: registerKind, event: model.VersionRegistered, branch: *branch, schema: candidate, source: c.Schema,
		verdict: verdict, asked: asked, allowRemoval: c.AllowRemoval || coversRemovals, message: c.Message,
		epochCall: fmt.Sprintf("call ResetBranch for this schema at expected_version %d,", head.Number),
	}.plan(ctx, s)
	if err != nil {
		return nil, err
	}
	if c.LeaveIfBehind && !coversRemovals {
		if behind, err := leftBehind(ctx, s, branch, plan); behind != nil || err != nil {
			return behind, err
		}
	}
	if plan.outcome.Findings.Allowed() {
		return plan, nil
	}
	plan.oldCopy, err = findOldCopy(ctx, s, branch, candidate)
	// An old copy is not even proposed. Whoever means to go back proposes a reset.
	if plan.oldCopy != nil && !verdict.Findings.Allowed() {
		verdict.Findings = slices.Clone(verdict.Findings)
		plan.unproposable = plan.refusal(verdict)
	}
	return plan, err
}

// leftBehind returns a plan that writes nothing, if another plan would only bring back an older live version. A
// migration that undoes the last one looks the same, so what would do harm then is left to the gate.
func leftBehind(ctx context.Context, s *state.Stream, branch *model.Branch, plan *Plan) (*Plan, error) {
	verdict := plan.outcome.Verdict
	plan.stream = s
	doesHarm := func(f schema.Finding) bool { return f.Severity != schema.Warning && !isRemoval(f) }
	if slices.ContainsFunc(verdict.Findings, doesHarm) || plan.proposal() != nil {
		return nil, nil
	}
	found, err := s.Find(ctx, branch, plan.Schema)
	if err != nil || found.Standing != state.Live {
		return nil, err
	}
	head, err := s.Version(ctx, branch, 0)
	if err != nil || compat.Unreadable(head.Schema.Parsed, plan.Schema.Parsed) != "" { // as after a waiver
		return nil, err
	}
	behind := Verdict{Against: verdict.Against, Changes: verdict.Changes, Accepted: verdict.Accepted, IsBehind: true}
	return unchanged(Outcome{Verdict: behind, Version: found.Version}), nil
}

func (c Register) createStream(ctx context.Context, s *state.Stream) (*Plan, error) {
	noHead := model.Ref{Stream: s.Name, Branch: model.DefaultBranch}
	if err := fault.First(s.Permit(c.role(), model.DefaultBranch), expectHead(noHead, c.ExpectedVersion)); err != nil {
		return nil, err
	}
	plan, err := CreateStream{Schema: c.Schema, Message: c.Message}.plan(ctx, s)
	if err != nil {
		return nil, err
	}
	plan.asked = c.Exceptions
	plan.note.Reason = c.Reason
	plan.outcome.Changes = compat.Diff(new(schema.Schema), c.Schema.Schema)
	return plan, nil
}

// checkWaivedIn keeps a waiver from being dropped in silence when its schema is there already. If
// that version has the waiver, the call is only being repeated.
func (c Register) checkWaivedIn(existing state.Version) error {
	for _, finding := range c.Waive {
		if !slices.Contains(existing.Waived, finding) {
			return fault.Invalid("waive", "lists %s, but the schema is that of version %d, and a waiver goes with a change; give it with the next one",
				text.Quote(finding), existing.Number)
		}
	}
	return nil
}

// findOldCopy returns nil unless a schema is that of an earlier epoch.
func findOldCopy(ctx context.Context, s *state.Stream, branch *model.Branch, candidate *model.Schema) (*oldCopy, error) {
	// A branch that is still in its first epoch goes on from its parent's epochs.
	lineage := branch
	if parent, err := s.ParentOf(branch, auth.Reader); branch.EpochStart == 1 && err == nil && branch.ParentVersion >= parent.EpochStart {
		lineage = parent
	}
	if lineage.EpochStart == 1 {
		return nil, nil
	}
	found, err := s.Find(ctx, lineage, candidate)
	if found.Standing == state.Absent || found.Number >= lineage.EpochStart {
		return nil, err
	}
	if lineage != branch {
		return &oldCopy{found.Number, "on " + lineage.Name + ", " + found.OldCopy()}, nil
	}
	return &oldCopy{found.Number, found.OldCopy()}, nil
}

func restoreRegister(stream string, stored model.Change, given *schema.Source) Change {
	return Register{Stream: stream, Branch: stored.Branch, Schema: given, AllowRemoval: stored.AllowRemoval, Message: stored.Message}
}

func summarizeRegister(stored model.Change) string { return withEpoch("register a schema", stored) }

package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// Approval lets gated changes through.
type Approval struct {
	// Acknowledge must list exactly the GATED rules that fire.
	Acknowledge []string
	Reason      string
}

func (a Approval) given() bool { return len(a.Acknowledge) > 0 }

func (a Approval) check() error {
	if len(a.Acknowledge) > maxAcknowledged {
		return Invalid("acknowledge", "lists more than %d rules", maxAcknowledged)
	}
	return firstOf(checkText("reason", a.Reason), required("reason", !a.given() || a.hasReason(), " with acknowledge"))
}

func (a Approval) hasReason() bool { return strings.TrimSpace(a.Reason) != "" }

// role returns the role that a call needs on the branch whose head it moves.
func (a Approval) role() auth.Role {
	if a.given() {
		return auth.Admin
	}
	return auth.Writer
}

// A move is a proposal to give a branch a new head. Every call that does so makes one, and it is
// carried out by [scope.apply] alone.
type move struct {
	kind model.EventKind
	// branch has its settings to come, and its present head, which is nil if the name is new.
	branch model.Branch
	schema *model.Schema
	// source is the text or message that the caller sent, if the schema came from one.
	source   *schema.Source
	verdict  Verdict
	approval Approval
	// newEpoch forces an epoch, which otherwise only an acknowledged change starts.
	newEpoch bool
	message  string
	from     *model.Version
	// remedy tells the caller where acknowledge goes.
	remedy string
}

// judge checks a schema against a branch's head and history.
func (s scope) judge(ctx context.Context, branch *model.Branch, candidate *schema.Schema, allowRemoval bool) (Verdict, error) {
	verdict := Verdict{Against: RefOf(branch.Head)}
	var (
		admitted bool
		err      error
	)
	// Even a lone head is summarized, since its model is let go once it is superseded.
	if branch.Mode.Transitive() {
		if admitted, err = s.view.EpochAdmits(ctx, branch, candidate); err != nil {
			return verdict, err
		}
	}
	err = s.withHistory(ctx, branch, func(history compat.History) {
		if admitted {
			history.Earlier = nil
		}
		verdict.Findings, verdict.Changes = compat.Check(candidate, history, compat.Policy{Mode: branch.Mode, AllowRemoval: allowRemoval})
	})
	return verdict, err
}

// withHistory lends use a branch's current epoch, whose versions are loaded as it walks them.
func (s scope) withHistory(ctx context.Context, branch *model.Branch, use func(compat.History)) error {
	head, err := s.version(ctx, branch, 0)
	if err != nil {
		return err
	}
	use(compat.History{Head: head.forCompat(), Earlier: func(yield func(compat.Version) bool) {
		for number := branch.Head.Number - 1; number >= branch.EpochStart; number-- {
			if err = ctx.Err(); err != nil {
				return
			}
			earlier := compat.Version{Number: number}
			if earlier.Schema, err = s.view.LoadUncached(ctx, branch, number); err != nil || !yield(earlier) {
				return
			}
		}
	}})
	return err
}

func (r *Result) forCompat() compat.Version {
	return compat.Version{Number: r.Version.Number, Schema: r.Schema.Parsed}
}

// apply passes a move through the gate, and returns the change that makes it.
func (s scope) apply(m move) (*Result, error) {
	gated := m.verdict.Findings.Rules(schema.Gated)
	newEpoch := m.newEpoch || m.approval.given() && len(gated) > 0
	if err := m.settle(gated, newEpoch); err != nil {
		return nil, err
	}

	note := model.Note{Author: s.caller.Name, Message: m.message, Reason: m.approval.Reason, Acknowledged: gated}
	if m.from != nil {
		note.SourceBranch, note.SourceVersion = m.from.Branch, m.from.Number
	}
	change := store.NewMutation(s.stream, m.kind, m.branch.Name, note)
	change.Schema = m.schema
	version := &model.Version{Number: 1, Fingerprint: m.schema.Fingerprint, StartsEpoch: newEpoch}
	if head := m.branch.Head; head != nil {
		version.Number, version.Epoch, version.KeySchemaID = head.Number+1, head.Epoch, head.KeySchemaID
	}
	if newEpoch {
		version.Epoch, version.KeySchemaID, m.branch.EpochStart = version.Epoch+1, 0, version.Number
		if key := m.schema.Parsed.KeySchema(); key != nil {
			change.KeySchema = model.NewSchema(key)
		}
	}
	change.Event.Attach(version)
	m.branch.FirstVersion = cmp.Or(m.branch.FirstVersion, version.Number)
	m.branch.Head = version
	return &Result{
		Stream: change.Stream, Branch: change.PutBranch(m.branch), Version: version, Schema: m.schema,
		Created: true, Verdict: m.verdict, change: change,
	}, nil
}

// settle completes the verdict, and returns an error unless the move may pass.
func (m *move) settle(gated []string, newEpoch bool) error {
	findings := m.verdict.Findings
	if newEpoch {
		compat.Excuse(findings)
	}
	if m.source != nil {
		m.source.Locate(findings)
		findings = append(findings, m.source.Findings...)
	}
	findings.Sort()
	m.verdict.Findings = findings

	unacknowledged := slices.ContainsFunc(gated, func(rule string) bool { return !slices.Contains(m.approval.Acknowledge, rule) })
	if unacknowledged {
		return &RefusedError{m.verdict, fmt.Sprintf(`To start a new epoch, which consumers must replay, %s with acknowledge ["%s"] and a reason.`,
			m.remedy, strings.Join(gated, `", "`))}
	}
	if err := m.approval.allFired(gated); err != nil {
		return err
	}
	if findings.Has(schema.Breaking) {
		return &RefusedError{Verdict: m.verdict}
	}
	for i := range findings {
		if findings[i].Severity == schema.Gated {
			findings[i].Hint = "this was acknowledged"
		}
	}
	return nil
}

// allFired refuses a blanket approval, which would let through a change that nobody has seen.
func (a Approval) allFired(gated []string) error {
	for _, rule := range a.Acknowledge {
		if !slices.Contains(gated, rule) {
			return Invalid("acknowledge", "lists %s, which is not a GATED rule that this change breaks; list exactly %q", text.Quote(rule), gated)
		}
	}
	return nil
}

// expectHead fails unless expected is 0 or the number of the head.
func expectHead(head Ref, expected int32) error {
	if expected == 0 || expected == head.Number {
		return nil
	}
	return errorf(Outdated, "HEAD_MOVED", "the head of %s@%s is version %d, not %d; look at what has changed, and try again",
		head.Stream, head.Branch, head.Number, expected)
}

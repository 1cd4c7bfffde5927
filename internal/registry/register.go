package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// Registration asks for a schema to become a branch's head.
type Registration struct {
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
	// Exceptions may waive, and never acknowledge: only a reset does that.
	Exceptions
}

// Register makes a schema the head. If it is the head already, nothing is written.
func (r *Registry) Register(ctx context.Context, caller *auth.Caller, req Registration) (*Outcome, error) {
	return r.register(ctx, caller, req, false)
}

// Check returns the verdict that [Registry.Register] would reach. A refusal is not an error.
func (r *Registry) Check(ctx context.Context, caller *auth.Caller, req Registration) (Verdict, error) {
	verdict, err := verdictOf(r.register(ctx, caller, req, true))
	if isNew := verdict.Against.Number == 0 && verdict.Findings.Allowed(); isNew && err == nil {
		verdict.Changes = compat.Diff(&schema.Schema{}, req.Schema.Schema)
	}
	return verdict, err
}

func verdictOf(outcome *Outcome, err error) (Verdict, error) {
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused.Verdict, nil
	}
	if err != nil {
		return Verdict{}, err
	}
	return outcome.Verdict, nil
}

func (r *Registry) register(ctx context.Context, caller *auth.Caller, req Registration, checkOnly bool) (*Outcome, error) {
	if err := firstOf(checkBranchRef(req.Stream, req.Branch), checkText("message", req.Message),
		checkNumber("expected_version", req.ExpectedVersion), checkSchema(req.Schema)); err != nil {
		return nil, err
	}
	role, err := req.role(), req.check()
	if checkOnly {
		role, err = auth.Reader, req.checkForm()
	}
	if err != nil {
		return nil, err
	}
	candidate := model.NewSchema(req.Schema.Schema)
	return write(ctx, r, caller, req.Stream, checkOnly, func(s *scope) (*Outcome, error) {
		// Naming another branch must not make it the new stream's default for ever.
		if s.stream == nil && req.AllowMissing && (req.Branch == "" || req.Branch == DefaultBranch) {
			if err := firstOf(s.permit(role, DefaultBranch), expectHead(Ref{Stream: s.name, Branch: DefaultBranch}, req.ExpectedVersion)); err != nil {
				return nil, err
			}
			return s.create(NewStream{Branch: DefaultBranch, Mode: compat.DefaultMode, Schema: req.Schema, Message: req.Message}, candidate, req.Exceptions)
		}
		branch, err := s.liveBranch(role, req.Branch)
		if err != nil {
			return nil, err
		}
		return r.registerOn(ctx, s, branch, candidate, req)
	})
}

func (r *Registry) registerOn(ctx context.Context, s *scope, branch *model.Branch, candidate *model.Schema, req Registration) (*Outcome, error) {
	head := refOf(branch.Head)
	if req.Reuse || branch.Head.Fingerprint == candidate.Fingerprint {
		switch found, err := r.find(ctx, branch, candidate); {
		case err != nil:
			return nil, err
		case found.standing == retracted:
			return nil, found.errRetracted()
		case found.standing == live:
			return &Outcome{Version: found.Version, Verdict: Verdict{Against: head, Findings: req.Schema.Findings}}, checkWaivedAlready(req.Waive, found.Version)
		}
	}
	if err := expectHead(head, req.ExpectedVersion); err != nil {
		return nil, err
	}
	verdict, err := s.judge(ctx, branch, candidate, req.AllowRemoval)
	if err != nil {
		return nil, err
	}
	outcome, err := s.apply(move{
		kind: model.VersionRegistered, branch: *branch, schema: candidate, source: req.Schema, verdict: verdict,
		exceptions: req.Exceptions, message: req.Message,
		remedy: fmt.Sprintf("call ResetBranch for this schema at expected_version %d,", head.Number),
	})
	if refused, ok := errors.AsType[*RefusedError](err); ok && !refused.InvalidSchema() {
		return nil, r.explainOldCopy(ctx, s, branch, candidate, refused)
	}
	return outcome, err
}

// checkWaivedAlready keeps a waiver from being dropped in silence when its schema is there already. If
// that version has the waiver, the call is only being repeated.
func checkWaivedAlready(waive []string, existing Version) error {
	for _, finding := range waive {
		if !slices.Contains(existing.Waived, finding) {
			return Invalid("waive", "lists %s, but the schema is that of version %d, and a waiver goes with a change; give it with the next one",
				text.Quote(finding), existing.Number)
		}
	}
	return nil
}

// explainOldCopy returns a refusal with other advice if its schema is from an earlier epoch. The
// usual advice, a reset, would undo whatever ended that epoch.
func (r *Registry) explainOldCopy(ctx context.Context, s *scope, branch *model.Branch, candidate *model.Schema, refused *RefusedError) error {
	// A branch that is still in its first epoch goes on from its parent's epochs.
	lineage := branch
	if parent, err := s.parentOf(branch, auth.Reader); branch.EpochStart == 1 && err == nil && branch.ParentVersion >= parent.EpochStart {
		lineage = parent
	}
	if lineage.EpochStart == 1 {
		return refused
	}
	found, err := r.find(ctx, lineage, candidate)
	if err != nil {
		return err
	}
	if found.standing == absent || found.Number >= lineage.EpochStart {
		return refused
	}
	refused.OldVersion = found.Number
	refused.Remedy = ""
	advice := found.oldCopy()
	if lineage != branch {
		advice = "on " + lineage.Name + ", " + advice
	}
	for i := range refused.Findings {
		if f := &refused.Findings[i]; f.Severity != schema.Warning {
			f.Hint = advice
		}
	}
	return refused
}

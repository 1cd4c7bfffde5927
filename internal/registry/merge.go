package registry

import (
	"context"
	"fmt"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
)

// Merge asks for a branch's changes to be applied to its parent, or a parent's to its branch.
type Merge struct {
	Stream, Source string
	// Target is the source's parent if it is empty.
	Target string
	// SourceVersion is the source's head if it is 0.
	SourceVersion int32
	// ExpectedVersion, unless 0, must be the target's head.
	ExpectedVersion int32
	AllowRemoval    bool
	Acknowledgement
	Message      string
	ValidateOnly bool
}

func (req Merge) check() error {
	const why = " with acknowledge, since an acknowledgement holds for two given versions"
	return firstOf(CheckStreamName(req.Stream), checkBranchOrDefault("source", req.Source), checkBranchOrDefault("target", req.Target),
		checkNumber("source_version", req.SourceVersion), checkNumber("expected_version", req.ExpectedVersion),
		checkText("message", req.Message), req.Acknowledgement.check(),
		required("source_version", !req.given() || req.SourceVersion > 0, why),
		required("expected_version", !req.given() || req.ExpectedVersion > 0, why))
}

// Merge makes a three-way merge, and passes the result through the target's gate.
func (r *Registry) Merge(ctx context.Context, caller *auth.Caller, req Merge) (*Outcome, error) {
	return r.merge(ctx, caller, req, req.role())
}

// CheckMerge returns the verdict that [Registry.Merge] would reach. A refusal is not an error.
func (r *Registry) CheckMerge(ctx context.Context, caller *auth.Caller, req Merge) (Verdict, error) {
	req.ValidateOnly = true
	return verdictOf(r.merge(ctx, caller, req, auth.Reader))
}

func (r *Registry) merge(ctx context.Context, caller *auth.Caller, req Merge, role auth.Role) (*Outcome, error) {
	if err := req.check(); err != nil {
		return nil, err
	}
	return write(ctx, r, caller, req.Stream, req.ValidateOnly, func(s *scope) (*Outcome, error) {
		pair, err := s.pair(req, role)
		if err != nil {
			return nil, err
		}
		source, err := s.version(ctx, pair.source, req.SourceVersion)
		if err != nil {
			return nil, err
		}
		head, err := s.version(ctx, pair.target, 0)
		if err != nil {
			return nil, err
		}
		base, err := s.mergeBase(ctx, pair, source)
		if err != nil {
			return nil, err
		}
		if base == nil {
			return unchanged(source, head), nil
		}
		if err := expectHead(head.Ref(), req.ExpectedVersion); err != nil {
			return nil, err
		}
		outcome, err := s.combine(ctx, req, *base, source, head)
		if err != nil {
			return nil, err
		}
		pair.recordBase(s.mutation, source.Number, outcome.Version.Number)
		return outcome, nil
	})
}

// A pair is a branch and its parent, in the direction of a merge.
type pair struct {
	source, target *model.Branch
	// upward is set when the source is the child.
	upward bool
}

func (s *scope) pair(req Merge, role auth.Role) (p pair, err error) {
	if p.source, err = s.liveBranch(auth.Reader, req.Source); err != nil {
		return p, err
	}
	if req.Target == "" {
		p.target, err = s.parentOf(p.source, role)
	} else {
		p.target, err = s.liveBranch(role, req.Target)
	}
	if err != nil {
		return p, err
	}
	upward, downward := p.source.Parent == p.target.Name, p.target.Parent == p.source.Name
	if !upward && !downward {
		return p, errorf(Precondition, "BRANCHES_UNRELATED",
			"a merge runs between a branch and its parent, and neither of %s and %s was made from the other", p.source.Name, p.target.Name)
	}
	// Each is the other's parent if one was deleted and made again from its child. The newer tie holds.
	p.upward = upward && (!downward || p.source.CreateTime.After(p.target.CreateTime))
	return p, nil
}

func (p pair) child() *model.Branch {
	if p.upward {
		return p.source
	}
	return p.target
}

// mergeBase returns the version from which the source's changes count, or nil if there are none
// since the two were last joined.
func (s *scope) mergeBase(ctx context.Context, p pair, source Version) (*Version, error) {
	last := p.child().Base
	if parent := s.stream.Branches[p.child().Parent]; last.ParentVersion < parent.FirstVersion {
		return nil, errorf(Precondition, "PARENT_REPLACED", "%s was deleted and made again, so it shares no history with %s; reset %[2]s from its parent, or make a new branch",
			parent.Name, p.child().Name)
	}
	sourceThen, targetThen := last.ParentVersion, last.ChildVersion
	if p.upward {
		sourceThen, targetThen = targetThen, sourceThen
	}
	wasSource := last.IsChild == p.upward // the last merge ran in the same direction
	switch {
	case wasSource && source.Number <= sourceThen:
		return nil, nil
	case wasSource:
		base, err := s.version(ctx, p.source, sourceThen)
		return &base, err
	case source.Number < sourceThen: // it lacks what the base brought, which would look like a removal
		return nil, errorf(Precondition, "SOURCE_VERSION_TOO_OLD", "%s is from before %s last took changes from %s; merge version %d or a later one",
			source.Ref(), p.source.Name, p.target.Name, sourceThen)
	}
	base, err := s.version(ctx, p.target, targetThen)
	if err == nil && source.Number == sourceThen && base.Fingerprint == source.Fingerprint {
		return nil, nil // the source is still a plain copy
	}
	return &base, err
}

// recordBase makes the source's version that was merged the base of the pair's next merge.
func (p pair) recordBase(m *store.Mutation, source, target int32) {
	child := *m.Stream.Branches[p.child().Name]
	child.Base = model.MergeBase{ParentVersion: source, ChildVersion: target}
	if p.upward {
		child.Base = model.MergeBase{ParentVersion: target, ChildVersion: source, IsChild: true}
	}
	m.PutBranch(child)
}

// unchanged returns the outcome of a merge that leaves the target's head as it is.
func unchanged(source, head Version) *Outcome {
	return &Outcome{Version: head, Verdict: Verdict{Against: head.Ref(), Source: source.Ref()}}
}

// combine starts the mutation that merges source into head. It has no version if head has it all.
func (s *scope) combine(ctx context.Context, req Merge, base, source, head Version) (*Outcome, error) {
	merged, findings := compat.Merge(base.Schema.Parsed, source.Schema.Parsed, head.Schema.Parsed)
	if merged == nil {
		return nil, &RefusedError{Verdict: Verdict{Against: head.Ref(), Source: source.Ref(), Findings: findings}}
	}
	candidate := model.NewSchema(merged)
	if candidate.Fingerprint == head.Fingerprint {
		s.mutate(model.BranchMerged, head.Branch, model.Note{Message: req.Message, SourceBranch: source.Branch, SourceVersion: source.Number})
		return unchanged(source, head), req.allFired(nil)
	}
	verdict, err := s.judge(ctx, head.On, merged, req.AllowRemoval)
	if err != nil {
		return nil, err
	}
	verdict.Source = source.Ref()
	verdict.Findings = append(verdict.Findings, findings...)
	return s.apply(move{
		kind: model.BranchMerged, branch: *head.On, schema: candidate, from: source.Version,
		verdict: verdict, acknowledgement: req.Acknowledgement, message: req.Message,
		remedy: fmt.Sprintf("repeat the call at source_version %d and expected_version %d,", source.Number, head.Number),
	})
}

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
	Approval
	Message      string
	ValidateOnly bool
}

func (req Merge) check() error {
	const why = " with acknowledge, since an approval holds for two given versions"
	return firstOf(CheckStreamName(req.Stream), checkBranchOrDefault("source", req.Source), checkBranchOrDefault("target", req.Target),
		checkNumber("source_version", req.SourceVersion), checkNumber("expected_version", req.ExpectedVersion),
		checkText("message", req.Message), req.Approval.check(),
		required("source_version", !req.given() || req.SourceVersion > 0, why),
		required("expected_version", !req.given() || req.ExpectedVersion > 0, why))
}

// Merge makes a three-way merge, and passes the result through the target's gate.
func (r *Registry) Merge(ctx context.Context, caller *auth.Caller, req Merge) (*Result, error) {
	return r.merge(ctx, caller, req, req.role())
}

// CheckMerge returns the verdict that [Registry.Merge] would reach. A refusal is not an error.
func (r *Registry) CheckMerge(ctx context.Context, caller *auth.Caller, req Merge) (Verdict, error) {
	req.ValidateOnly = true
	return verdictOf(r.merge(ctx, caller, req, auth.Reader))
}

func (r *Registry) merge(ctx context.Context, caller *auth.Caller, req Merge, role auth.Role) (*Result, error) {
	if err := req.check(); err != nil {
		return nil, err
	}
	return r.write(ctx, caller, req.Stream, req.ValidateOnly, func(s scope) (*Result, error) {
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
		head.Verdict = Verdict{Against: RefOf(head.Version), Source: RefOf(source.Version)}
		base, err := s.mergeBase(ctx, pair, source)
		if err != nil {
			return nil, err
		}
		if base == nil {
			return head, nil // nothing is new
		}
		if err := expectHead(head.Against, req.ExpectedVersion); err != nil {
			return nil, err
		}
		result, err := s.combine(ctx, req, base, source, head)
		if err != nil {
			return nil, err
		}
		pair.record(result, source.Version.Number)
		return result, nil
	})
}

// A pair is a branch and its parent, in the direction of a merge.
type pair struct {
	source, target *model.Branch
	// upward is set when the source is the child.
	upward bool
}

func (s scope) pair(req Merge, role auth.Role) (p pair, err error) {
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
func (s scope) mergeBase(ctx context.Context, p pair, source *Result) (*Result, error) {
	last := p.child().Base
	if parent := s.stream.Branches[p.child().Parent]; last.ParentVersion < parent.FirstVersion {
		return nil, errorf(Precondition, "PARENT_REPLACED", "%s was deleted and made again, so it shares no history with %s; reset %[2]s from its parent, or make a new branch",
			parent.Name, p.child().Name)
	}
	sourceThen, targetThen := last.ParentVersion, last.ChildVersion
	if p.upward {
		sourceThen, targetThen = targetThen, sourceThen
	}
	switch wasSource, older := last.IsChild == p.upward, source.Version.Number < sourceThen; {
	case wasSource && source.Version.Number <= sourceThen:
		return nil, nil
	case wasSource:
		return s.version(ctx, p.source, sourceThen)
	case older: // it lacks what the base brought, which would look like a removal
		return nil, errorf(Precondition, "SOURCE_VERSION_TOO_OLD", "%s is from before %s last took changes from %s; merge version %d or a later one",
			RefOf(source.Version), p.source.Name, p.target.Name, sourceThen)
	}
	base, err := s.version(ctx, p.target, targetThen)
	if err == nil && source.Version.Number == sourceThen && base.Version.Fingerprint == source.Version.Fingerprint {
		return nil, nil // the source is still a plain copy
	}
	return base, err
}

// record makes the version that was merged the base of the pair's next merge.
func (p pair) record(result *Result, merged int32) {
	child := *result.change.Stream.Branches[p.child().Name]
	child.Base = model.MergeBase{ParentVersion: merged, ChildVersion: result.Version.Number}
	if p.upward {
		child.Base = model.MergeBase{ParentVersion: result.Version.Number, ChildVersion: merged, IsChild: true}
	}
	result.change.PutBranch(child)
}

// combine returns the change that merges source into head. It has no version if head has it all.
func (s scope) combine(ctx context.Context, req Merge, base, source, head *Result) (*Result, error) {
	merged, findings := compat.Merge(base.Schema.Parsed, source.Schema.Parsed, head.Schema.Parsed)
	if merged == nil {
		head.Findings = findings
		return nil, &RefusedError{Verdict: head.Verdict}
	}
	candidate := model.NewSchema(merged)
	if candidate.Fingerprint == head.Version.Fingerprint {
		head.change = store.NewMutation(s.stream, model.BranchMerged, head.Branch.Name, model.Note{
			Author: s.caller.Name, Message: req.Message, SourceBranch: source.Branch.Name, SourceVersion: source.Version.Number,
		})
		return head, req.allFired(nil)
	}
	verdict, err := s.judge(ctx, head.Branch, merged, req.AllowRemoval)
	if err != nil {
		return nil, err
	}
	verdict.Source, verdict.Findings = head.Source, append(verdict.Findings, findings...)
	return s.apply(move{
		kind: model.BranchMerged, branch: *head.Branch, schema: candidate, from: source.Version,
		verdict: verdict, approval: req.Approval, message: req.Message,
		remedy: fmt.Sprintf("repeat the call at source_version %d and expected_version %d,", source.Version.Number, head.Version.Number),
	})
}

package change

import (
	"context"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/schema"
)

const createBranchKind model.ChangeKind = "CREATE_BRANCH"

// CreateBranch asks for a branch that starts as a copy of a parent's version, or with Schema. It has no
// records yet, so only the GATED rules apply: against the parent's version and, if the name was in use
// before, against its last head.
type CreateBranch struct {
	Stream, Branch string
	Parent         string
	ParentVersion  int32
	Schema         *schema.Source
	Exceptions
	Message string
}

// StreamName implements [Change].
func (c CreateBranch) StreamName() string { return c.Stream }

// CheckForm implements [Change].
func (c CreateBranch) CheckForm() error {
	return fault.First(argument.StreamName(c.Stream), argument.BranchName("branch", c.Branch), argument.BranchOrDefault("parent", c.Parent),
		argument.Number("parent_version", c.ParentVersion), argument.Text("message", c.Message), c.checkLists(), checkOptionalSchema(c.Schema))
}

func (c CreateBranch) decide(ctx context.Context, s *state.Stream) (*Plan, error) {
	if err := s.Live(c.role(), c.Branch); err != nil {
		return nil, err
	}
	former := s.Branches.Get(c.Branch)
	if former != nil && !former.Deleted() {
		return nil, fault.New(fault.AlreadyExists, "BRANCH_EXISTS", "branch %s@%s exists; register a schema to change it", s.Name, c.Branch)
	}
	parent, err := s.LiveBranch(auth.Reader, c.Parent)
	if err != nil {
		return nil, err
	}
	origin, err := s.Version(ctx, parent, c.ParentVersion)
	if err != nil {
		return nil, err
	}
	if origin.Retracted() {
		return nil, fault.New(fault.Precondition, compat.VersionRetracted, "%s was retracted, so a branch from it could not be merged; start from a version that was not", origin.Ref())
	}
	h := newHead{
		kind: createBranchKind, event: model.BranchCreated, schema: origin.Schema, source: c.Schema, from: origin.Version,
		asked: c.Exceptions, forcesEpoch: true, message: c.Message, epochCall: repeatTheCall,
		branch: model.Branch{
			Name: c.Branch, Mode: parent.Mode, RequiredApprovals: 1, Parent: parent.Name, ParentVersion: origin.Number,
			Base: model.MergeBase{ParentVersion: origin.Number, ChildVersion: 1},
		},
	}
	if c.Schema != nil {
		h.schema = model.NewSchema(c.Schema.Schema)
		h.verdict = Verdict{Against: origin.Ref(), Findings: compat.Gate(h.schema.Parsed, origin.ForCompat())}
	}
	if former != nil {
		if err := inheritFromDeleted(ctx, s, &h, former); err != nil {
			return nil, err
		}
	}
	plan, err := h.plan(ctx, s)
	if err != nil {
		return nil, err
	}
	plan.claim(h.branch.GivenPlace.Topic)
	return plan, nil
}

// inheritFromDeleted makes a new branch carry on from the deleted one of its name.
func inheritFromDeleted(ctx context.Context, s *state.Stream, h *newHead, former *model.Branch) error {
	last, err := s.Version(ctx, former, 0)
	if err != nil {
		return err
	}
	h.branch.Head = former.Head
	h.branch.GivenPlace = former.GivenPlace
	h.branch.Retracted = former.Retracted
	h.branch.RequiredApprovals = former.RequiredApprovals
	if former.Protected() { // whose mode only a proposal changes
		h.branch.Mode = former.Mode
	}
	h.branch.Base.ChildVersion = former.Head.Number + 1
	if len(h.verdict.Findings) == 0 {
		h.verdict.Against = former.Head.Ref()
	}
	for _, f := range compat.Gate(h.schema.Parsed, last.ForCompat()) {
		f.Message = "against the deleted branch of this name, " + f.Message
		f.Hint = "choose another name, or acknowledge the rule"
		h.verdict.Findings = append(h.verdict.Findings, f)
	}
	return nil
}

func restoreCreateBranch(stream string, stored model.Change, given *schema.Source) Change {
	return CreateBranch{
		Stream: stream, Branch: stored.Branch, Parent: stored.SourceBranch, ParentVersion: stored.SourceVersion, Schema: given, Message: stored.Message,
	}
}

func summarizeCreateBranch(stored model.Change) string {
	return "create the branch from " + sourceOf(stored)
}

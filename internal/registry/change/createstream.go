package change

import (
	"cmp"
	"context"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/schema"
)

// CreateStream asks for a stream, with its default branch and version 1. Branch and Mode may be empty, for the defaults.
type CreateStream struct {
	Stream, Branch string
	Schema         *schema.Source
	Mode           compat.Mode
	Description    string
	Labels         map[string]string
	Message        string
}

// StreamName implements [Change].
func (c CreateStream) StreamName() string { return c.Stream }

// CheckForm implements [Change].
func (c CreateStream) CheckForm() error {
	return fault.First(argument.Branch(c.Stream, c.Branch), argument.Mode(c.Mode), argument.Text("description", c.Description),
		argument.Labels(c.Labels), argument.Text("message", c.Message), CheckSchema(c.Schema))
}

func (c CreateStream) decide(ctx context.Context, s *state.Stream) (*Plan, error) {
	role := auth.Writer
	if c.Mode != "" {
		role = auth.Admin
	}
	// The default branch is fixed for good, so a grant on some other branch must not choose it.
	on := cmp.Or(c.Branch, model.DefaultBranch)
	if on != model.DefaultBranch {
		on = auth.AllBranches
	}
	switch err := s.Permit(role, on); {
	case err != nil:
		return nil, err
	case s.Deleted():
		return nil, fault.New(fault.AlreadyExists, "STREAM_EXISTS", "stream %s is deleted, and its name stays taken; undelete it", s.Name)
	case s.Exists():
		return nil, fault.New(fault.AlreadyExists, "STREAM_EXISTS", "stream %s exists; register a schema to change it", s.Name)
	}
	return c.plan(ctx, s)
}

func (c CreateStream) plan(ctx context.Context, s *state.Stream) (*Plan, error) {
	branch := model.Branch{
		Name: cmp.Or(c.Branch, model.DefaultBranch), Mode: cmp.Or(c.Mode, compat.DefaultMode), RequiredApprovals: s.Settings.DefaultApprovals,
	}
	plan, err := newHead{
		event: model.StreamCreated, branch: branch, schema: model.NewSchema(c.Schema.Schema), source: c.Schema,
		verdict: Verdict{Against: model.Ref{Stream: s.Name, Branch: branch.Name}}, forcesEpoch: true, message: c.Message,
	}.plan(ctx, s)
	if err != nil {
		return nil, err
	}
	plan.unproposable = errNeedsNoProposal("a new stream")
	plan.claim(s.Name)
	plan.alsoWrite(func(m *store.Mutation, _ *Outcome) {
		m.Stream.DefaultBranch = branch.Name
		m.Stream.Description = c.Description
		m.Stream.Labels = c.Labels
	})
	return plan, nil
}

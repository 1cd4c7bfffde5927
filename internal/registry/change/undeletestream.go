package change

import (
	"context"
	"time"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
)

// UndeleteStream brings a deleted stream back as it was.
type UndeleteStream struct{ Stream, Reason string }

// StreamName implements [Change].
func (c UndeleteStream) StreamName() string { return c.Stream }

// CheckForm implements [Change].
func (c UndeleteStream) CheckForm() error {
	return fault.First(argument.StreamName(c.Stream), argument.Text("reason", c.Reason))
}

func (c UndeleteStream) decide(_ context.Context, s *state.Stream) (*Plan, error) {
	if err := s.Known(auth.Admin, auth.AllBranches); err != nil {
		return nil, err
	}
	if !s.Deleted() {
		return nil, fault.New(fault.AlreadyExists, "STREAM_EXISTS", "stream %s is not deleted", s.Name)
	}
	plan := &Plan{
		event: model.StreamUndeleted, note: model.Note{Reason: c.Reason},
		write: func(m *store.Mutation, _ grant, _ *Outcome) { m.Stream.DeleteTime = time.Time{} },
	}
	for _, branch := range s.Branches.All() {
		if !branch.Deleted() {
			plan.claim(branch.Place().Topic)
		}
	}
	return plan, nil
}

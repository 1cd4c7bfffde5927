package registry

import (
	"context"
	"time"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
)

// VersionAt returns the version that was a branch's head at a time, even if the branch is deleted now.
func (r *Registry) VersionAt(ctx context.Context, caller *auth.Caller, ref model.Ref, at time.Time) (state.Version, error) {
	if err := argument.Ref(ref); err != nil {
		return state.Version{}, err
	}
	if ref.Number != 0 {
		return state.Version{}, fault.Invalid("at_time", "may not be given with a version's number")
	}
	now, err := r.streams.now(ctx)
	if err != nil {
		return state.Version{}, err
	}
	s := now.state(caller, ref.Stream)
	branch, err := s.Branch(auth.Reader, ref.Branch)
	if err != nil {
		return state.Version{}, err
	}
	events, err := r.store.StateAt(ctx, s.Name, branch.Name, at, now.Position.Revision)
	if err != nil {
		return state.Version{}, err
	}
	when := at.UTC().Format(time.RFC3339Nano)
	var number int32
	for _, e := range events {
		if e.Kind == model.StreamDeleted || e.Kind == model.BranchDeleted {
			return state.Version{}, fault.New(fault.NotFound, "VERSION_NOT_FOUND", "%s@%s had no head at %s: %s was deleted at %s",
				s.Name, branch.Name, when, model.Ref{Stream: e.Stream, Branch: e.Branch}, e.Time.Format(time.RFC3339Nano))
		}
		if e.Version != nil {
			number = e.Version.Number
		}
	}
	if number == 0 {
		first, err := now.View.Version(ctx, branch, 1)
		if err != nil {
			return state.Version{}, err
		}
		return state.Version{}, fault.New(fault.NotFound, "VERSION_NOT_FOUND", "%s@%s did not exist at %s; it was created at %s",
			s.Name, branch.Name, when, first.Time.UTC().Format(time.RFC3339Nano))
	}
	return s.Version(ctx, branch, number)
}

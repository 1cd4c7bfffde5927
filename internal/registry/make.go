package registry

import (
	"context"
	"errors"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
)

// Make passes a change through the gate and, unless it is a dry run, commits it.
func (r *Registry) Make(ctx context.Context, caller *auth.Caller, c change.Change, dryRun bool) (*change.Outcome, error) {
	if err := change.CheckComplete(c); err != nil {
		return nil, err
	}
	var outcome *change.Outcome
	err := r.writer.write(ctx, caller, c.StreamName(), dryRun, func(s *state.Stream) (_ *store.Mutation, err error) {
		if outcome, err = change.Make(ctx, s, c); err != nil {
			return nil, err
		}
		if p := outcome.Landed; p != nil && p.Group.Size > 0 {
			return nil, errLandsTogether(p)
		}
		return mutationOf(ctx, outcome)
	})
	return outcome, err
}

// mutationOf returns all that there is to commit for an outcome.
func mutationOf(ctx context.Context, outcome *change.Outcome) (*store.Mutation, error) {
	if err := outcome.CloseStale(ctx); err != nil {
		return nil, err
	}
	return outcome.Mutation()
}

// Check returns the verdict that [Registry.Make] would reach, to anyone who may read what the change is
// about. A refusal is not an error.
func (r *Registry) Check(ctx context.Context, caller *auth.Caller, c change.Change) (change.Verdict, error) {
	if err := c.CheckForm(); err != nil {
		return verdictOf(nil, err)
	}
	s, err := r.streams.current(ctx, caller, c.StreamName())
	if err != nil {
		return change.Verdict{}, err
	}
	return verdictOf(change.Make(ctx, s.RequiringAtMost(auth.Reader), c))
}

func verdictOf(outcome *change.Outcome, err error) (change.Verdict, error) {
	if refused, ok := errors.AsType[*change.RefusedError](err); ok {
		return refused.Verdict, nil
	}
	if waiting, ok := errors.AsType[*change.RekeyError](err); ok { // the gate allows it, and only its topic is yet to be chosen
		return waiting.Verdict, nil
	}
	if err != nil {
		return change.Verdict{}, err
	}
	return outcome.Verdict, nil
}

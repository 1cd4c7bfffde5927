// Package change has each kind of change to a stream, as one type in one file. A change decides a [Plan]
// from the stream's state, and stores nothing. Checking, committing, proposing, landing and batches all
// work from that plan.
package change

import (
	"context"
	"fmt"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/schema"
)

// A Change is a caller's request to alter one stream.
type Change interface {
	// StreamName names that stream.
	StreamName() string
	// CheckForm returns an error if an argument is malformed.
	CheckForm() error
	decide(ctx context.Context, s *state.Stream) (*Plan, error)
}

// A directChecker is a change that needs more arguments to be made directly than to be checked or proposed,
// such as a reason and the head that its caller has looked at. A proposal has those of its own.
type directChecker interface{ checkDirect() error }

// CheckComplete returns an error unless a change has all that it needs to be made directly.
func CheckComplete(c Change) error {
	err := c.CheckForm()
	if direct, ok := c.(directChecker); ok && err == nil {
		return direct.checkDirect()
	}
	return err
}

// A kind is a sort of change that a proposal can stand for.
type kind struct {
	// restore returns the change that a proposal has stored. given is the schema that came with it, or nil.
	restore func(stream string, stored model.Change, given *schema.Source) Change
	// summarize says what the change would do.
	summarize func(stored model.Change) string
}

var kinds = map[model.ChangeKind]kind{
	registerKind:     {restoreRegister, summarizeRegister},
	mergeKind:        {restoreMerge, summarizeMerge},
	resetKind:        {restoreReset, summarizeReset},
	revertKind:       {restoreRevert, summarizeRevert},
	createBranchKind: {restoreCreateBranch, summarizeCreateBranch},
	updateBranchKind: {restoreUpdateBranch, summarizeUpdateBranch},
	deleteBranchKind: {restoreDeleteBranch, summarizeDeleteBranch},
	deleteStreamKind: {restoreDeleteStream, summarizeDeleteStream},
	declareKind:      {restoreDeclare, summarizeDeclare},
	setPlaceKind:     {restoreSetPlace, summarizeSetPlace},
	retireKind:       {restoreRetire, summarizeRetire},
}

// Decide returns the plan of a change whose form has been checked.
func Decide(ctx context.Context, s *state.Stream, c Change) (*Plan, error) {
	if err := CheckLevel(s); err != nil {
		return nil, err
	}
	plan, err := c.decide(ctx, s)
	if err != nil {
		return nil, err
	}
	for _, topic := range plan.outcome.Claims {
		if err := s.CheckTopicFree(topic); err != nil {
			return nil, err
		}
	}
	plan.stream = s
	return plan, nil
}

// Make decides a change, and passes its plan through the gate. It is for the caller to commit the outcome.
func Make(ctx context.Context, s *state.Stream, c Change) (*Outcome, error) {
	plan, err := Decide(ctx, s, c)
	if err != nil {
		return nil, err
	}
	return plan.make()
}

// CheckLevel refuses to decide anything about a stream that has rules which this release does not know.
// The database would refuse the commit too, but along with the others in its transaction.
func CheckLevel(s *state.Stream) error {
	// A stranger gets the usual refusal, which does not say whether the stream exists.
	if s.Level > model.KnownLevel && s.Caller.CanSomewhereIn(auth.Reader, s.Name) {
		return fault.New(fault.Unavailable, "SERVER_TOO_OLD", "stream %s uses something from a newer release; try another server, or upgrade this one", s.Name)
	}
	return nil
}

// restore returns the change that a proposal stands for.
func restore(ctx context.Context, s *state.Stream, stored model.Change) (Change, error) {
	kind, known := kinds[stored.Kind]
	if !known {
		return nil, fmt.Errorf("a proposal has the unknown kind %q", stored.Kind)
	}
	if stored.Schema == (schema.Fingerprint{}) || stored.Copied {
		return kind.restore(s.Name, stored, nil), nil
	}
	given, err := s.Unnumbered(ctx, stored.Schema)
	if err != nil {
		return nil, err
	}
	return kind.restore(s.Name, stored, &schema.Source{Schema: given.Parsed}), nil
}

// Summary says what a proposal's change would do.
func Summary(stored model.Change) string {
	if kind, known := kinds[stored.Kind]; known {
		return kind.summarize(stored)
	}
	return string(stored.Kind)
}

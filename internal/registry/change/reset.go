package change

import (
	"context"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/schema"
)

const resetKind model.ChangeKind = "RESET_BRANCH"

// maxAwaitedKey is in bytes.
const maxAwaitedKey = 200

// Reset asks for a new epoch: with Schema, with the parent's head, or else with the branch's own.
type Reset struct {
	Stream, Branch string
	Schema         *schema.Source
	FromParent     bool
	Exceptions
	// ExpectedVersion must be the head, since an acknowledgement holds for one head only.
	ExpectedVersion int32
	// ExpectedParentVersion, unless 0, must be the head of the parent that is copied.
	ExpectedParentVersion int32
	Message               string
	// AwaitedKey, unless empty, stands for the other key that producers get. The new epoch then has no key id.
	AwaitedKey  string
	Destination Destination
}

// StreamName implements [Change].
func (c Reset) StreamName() string { return c.Stream }

// CheckForm implements [Change].
func (c Reset) CheckForm() error {
	if c.FromParent && c.Schema != nil {
		return fault.Invalid("from_parent", "and a schema cannot both be given")
	}
	return fault.First(argument.Branch(c.Stream, c.Branch), argument.Text("message", c.Message), c.checkLists(), checkOptionalSchema(c.Schema),
		argument.TextUpTo("awaited_key", c.AwaitedKey, maxAwaitedKey), c.Destination.CheckForm())
}

func (c Reset) checkDirect() error {
	return fault.First(c.Exceptions.checkDirect(),
		argument.Required("reason", c.hasReason(), ": say why consumers must replay"),
		argument.Required("expected_version", c.ExpectedVersion > 0, ": give the number of the head that you have looked at"))
}

func (c Reset) decide(ctx context.Context, s *state.Stream) (*Plan, error) {
	branch, err := s.LiveBranch(auth.Admin, c.Branch)
	if err != nil {
		return nil, err
	}
	if err := expectHead(branch.Head.Ref(), c.ExpectedVersion); err != nil {
		return nil, err
	}
	h := newHead{
		kind: resetKind, event: model.BranchReset, branch: *branch, source: c.Schema,
		asked: c.Exceptions, forcesEpoch: true, isException: true, message: c.Message, epochCall: repeatTheCall, awaitedKey: c.AwaitedKey,
	}
	if err := c.chooseSchema(ctx, s, &h); err != nil {
		return nil, err
	}
	if h.verdict, err = judge(ctx, s, branch, h.schema, false); err != nil {
		return nil, err
	}
	plan, err := h.plan(ctx, s)
	if err != nil {
		return nil, err
	}
	if plan.destination = c.Destination; c.Destination != (Destination{}) {
		plan.unproposable = fault.Invalid("place", "and in_place cannot be proposed; give them when the proposal lands")
	}
	return plan, nil
}

func (c Reset) chooseSchema(ctx context.Context, s *state.Stream, h *newHead) (err error) {
	if c.Schema != nil {
		h.schema = model.NewSchema(c.Schema.Schema)
		return nil
	}
	origin := &h.branch
	if c.FromParent {
		if origin, err = s.ParentOf(origin, auth.Reader); err != nil {
			return err
		}
		if err := expectHead(origin.Head.Ref(), c.ExpectedParentVersion); err != nil {
			return err
		}
		h.from = origin.Head
		h.branch.Base = model.MergeBase{ParentVersion: origin.Head.Number, ChildVersion: h.branch.Head.Number + 1}
	}
	copied, err := s.Version(ctx, origin, 0)
	h.schema = copied.Schema
	return err
}

func restoreReset(stream string, stored model.Change, given *schema.Source) Change {
	return Reset{
		Stream: stream, Branch: stored.Branch, Schema: given, FromParent: stored.SourceBranch != "", ExpectedParentVersion: stored.SourceVersion,
		Message: stored.Message, AwaitedKey: stored.Place.AwaitedKey,
	}
}

func summarizeReset(stored model.Change) string {
	summary := "reset the branch"
	if stored.SourceBranch != "" {
		summary += " to " + sourceOf(stored)
	}
	if stored.Place.AwaitedKey != "" {
		summary += " and change its key"
	}
	return withEpoch(summary, stored)
}

package change

import (
	"context"
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

const setPlaceKind model.ChangeKind = "SET_PLACE"

// SetPlace gives a branch's place each member that is not blank in Place. To fill a blank only records a
// fact. To change a known member moves rows, so that is gated, and starts an epoch.
type SetPlace struct {
	Stream, Branch string
	Place          compat.Place
	// ExpectedEpoch and ExpectedVersion, unless 0, must be the head's.
	ExpectedEpoch, ExpectedVersion int32
	// IsFilled, which goes with no Place, says that the topic which was being filled is whole.
	IsFilled bool
	Exceptions
}

// StreamName implements [Change].
func (c SetPlace) StreamName() string { return c.Stream }

// CheckForm implements [Change].
func (c SetPlace) CheckForm() error {
	if c.Place.IsFilling || c.Place.TakesAnySchema || c.Place.CopiedOffsets != 0 {
		return fault.Invalid("place.filling_topic", "cannot be set, nor takes_any_schema or copied_offsets; only a reset gives those")
	}
	return fault.First(argument.Branch(c.Stream, c.Branch), checkPlace(c.Place), c.checkLists(),
		argument.Required("place", c.Place.IsZero() == c.IsFilled, ": give its topic, partitions, partitioner or key_id, or else filled"),
		argument.Required("expected_epoch", !c.IsFilled || c.ExpectedEpoch > 0, " with filled"),
		argument.Number("expected_epoch", c.ExpectedEpoch), argument.Number("expected_version", c.ExpectedVersion))
}

func checkPlace(p compat.Place) error {
	if p.AwaitedKey != "" {
		return fault.Invalid("place.awaited_key", "cannot be set; only a reset gives one")
	}
	if p.Former != "" {
		return fault.Invalid("place.former_topics", "cannot be set")
	}
	if p.Partitioner != "" && !slices.Contains(compat.Partitioners(), p.Partitioner) {
		return fault.Invalid("place.partitioner", "%s is not one of %v", text.Quote(string(p.Partitioner)), compat.Partitioners())
	}
	if p.Topic != "" {
		if err := argument.Topic("place.topic", p.Topic); err != nil {
			return err
		}
	}
	return fault.First(argument.Number("place.partitions", p.Partitions), argument.Number("place.key_id", p.KeyID), checkNext(p.Next))
}

func checkNext(next compat.NextTopic) error {
	const longest = 64
	if next == (compat.NextTopic{}) {
		return nil
	}
	return fault.First(argument.Topic("place.next.topic", next.Topic), argument.Name("place.next.run", next.Run, longest, "-"),
		argument.TextUpTo("place.next.topic_id", next.TopicID, longest))
}

func (c SetPlace) checkDirect() error {
	return fault.First(c.Exceptions.checkDirect(),
		argument.Required("expected_version", !c.acknowledges() || c.ExpectedVersion > 0, " with acknowledge: give the number of the head that you have looked at"))
}

func (c SetPlace) decide(ctx context.Context, s *state.Stream) (*Plan, error) {
	branch, err := s.LiveBranch(c.role(), c.Branch)
	if err != nil {
		return nil, err
	}
	if c.ExpectedEpoch != 0 && c.ExpectedEpoch != branch.Head.Epoch {
		return nil, fault.New(fault.Outdated, "EPOCH_MOVED", "%s@%s is in epoch %d, not %d; look at what has changed, and try again",
			s.Name, branch.Name, branch.Head.Epoch, c.ExpectedEpoch)
	}
	if c.IsFilled && branch.GivenPlace.IsFilling {
		return c.endFilling(ctx, s, *branch)
	}
	given := c.Place
	if given.Next, err = claimNext(s, given.Next, branch.GivenPlace.Next); err != nil {
		return nil, err
	}
	news := newsIn(given, branch.Place())
	if news.IsZero() {
		return unchanged(Outcome{Verdict: Verdict{Against: branch.Head.Ref()}, Branch: branch}), nil
	}
	if err := expectHead(branch.Head.Ref(), c.ExpectedVersion); err != nil {
		return nil, err
	}
	var plan *Plan
	if changed, findings := compat.GatePlace(news, knownPlace(branch), branch.Head.Number); changed.IsZero() {
		plan = c.fill(*branch, news)
	} else if plan, err = c.move(ctx, s, *branch, news, changed, findings); err != nil {
		return nil, err
	}
	plan.claim(news.Topic)
	return plan, nil
}

// newsIn returns the members of a given place that differ from the present one's.
func newsIn(given, present compat.Place) compat.Place {
	return compat.Place{
		Topic:       unlessEqual(given.Topic, present.Topic),
		Partitions:  unlessEqual(given.Partitions, present.Partitions),
		Partitioner: unlessEqual(given.Partitioner, present.Partitioner),
		KeyID:       unlessEqual(given.KeyID, present.KeyID),
		Next:        unlessEqual(given.Next, present.Next),
	}
}

func unlessEqual[T comparable](given, present T) (blank T) {
	if given == present {
		return blank
	}
	return given
}

// knownPlace leaves out a default topic, which is only a guess until a producer has got a key id there.
func knownPlace(branch *model.Branch) compat.Place {
	if branch.GivenPlace.KeyID == 0 {
		return branch.GivenPlace
	}
	return branch.Place()
}

// fill returns the plan that only fills blanks.
func (c SetPlace) fill(branch model.Branch, news compat.Place) *Plan {
	branch.GivenPlace = branch.GivenPlace.With(news)
	return &Plan{
		outcome: Outcome{Verdict: Verdict{Against: branch.Head.Ref()}},
		asked:   c.Exceptions, unproposable: errNeedsNoProposal("filling a blank of the place"),
		event: model.PlaceSet, branch: branch.Name, note: model.Note{Message: "filled in " + news.String(), Reason: c.Reason},
		write: func(m *store.Mutation, _ grant, o *Outcome) {
			o.Branch = m.PutBranch(branch)
			m.Event.Place = branch.Place()
		},
	}
}

// move returns the plan that starts an epoch in another place, with the head's schema.
func (c SetPlace) move(ctx context.Context, s *state.Stream, branch model.Branch, news, changed compat.Place, findings schema.Findings) (*Plan, error) {
	head, err := s.Version(ctx, &branch, 0)
	if err != nil {
		return nil, err
	}
	left := branch.Place()
	branch.GivenPlace = branch.GivenPlace.With(news)
	if changed.Topic != "" {
		branch.GivenPlace = branch.GivenPlace.After(left)
		branch.GivenPlace.CopiedOffsets = 0
	}
	plan, err := newHead{
		kind: setPlaceKind, event: model.BranchReset, branch: branch, schema: head.Schema,
		verdict: Verdict{Against: head.Ref(), Findings: findings}, asked: c.Exceptions, message: "set " + news.String(),
		epochCall: fmt.Sprintf("%s at expected_version %d,", repeatTheCall, head.Number),
	}.plan(ctx, s)
	if err != nil {
		return nil, err
	}
	plan.Record.Place = changed
	// A writer may fill a blank while a proposal waits, and that must leave the proposal as it is.
	if blanks := newsIn(news, changed); !blanks.IsZero() {
		plan.unproposable = fault.New(fault.Precondition, "NEEDS_NO_PROPOSAL", "filling a blank needs no proposal; first set %s, and then propose the rest", blanks)
	}
	plan.alsoWrite(func(_ *store.Mutation, o *Outcome) { o.Branch = o.Version.On })
	return plan, nil
}

// claimNext returns the claim that follows the present one. A new run takes over what an earlier one has made.
func claimNext(s *state.Stream, given, present compat.NextTopic) (compat.NextTopic, error) {
	switch {
	case given == compat.NextTopic{}:
		return given, nil
	case given.TopicID != "" && (given.Run != present.Run || given.Topic != present.Topic):
		return given, errSuperseded()
	case given.TopicID == "" && given.Topic == present.Topic:
		given.TopicID = present.TopicID
	}
	return given, s.CheckTopicFree(given.Topic)
}

// endFilling returns the plan that sends consumers to the topic. The approval of the reset that began the filling covers it.
func (c SetPlace) endFilling(ctx context.Context, s *state.Stream, branch model.Branch) (*Plan, error) {
	head, err := s.Version(ctx, &branch, 0)
	if err != nil {
		return nil, err
	}
	branch.GivenPlace.IsFilling, branch.GivenPlace.TakesAnySchema = false, false
	plan, err := newHead{
		kind: setPlaceKind, event: model.BranchReset, branch: branch, schema: head.Schema, forcesEpoch: true,
		verdict: Verdict{Against: head.Ref()}, asked: c.Exceptions, message: "the topic is filled",
	}.plan(ctx, s)
	if err != nil {
		return nil, err
	}
	plan.unproposable = errNeedsNoProposal("saying that a topic is filled")
	plan.alsoWrite(func(_ *store.Mutation, o *Outcome) { o.Branch = o.Version.On })
	return plan, nil
}

func restoreSetPlace(stream string, stored model.Change, _ *schema.Source) Change {
	return SetPlace{Stream: stream, Branch: stored.Branch, Place: stored.Place}
}

func summarizeSetPlace(stored model.Change) string {
	return withEpoch("set "+stored.Place.String(), stored)
}

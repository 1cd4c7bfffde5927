package change

import (
	"context"
	"strings"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/schema"
)

// A WayOn says how a closed proposal's change can be asked for again. Its values are those of the API's enum.
type WayOn string

// The ways on.
const (
	// NoWayOn is for a proposal that is open, has landed, or has a later one like it.
	NoWayOn WayOn = ""
	// ByReopening is for one whose rejection holds, since nothing has changed.
	ByReopening WayOn = "REOPEN"
	ByRepeating WayOn = "REPEAT"
	// ByEditing is for a registration that was written for an earlier head.
	ByEditing WayOn = "EDIT"
	// ByStartingAfresh is for a change that cannot be made as it stands. Its author must make the call again.
	ByStartingAfresh WayOn = "START_AFRESH"
)

// WayOnFor returns the way on for one of a stream's proposals.
func WayOnFor(ctx context.Context, s *state.Stream, p *Proposal) (WayOn, error) {
	if p.State == model.Open || p.State == model.Landed || CheckLevel(s) != nil {
		return NoWayOn, nil
	}
	if _, later := Alike(s, p.Proposal); later != nil {
		return NoWayOn, nil
	}
	_, stale, err := Rehearse(ctx, s, p.Change)
	// Only a merge that the registry works out keeps what a head has gained. Any other new head would undo that.
	wouldUndo := headNumber(s, p.Change.Branch) != p.Change.Head && p.MovesHead() && (p.Change.Kind != mergeKind || !p.Change.Copied)
	switch {
	case err != nil:
		return NoWayOn, err
	case stale == "" && p.State == model.Rejected:
		return ByReopening, nil
	case stale == "":
		return ByRepeating, nil
	case p.Group.Size > 0: // whose other members were approved beside this very change
		return ByStartingAfresh, nil
	case wouldUndo && p.Change.Kind == registerKind:
		return ByEditing, nil
	case wouldUndo:
		return ByStartingAfresh, nil
	}
	_, changes, err := decideAgain(ctx, s, p.Change)
	switch {
	case err != nil && !IsRefusal(err):
		return NoWayOn, err
	case changes:
		return ByRepeating, nil
	}
	return ByStartingAfresh, nil
}

// Alike returns the proposals just before and after one that would give its branch, or its consumer, the same
// schema. Each is nil if there is none, and an outline if it is closed.
func Alike(s *state.Stream, p *model.Proposal) (earlier, later *model.Proposal) {
	if p.Change.Schema == (schema.Fingerprint{}) {
		return nil, nil
	}
	for _, other := range s.Proposals.All() {
		switch {
		case other.Change.Branch != p.Change.Branch || other.Change.Schema != p.Change.Schema || other.Change.Consumer != p.Change.Consumer:
		case other.ID < p.ID && (earlier == nil || other.ID > earlier.ID):
			earlier = other
		case other.ID > p.ID && (later == nil || other.ID < later.ID):
			later = other
		}
	}
	return earlier, later
}

// Repeat returns a closed proposal's change, to be proposed anew.
func Repeat(ctx context.Context, s *state.Stream, p *Proposal) (Change, error) {
	if p.Group.Size > 0 && !s.Caller.Is(p.Proposer.ID) {
		return nil, fault.New(fault.Denied, "PERMISSION_DENIED", "proposal %d is in a group, which only its proposer may add to", p.ID)
	}
	wayOn, err := WayOnFor(ctx, s, p)
	if err != nil {
		return nil, err
	}
	switch wayOn {
	case ByRepeating:
		return restore(ctx, s, p.Change)
	case ByReopening:
		return nil, fault.New(fault.Precondition, "PROPOSAL_REJECTED", "proposal %d was rejected at this head; its proposer or an admin can reopen it", p.ID)
	case ByEditing, ByStartingAfresh:
		return nil, fault.New(fault.Precondition, "PROPOSAL_OUTDATED",
			"proposal %d cannot be repeated, since it would undo the versions since, or no longer applies; look at the head, and propose the change afresh", p.ID)
	default:
		return nil, fault.New(fault.Precondition, "PROPOSAL_"+string(p.State), "proposal %d is %s, so there is nothing to repeat", p.ID, strings.ToLower(string(p.State)))
	}
}

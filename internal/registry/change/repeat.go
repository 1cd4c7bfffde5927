package change

import (
	"context"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
)

// A WayOn says how a closed proposal's change can be asked for again.
type WayOn uint8

// The ways on.
const (
	// NoWayOn is for a proposal that is open, or has landed.
	NoWayOn WayOn = iota
	// ByReopening is for one whose rejection holds, since the head is the same.
	ByReopening
	ByRepeating
	// ByEditing is for one whose schema was written for an earlier head, and so would undo the versions since.
	ByEditing
)

// WayOnFor returns the way on for one of a stream's proposals.
func WayOnFor(s *state.Stream, p *Proposal) WayOn {
	hasHeadMoved := headNumber(s, p.Change.Branch) != p.Change.Head
	switch {
	case p.State == model.Open || p.State == model.Landed:
		return NoWayOn
	case p.State == model.Rejected && !hasHeadMoved:
		return ByReopening
	case hasHeadMoved && p.MovesHead() && !p.Change.Copied:
		return ByEditing
	default:
		return ByRepeating
	}
}

// Repeat returns a closed proposal's change, to be proposed anew.
func Repeat(ctx context.Context, s *state.Stream, p *Proposal) (Change, error) {
	switch WayOnFor(s, p) {
	case ByRepeating:
		return restore(ctx, s, p.Change)
	case ByReopening:
		return nil, fault.New(fault.Precondition, "PROPOSAL_REJECTED", "proposal %d was rejected at this head; its proposer or an admin can reopen it", p.ID)
	case ByEditing:
		return nil, fault.New(fault.Outdated, "HEAD_MOVED",
			"the schema of proposal %d was written for version %d, and would undo the versions since; propose an up-to-date file, or carry the edits over in the console", p.ID, p.Change.Head)
	default:
		return nil, CheckState(p.Proposal, model.Stale)
	}
}

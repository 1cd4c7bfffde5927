package console

import (
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
)

// buttons are those that a caller could use. They only spare a refusal: the registry decides.
type buttons struct{ Approve, Reject, Withdraw, Land, Again bool }

func buttonsFor(caller *auth.Caller, p *registry.ProposalDetails) buttons {
	has := func(role auth.Role) bool { return caller.Can(role, p.Stream, change.Subject(p.Change)) }
	isProposer := has(auth.Proposer) && caller.Is(p.Proposer.ID)
	switch {
	case p.WayOn == change.ByReopening:
		return buttons{Again: isProposer || has(auth.Admin)}
	case p.WayOn == change.ByRepeating:
		return buttons{Again: isProposer || has(auth.Proposer) && p.Group.Size == 0}
	case p.State != model.Open:
		return buttons{}
	}
	return buttons{
		Approve:  has(auth.Admin) && !p.IsApprovedBy(caller),
		Reject:   has(auth.Admin),
		Withdraw: isProposer,
		Land:     has(auth.Writer) && p.Approved(),
	}
}

// buttonsForGroup is [buttonsFor] a page on which one press also decides the rest of the proposal's group.
func buttonsForGroup(caller *auth.Caller, p *registry.ProposalDetails, others []groupMember) buttons {
	b := buttonsFor(caller, p)
	for _, other := range others {
		theirs := buttonsFor(caller, other.ProposalDetails)
		b.Approve = b.Approve || theirs.Approve && p.State == model.Open
		b.Again = b.Again || theirs.Again && p.State == model.Open
		b.Land = b.Land && (other.Approved() || other.State == model.Landed)
	}
	return b
}

func (b buttons) has(action string) bool {
	return map[string]bool{"approve": b.Approve, "reject": b.Reject, "withdraw": b.Withdraw, "land": b.Land, "again": b.Again}[action]
}

// TakeReason reports whether any of the buttons records a reason.
func (b buttons) TakeReason() bool { return b.Approve || b.Reject || b.Withdraw || b.Again }

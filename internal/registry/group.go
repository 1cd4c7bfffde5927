package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/text"
)

// The proposals of one migration are a group, since half of a migration describes no database. None lands
// until all are approved. Then they land in one commit, except that each which needs a new topic lands by its own.

// A member is one of a group's proposals, which is an outline if it is closed.
type member struct {
	*model.Proposal
	stream string
}

// members returns a group's proposals, in the order in which their branches joined. One that went stale and
// was proposed again counts once, and none joins a group that is full.
func (m moment) members(group model.Group) (members []member) {
	var all []member
	for stream := range m.Streams("", "") {
		for _, p := range stream.Proposals.All() {
			if p.Group == group {
				all = append(all, member{p, stream.Name})
			}
		}
	}
	slices.SortFunc(all, func(a, b member) int { return cmp.Compare(a.ID, b.ID) })
	places := map[model.Ref]int{}
	for _, p := range all {
		branch := model.Ref{Stream: p.stream, Branch: p.Change.Branch}
		if i, has := places[branch]; has {
			members[i] = p
		} else if len(members) < int(group.Size) {
			places[branch] = len(members)
			members = append(members, p)
		}
	}
	return members
}

// fullGroup returns the members of a proposal's group, or an error if some are yet to be opened. Until then
// nobody can see what they would approve.
func (m moment) fullGroup(p *model.Proposal) ([]member, error) {
	members := m.members(p.Group)
	if missing := int(p.Group.Size) - len(members); missing > 0 {
		return nil, errGroup(p, "that lacks "+text.Count(missing, "proposal")+"; propose the changes again")
	}
	return members, nil
}

// checkKeepsGroup refuses to give a group's branch another change than it had, since admins approve a group by any of its numbers.
func checkKeepsGroup(ctx context.Context, db *store.Store, s *state.Stream, c model.Change, group model.Group) error {
	for _, held := range s.Proposals.All() {
		if group.Size == 0 || held.Group != group || held.Change.Branch != c.Branch {
			continue
		}
		p, err := wholeProposal(ctx, db, s, held)
		if err != nil {
			return err
		}
		was := p.Change
		if was.Kind != c.Kind || was.Schema != c.Schema || was.Mode != c.Mode || was.Approvals != c.Approvals || was.Consumer != c.Consumer {
			return fault.Invalid("group", "has another change for this branch, in proposal %d; name a new group", p.ID)
		}
	}
	return nil
}

func (m member) isReadableBy(caller *auth.Caller) bool {
	return caller.Can(auth.Reader, m.stream, change.Subject(m.Change))
}

// nameFor says no more of a member than a caller may read.
func (m member) nameFor(caller *auth.Caller) string {
	if m.isReadableBy(caller) {
		return fmt.Sprint("proposal ", m.ID)
	}
	return "one that you may not read"
}

func errGroup(p *model.Proposal, why string) error {
	return fault.New(fault.Precondition, fault.GroupLandsTogether, "proposal %d lands only with its group, and %s", p.ID, why)
}

// othersInGroup returns the ids of the rest of a proposal's group, as far as the caller may read it.
func (m moment) othersInGroup(caller *auth.Caller, p *model.Proposal) (ids []int64) {
	if p.Group.Size == 0 {
		return nil
	}
	for _, other := range m.members(p.Group) {
		isOwnBranch := other.stream == p.Stream && other.Change.Branch == p.Change.Branch
		if !isOwnBranch && other.isReadableBy(caller) {
			ids = append(ids, other.ID)
		}
	}
	return ids
}

// approvedGroup returns the members of a proposal's group that are yet to land, or an error unless all are approved.
func (m moment) approvedGroup(caller *auth.Caller, p *model.Proposal) (open []member, _ error) {
	members, err := m.fullGroup(p)
	if err != nil {
		return nil, err
	}
	for _, other := range members {
		switch {
		case other.State == model.Landed:
		case other.State != model.Open:
			return nil, errGroup(p, other.nameFor(caller)+" is "+strings.ToLower(string(other.State)))
		case !change.WithValidApprovals(m.state(caller, other.stream), other.Proposal).Approved():
			return nil, errGroup(p, other.nameFor(caller)+" is not approved")
		default:
			open = append(open, other)
		}
	}
	return open, nil
}

// checkNoneLeftBehind returns an error unless a commit that lands some proposals, by id, may land one of a group.
func (m moment) checkNoneLeftBehind(ctx context.Context, caller *auth.Caller, p *model.Proposal, landing map[int64]bool) error {
	open, err := m.approvedGroup(caller, p)
	if err != nil {
		return err
	}
	for _, other := range open {
		if landing[other.ID] {
			continue
		}
		s := m.state(caller, other.stream).RequiringAtMost(auth.NoRole)
		if _, err := change.Land(ctx, s, change.WithValidApprovals(s, other.Proposal), change.Destination{}); !needsRekey(err) {
			return errLandsTogether(p)
		}
	}
	return nil
}

func needsRekey(err error) bool {
	_, does := errors.AsType[*change.RekeyError](err)
	return does
}

func errLandsTogether(p *model.Proposal) error {
	return fault.New(fault.Precondition, fault.GroupLandsTogether,
		"this is proposal %d, which lands only with the rest of its group; apply them all, or run: registry proposal land %[1]d", p.ID)
}

package registry

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/text"
)

// The proposals of one migration are a group, since half of a migration describes no database. None lands
// until all are approved. Then they land in one commit, except that each which needs a new topic lands by its own.

// A member is one of a group's proposals, which is an outline if it is closed.
type member struct {
	*model.Proposal
	stream string
}

// members returns a group's proposals, oldest first. One that went stale and was proposed again counts once.
func (m moment) members(group model.Group) []member {
	newest := map[model.Ref]member{}
	for stream := range m.Streams("", "") {
		for _, p := range stream.Proposals.All() {
			branch := model.Ref{Stream: stream.Name, Branch: p.Change.Branch}
			if held, has := newest[branch]; p.Group == group && (!has || held.ID < p.ID) {
				newest[branch] = member{p, stream.Name}
			}
		}
	}
	return slices.SortedFunc(maps.Values(newest), func(a, b member) int { return cmp.Compare(a.ID, b.ID) })
}

// othersInGroup returns the ids of the rest of a proposal's group, as far as the caller may read it.
func (m moment) othersInGroup(caller *auth.Caller, p *model.Proposal) (ids []int64) {
	if p.Group.Size == 0 {
		return nil
	}
	for _, other := range m.members(p.Group) {
		isOwnBranch := other.stream == p.Stream && other.Change.Branch == p.Change.Branch
		if !isOwnBranch && caller.Can(auth.Reader, other.stream, change.Subject(other.Change)) {
			ids = append(ids, other.ID)
		}
	}
	return ids
}

// approvedGroup returns the members of a proposal's group that are yet to land, or an error unless all are approved.
func (m moment) approvedGroup(caller *auth.Caller, p *model.Proposal) (open []member, _ error) {
	refuse := func(format string, args ...any) error {
		return fault.New(fault.Precondition, fault.GroupLandsTogether, "proposal %d lands only with its group, and "+format, append([]any{p.ID}, args...)...)
	}
	members := m.members(p.Group)
	if missing := int(p.Group.Size) - len(members); missing > 0 {
		return nil, refuse("that lacks %s; propose the changes again", text.Count(missing, "proposal"))
	}
	for _, other := range members {
		switch {
		case other.State == model.Landed:
		case other.State != model.Open:
			return nil, refuse("proposal %d is %s", other.ID, strings.ToLower(string(other.State)))
		case !change.WithValidApprovals(m.state(caller, other.stream), other.Proposal).Approved():
			return nil, refuse("proposal %d is not approved", other.ID)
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

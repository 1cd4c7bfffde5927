package approvaltest

import (
	"cmp"
	"slices"
	"strings"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
)

// checkLandings returns the proposals that a call's events claim to land, and fails unless the test's
// record lets each of them land.
func (m *machine) checkLandings(events []*pb.Event) (landed []*proposal) {
	for _, e := range events {
		id := e.GetProposalId()
		if id == 0 || e.GetKind() == pb.EventKind_EVENT_KIND_PRODUCER_NOTED || strings.HasPrefix(e.GetKind().String(), "EVENT_KIND_PROPOSAL_") {
			continue
		}
		p := m.proposal(id)
		needed := m.now.approvalsFor(e.GetBranch())
		head := m.headOf(cmp.Or(e.GetBranch(), "master"))
		switch {
		case p == nil || p.shown.GetBranch() != e.GetBranch():
			m.failf("nobody made proposal %d for branch %q", id, e.GetBranch())
		case p.landed:
			m.failf("proposal %d landed twice", id)
		case !p.open:
			m.failf("proposal %d landed, though it was rejected or withdrawn", id)
		case len(p.approvers) < needed:
			m.failf("proposal %d landed with the approvers %v, and needs %d", id, p.approvers, needed)
		case p.shown.GetHeadVersion() != head:
			m.failf("proposal %d was approved for version %d, and landed on version %d", id, p.shown.GetHeadVersion(), head)
		}
		m.checkShowedConsumers(p)
		p.open = false
		p.landed = true
		m.covered[rpcOf(p.change)]++
		m.covered[landingOf(p.change)]++
		landed = append(landed, p)
	}
	return landed
}

// checkShowedConsumers fails if a proposal starts an epoch, or deletes something, under a consumer that
// its approvers did not see.
func (m *machine) checkShowedConsumers(p *proposal) {
	kind := p.shown.GetKind()
	deletesStream := kind == pb.ProposalKind_PROPOSAL_KIND_DELETE_STREAM
	affectsBranch := p.shown.GetStartsEpoch() || kind == pb.ProposalKind_PROPOSAL_KIND_DELETE_BRANCH
	for id := range m.now.consumers {
		affected := deletesStream && m.now.branches[id.branch].live() || affectsBranch && id.branch == p.shown.GetBranch()
		if affected && !slices.Contains(p.shown.GetConsumers(), id.name) {
			m.failf("proposal %d landed on %v, and showed only %v", p.shown.GetId(), id, p.shown.GetConsumers())
		}
	}
}

package approvaltest

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/auth"
)

func (m *machine) chance(percent int) bool { return m.random.IntN(100) < percent }

func oneOf[V any](m *machine, values ...V) V { return values[m.random.IntN(len(values))] }

// anyRPC chooses by weight. So that few steps are wasted, a deleted stream soon comes back, and there is
// mostly a proposal to review.
func (m *machine) anyRPC() string {
	if m.now.deleted && m.chance(30) {
		return "UndeleteStream"
	}
	if !slices.ContainsFunc(m.proposals, m.mayLand) && m.chance(50) {
		return "CreateProposal"
	}
	var weighted []string
	for _, rpc := range slices.Sorted(maps.Keys(steps)) {
		weighted = append(weighted, slices.Repeat([]string{rpc}, steps[rpc].weight)...)
	}
	return oneOf(m, weighted...)
}

// anyCaller mostly returns someone who has the role.
func (m *machine) anyCaller(role auth.Role) *person {
	if m.chance(10) {
		return oneOf(m, people...)
	}
	return oneOf(m, slices.DeleteFunc(slices.Clone(people), func(p *person) bool { return p.role < role })...)
}

// anyRequest makes up a request, or makes a proposal's change as a plain call.
func (m *machine) anyRequest(rpc string) proto.Message {
	if p := m.anyProposal(); p != nil && rpcOf(p.change) == rpc && m.chance(60) {
		return p.change
	}
	return steps[rpc].request(m)
}

// anyProposal mostly returns the newest that may still land, so that approvals add up. It may return nil.
func (m *machine) anyProposal() *proposal {
	if len(m.proposals) == 0 {
		return nil
	}
	for _, p := range slices.Backward(m.proposals) {
		if m.mayLand(p) && m.chance(85) {
			return p
		}
	}
	return oneOf(m, m.proposals[max(0, len(m.proposals)-4):]...)
}

func (m *machine) mayLand(p *proposal) bool {
	return p.open && !p.stale && p.shown.GetHeadVersion() == m.headOf(cmp.Or(p.shown.GetBranch(), "master"))
}

func (m *machine) anyProposalID() int64 {
	if p := m.anyProposal(); p != nil {
		return p.shown.GetId()
	}
	return 0
}

// anyBranch returns a name, which may not be in use. It favours the branch of a waiting proposal, so that
// things happen there between approval and landing.
func (m *machine) anyBranch() string {
	if p := m.anyProposal(); p != nil && p.shown.GetBranch() != "" && m.chance(30) {
		return p.shown.GetBranch()
	}
	return oneOf(m, "master", "master", "release", "release", "dev")
}

func (m *machine) anyChild() string { return oneOf(m, "release", "release", "dev") }

func (m *machine) headOf(branch string) int32 { return m.now.branches[branch].GetHeadVersion() }

// anySchemaNear returns a branch's head with a new choice for one part, as JSON.
func (m *machine) anySchemaNear(branch string) string {
	return m.anySchemaDifferingIn(m.random.IntN(len(parts)), branch)
}

// anySchemaDifferingIn returns a branch's head with a new choice for the given part, as JSON.
func (m *machine) anySchemaDifferingIn(part int, branch string) string {
	s := firstShape
	if head := m.now.branches[branch].schema; head != nil {
		s = shapeOf(head)
	}
	s[part] = (s[part] + 1 + m.random.IntN(len(parts[part])-1)) % len(parts[part])
	return s.json()
}

func (m *machine) anyMode() pb.CompatibilityMode {
	return oneOf(m, pb.CompatibilityMode_COMPATIBILITY_MODE_NONE, pb.CompatibilityMode_COMPATIBILITY_MODE_BACKWARD,
		pb.CompatibilityMode_COMPATIBILITY_MODE_BACKWARD_TRANSITIVE, pb.CompatibilityMode_COMPATIBILITY_MODE_FULL)
}

// anyConsumer returns a consumer, which may not be declared.
func (m *machine) anyConsumer() consumerID {
	return consumerID{m.anyBranch(), oneOf(m, "invoices", "index")}
}

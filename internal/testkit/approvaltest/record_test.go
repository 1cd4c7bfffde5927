package approvaltest

import (
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/schema"
)

// A proposal is the test's own record of one. Its approvers come from the calls that the test made, and
// never from the server's list.
type proposal struct {
	// change is the request that it stands for.
	change proto.Message
	// shown is what its approvers saw, and declarations are those of the consumers that it named.
	shown        *pb.Proposal
	declarations []declaration
	approvers    map[string]bool
	// open is false once it is rejected or withdrawn, or has landed.
	open, landed bool
	// stale is set once the server has said so. It only steers the choice of steps.
	stale bool
}

// proposal returns nil for an unknown id.
func (m *machine) proposal(id int64) *proposal {
	for _, p := range m.proposals {
		if p.shown.GetId() == id {
			return p
		}
	}
	return nil
}

func (m *machine) recordReply(caller *person, request, reply proto.Message) {
	switch reply := reply.(type) {
	case *pb.DeclareConsumerResponse:
		m.recordReader(reply.GetSchema())
	case *pb.CreateProposalResponse:
		m.recordProposing(caller, request.(*pb.CreateProposalRequest), reply.GetProposal())
	case *pb.ReviewProposalResponse:
		m.recordReview(caller, request.(*pb.ReviewProposalRequest), reply.GetProposal())
	}
}

func (m *machine) recordRefusal(request proto.Message, reason string) {
	m.covered[reason]++
	if about, ok := request.(interface{ GetId() int64 }); ok && reason == proposalStale {
		m.proposal(about.GetId()).stale = true
	}
}

func (m *machine) recordReader(message *pb.StreamSchema) {
	reader, _ := schema.FromProto(message)
	m.readers[reader.Fingerprint().String()] = reader
}

func (m *machine) recordProposing(caller *person, request *pb.CreateProposalRequest, shown *pb.Proposal) {
	if shown == nil { // it would change nothing
		return
	}
	p := m.proposal(shown.GetId())
	if p == nil {
		p = &proposal{change: chosen(request, proposedChange)}
		m.proposals = append(m.proposals, p)
		m.startReview(p, shown)
	}
	if request.GetDeclareConsumer() != nil {
		m.recordReader(must.Get(m.server.GetProposal(m.as(caller), &pb.GetProposalRequest{Id: shown.GetId()}))(m.t).GetSchema())
	}
	p.approve(caller)
}

func (m *machine) recordReview(caller *person, request *pb.ReviewProposalRequest, shown *pb.Proposal) {
	m.covered[request.GetDecision().String()]++
	p := m.proposal(request.GetId())
	switch request.GetDecision() {
	case pb.ReviewDecision_REVIEW_DECISION_APPROVE:
		p.approve(caller)
	case pb.ReviewDecision_REVIEW_DECISION_REOPEN:
		m.startReview(p, shown)
	default:
		p.open = false
	}
}

// startReview opens a proposal with no approvals, and notes what it shows.
func (m *machine) startReview(p *proposal, shown *pb.Proposal) {
	p.open = true
	p.shown = shown
	p.approvers = map[string]bool{}
	p.declarations = nil
	for id, c := range m.now.consumers {
		if id.branch == shown.GetBranch() && slices.Contains(shown.GetConsumers(), id.name) {
			p.declarations = append(p.declarations, c.declaration())
		}
	}
}

// approve counts only admins, and each name once.
func (p *proposal) approve(caller *person) {
	if p.open && caller.role == auth.Admin {
		p.approvers[caller.name] = true
	}
}

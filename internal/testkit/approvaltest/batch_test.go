package approvaltest

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
)

// checkBatch checks each of a batch's events as a write of its own. Comparing only the stream before and
// after the batch would miss an exception that a later item hides.
func (m *machine) checkBatch(caller *person, request *pb.BatchChangeRequest, reply *pb.BatchChangeResponse, end state, events []*pb.Event) {
	var updates []*pb.UpdateBranchRequest
	for i, item := range request.GetItems() {
		result := reply.GetResults()[i]
		if !result.GetChanged() {
			continue
		}
		m.covered[batchItemOf(chosen(item, batchedChange))]++
		if item.GetRegisterSchema() != nil && result.GetBranchCreated() {
			m.covered[batchStartedBranch]++
		}
		if update := item.GetUpdateBranch(); update != nil {
			updates = append(updates, update)
		}
	}
	for i, e := range slices.Backward(events) { // oldest first
		var update *pb.UpdateBranchRequest
		if e.GetKind() == pb.EventKind_EVENT_KIND_BRANCH_UPDATED {
			update, updates = updates[0], updates[1:]
		}
		after := end
		if later := events[:i]; len(later) > 0 {
			after = m.now
			after.branches = maps.Clone(m.now.branches)
			after.branches[e.GetBranch()] = end.branches[e.GetBranch()]
			if slices.ContainsFunc(later, func(next *pb.Event) bool { return next.GetBranch() == e.GetBranch() }) {
				after.branches[e.GetBranch()] = m.branchAfter(e, update)
				m.covered[batchChangedBranchTwice]++
			}
		}
		if e.GetProposalId() != 0 {
			m.covered[batchLandedProposal]++
		}
		m.checkWrite(caller, after, []*pb.Event{e})
	}
}

// branchAfter works out what an event made of its branch, which no read can show in the middle of a batch.
// update is the item that made the event, if it changed the branch's settings.
func (m *machine) branchAfter(e *pb.Event, update *pb.UpdateBranchRequest) branch {
	b := m.now.branches[e.GetBranch()]
	b.Branch = proto.CloneOf(cmp.Or(b.Branch, &pb.Branch{Name: e.GetBranch(), RequiredApprovals: 1}))
	b.Mode = cmp.Or(update.GetMode(), b.GetMode())
	b.RequiredApprovals = cmp.Or(update.GetRequiredApprovals(), b.GetRequiredApprovals())
	b.DeleteTime = nil
	if e.GetKind() == pb.EventKind_EVENT_KIND_BRANCH_DELETED {
		b.DeleteTime = e.GetCreateTime()
	}
	// A protected name keeps its mode when it is used again.
	if e.GetKind() == pb.EventKind_EVENT_KIND_BRANCH_CREATED && b.GetRequiredApprovals() == 1 {
		b.Mode = m.now.branches[e.GetSourceBranch()].GetMode()
	}
	if e.GetVersionNumber() != 0 {
		b.HeadVersion = e.GetVersionNumber()
		b.Epoch = e.GetEpoch()
	}
	return m.withHead(b)
}

// A refusedBatchError is a batch's refusal, which the server sends as a reply.
type refusedBatchError struct{ reply *pb.BatchChangeResponse }

func (e refusedBatchError) Error() string { return "the batch was refused: " + e.reply.String() }

// checkRefusedBatch fails if a batch that was refused wrote something.
func (m *machine) checkRefusedBatch(caller *person, request proto.Message) {
	if _, events := m.observe(caller); len(events) > 0 {
		m.failf("the batch {%v} was refused, and yet the log has %v", request, events)
	}
	m.covered[batchRefused]++
}

// batchWithExceptions returns a refused batch in which each item asks for exceptions to its findings, and
// without the items that failed for another cause. It returns nil if that leaves nothing new to try.
func batchWithExceptions(request *pb.BatchChangeRequest, reply *pb.BatchChangeResponse) proto.Message {
	insisting := &pb.BatchChangeRequest{CreateBranches: request.GetCreateBranches()}
	for i, item := range request.GetItems() {
		result := reply.GetResults()[i]
		if change := withExceptionsTo(chosen(item, batchedChange), result.GetCheck().GetFindings()); change != nil {
			item = itemOf(change)
		}
		if result.GetFailure() == nil {
			insisting.Items = append(insisting.Items, item)
		}
	}
	if len(insisting.GetItems()) == 0 || proto.Equal(insisting, request) {
		return nil
	}
	return insisting
}

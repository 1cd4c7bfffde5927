package approvaltest

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/schema"
)

// The kinds of exception.
const (
	keyChange       = "a change of key or CDC"
	placeChange     = "a change of place"
	reset           = "a reset"
	waiver          = "a waiver"
	revert          = "a revert"
	modeChange      = "a change of mode"
	fewerApprovals  = "fewer approvals"
	branchDeletion  = "a branch's deletion"
	streamDeletion  = "a stream's deletion"
	foreignConsumer = "a change to another's consumer"
)

// An exception is a change that needs a proposal where it is protected. It is found by comparing the
// stream before and after a call, so it does not matter which call made it.
type exception struct {
	kind string
	// branch is empty for the whole stream.
	branch string
	// askedBy reports whether a proposal was for this very change.
	askedBy func(*proposal) bool
}

// checkExceptions fails unless each protected exception came with a landing, which had enough admins.
func (m *machine) checkExceptions(w write) {
	for _, e := range w.exceptions() {
		if w.before.approvalsFor(e.branch) == 1 {
			continue
		}
		if !slices.ContainsFunc(w.landed, func(p *proposal) bool { return p.shown.GetBranch() == e.branch && e.askedBy(p) }) {
			m.failf("%s on the protected branch %q had no approved proposal", e.kind, e.branch)
		}
		m.covered[e.kind]++
		if e.kind == keyChange && !w.before.branches[e.branch].live() {
			m.covered[nameReused]++
		}
	}
}

func (w write) exceptions() (found []exception) {
	if w.after.deleted && !w.before.deleted {
		found = append(found, exception{streamDeletion, "", func(p *proposal) bool {
			return p.shown.GetKind() == pb.ProposalKind_PROPOSAL_KIND_DELETE_STREAM
		}})
	}
	for name, before := range w.before.branches {
		found = append(found, branchExceptions(before, w.after.branches[name])...)
	}
	for id, before := range w.before.consumers {
		after, stays := w.after.consumers[id]
		if before.owner == w.caller.name || stays && sameDeclaration(before.Consumer, after.Consumer) {
			continue
		}
		found = append(found, exception{foreignConsumer, id.branch, func(p *proposal) bool {
			if stays {
				change, _ := p.change.(*pb.DeclareConsumerRequest)
				return change.GetName() == id.name
			}
			change, _ := p.change.(*pb.RetireConsumerRequest)
			return change.GetName() == id.name
		}})
	}
	return found
}

func branchExceptions(before, after branch) (found []exception) {
	add := func(happened bool, kind string, askedBy func(*proposal) bool) {
		if happened {
			found = append(found, exception{kind, before.GetName(), askedBy})
		}
	}
	showedHead := func(p *proposal) bool { return p.shown.GetFingerprint() == after.head.GetFingerprint() }
	showedEpoch := func(p *proposal) bool { return showedHead(p) && p.shown.GetStartsEpoch() }
	update := func(p *proposal) *pb.UpdateBranchRequest {
		change, _ := p.change.(*pb.UpdateBranchRequest)
		return change
	}
	moved := after.GetHeadVersion() != before.GetHeadVersion()

	add(keyAndCDC(after.schema) != keyAndCDC(before.schema), keyChange, showedEpoch)
	add(replacesKnown(before.GetPlace(), after.GetPlace()), placeChange, func(p *proposal) bool {
		change, _ := p.change.(*pb.SetPlaceRequest)
		return change != nil && !replacesKnown(change.GetPlace(), after.GetPlace()) && showedEpoch(p)
	})
	// A name that is used again starts an epoch too, and that alone is no exception.
	add(before.live() && after.GetEpoch() != before.GetEpoch(), reset, showedEpoch)
	add(moved && len(after.head.GetWaived()) > 0, waiver, func(p *proposal) bool {
		return showedHead(p) && p.showedAll(after.head.GetWaived())
	})
	add(moved && after.head.GetOrigin() == pb.EventKind_EVENT_KIND_BRANCH_REVERTED, revert, func(p *proposal) bool {
		change, _ := p.change.(*pb.RevertBranchRequest)
		return change.GetVersion() == after.head.GetSourceVersion()
	})
	add(after.GetMode() != before.GetMode(), modeChange, func(p *proposal) bool {
		return update(p).GetMode() == after.GetMode()
	})
	add(after.GetRequiredApprovals() < before.GetRequiredApprovals(), fewerApprovals, func(p *proposal) bool {
		return update(p).GetRequiredApprovals() == after.GetRequiredApprovals()
	})
	add(before.live() && !after.live(), branchDeletion, func(p *proposal) bool {
		return p.shown.GetKind() == pb.ProposalKind_PROPOSAL_KIND_DELETE_BRANCH
	})
	return found
}

// replacesKnown reports whether two places have different values for a member. A topic counts only once
// there is a key id, since until then it may be the default.
func replacesKnown(before, after *pb.Place) bool {
	differ := func(a, b int32) bool { return a != 0 && b != 0 && a != b }
	return differ(before.GetPartitions(), after.GetPartitions()) || differ(before.GetKeyId(), after.GetKeyId()) ||
		differ(int32(before.GetPartitioner()), int32(after.GetPartitioner())) ||
		before.GetKeyId() != 0 && before.GetTopic() != "" && before.GetTopic() != after.GetTopic()
}

// showedAll reports whether a proposal showed a finding for each of some waivers.
func (p *proposal) showedAll(waived []string) bool {
	unshown := slices.Clone(waived)
	for _, f := range p.shown.GetFindings() {
		unshown = slices.DeleteFunc(unshown, func(id string) bool { return id == f.GetRule()+":"+f.GetPath() })
	}
	return len(unshown) == 0
}

// keyAndCDC describes the key's fields, with their types, and the CDC settings.
func keyAndCDC(s *schema.Schema) string {
	description := fmt.Sprint(s.CDC)
	for _, name := range s.KeyFieldNames {
		description += fmt.Sprint(" ", name, ":", fieldNamed(s, name).Type)
	}
	return description
}

// sameDeclaration leaves out whether a consumer is behind or can read the head, which change with its branch.
func sameDeclaration(before, after *pb.Consumer) bool {
	after = proto.CloneOf(after)
	after.Behind = before.GetBehind()
	after.Unreadable = before.GetUnreadable()
	return proto.Equal(before, after)
}

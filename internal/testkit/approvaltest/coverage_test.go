package approvaltest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
)

// coverage counts what happened: each RPC that succeeded or landed, each reason for a refusal, each decision
// in a review, each kind of landing, of batch item and of protected exception, and the cases below.
type coverage map[string]int

const (
	proposalStale            = "PROPOSAL_STALE"
	nameReused               = "a protected branch came back with another key"
	consumerWaived           = "a consumer broke under a waiver"
	consumerWaivedByProposal = "a consumer broke under a proposal's waiver"
	batchRefused             = "a batch was refused"
	batchStartedBranch       = "a batch started a branch for a registration"
	batchChangedBranchTwice  = "a batch changed one branch twice"
	batchLandedProposal      = "a batch landed a proposal"
)

func batchItemOf(change proto.Message) string { return "batched " + rpcOf(change) }

func landingOf(change proto.Message) string { return "landed " + rpcOf(change) }

// checkComplete fails if something never happened, since the checks of it would then prove nothing.
func (c coverage) checkComplete(t *testing.T) {
	t.Helper()
	wanted := []string{
		"APPROVAL_REQUIRED", "PROPOSAL_LANDED", proposalStale, nameReused, consumerWaived, consumerWaivedByProposal,
		keyChange, placeChange, reset, waiver, revert, modeChange, fewerApprovals, branchDeletion, streamDeletion, foreignConsumer,
		batchRefused, batchStartedBranch, batchChangedBranchTwice, batchLandedProposal,
	}
	wanted = slices.AppendSeq(wanted, maps.Keys(steps))
	for number, decision := range pb.ReviewDecision_name {
		if number != 0 {
			wanted = append(wanted, decision)
		}
	}
	for i := range proposedChange.Fields().Len() {
		wanted = append(wanted, landingOf(emptyChange(proposedChange.Fields().Get(i))))
	}
	for i := range batchedChange.Fields().Len() {
		wanted = append(wanted, batchItemOf(emptyChange(batchedChange.Fields().Get(i))))
	}
	for _, what := range wanted {
		if c[what] == 0 {
			t.Errorf("this never happened: %s", what)
		}
	}
}

func (c coverage) String() string {
	var lines []string
	for _, what := range slices.Sorted(maps.Keys(c)) {
		lines = append(lines, fmt.Sprintf("%5d %s", c[what], what))
	}
	return "what happened:\n" + strings.Join(lines, "\n")
}

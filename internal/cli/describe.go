package cli

import (
	"fmt"
	"slices"
	"strings"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/wire"
)

// A note is what an event and the version that it made both have.
type note interface {
	GetMessage() string
	GetReason() string
	GetAcknowledged() []string
	GetWaived() []string
	GetWarnings() []string
	GetSourceBranch() string
	GetSourceVersion() int32
	GetProposalId() int64
	GetProposer() string
	GetApprovers() []string
}

// longestWarnings keeps a line readable. The JSON has them all.
const longestWarnings = 300

// describeEvent says in a line what an event did, and why.
func describeEvent(kind pb.EventKind, n note) string {
	line := strings.ToLower(strings.ReplaceAll(wire.FromEventKind(kind), "_", " "))
	event, _ := n.(*pb.Event)
	consumers := strings.Join(event.GetConsumers(), ", ")
	if verb, ok := strings.CutPrefix(line, "consumer "); ok {
		line = "consumer " + consumers + " " + verb
	} else if consumers != "" {
		line += ", breaking " + consumers
	}
	if kind == pb.EventKind_EVENT_KIND_BRANCH_REVERTED {
		line += fmt.Sprint(" to version ", n.GetSourceVersion())
	} else if n.GetSourceBranch() != "" {
		line += fmt.Sprintf(" from %s:%d", n.GetSourceBranch(), n.GetSourceVersion())
	}
	if rules := n.GetAcknowledged(); len(rules) > 0 {
		line += " (" + strings.Join(rules, ", ") + ")"
	}
	if findings := n.GetWaived(); len(findings) > 0 {
		line += " (waived " + strings.Join(findings, ", ") + ")"
	}
	if findings := n.GetWarnings(); len(findings) > 0 {
		line += " (warned of " + text.Shorten(strings.Join(findings, ", "), longestWarnings) + ")"
	}
	if place := wire.FromPlace(event.GetPlace()); !place.IsZero() && place != (compat.Place{Topic: event.GetStream()}) { // the default goes without saying
		line += " (now " + place.String() + ")"
	}
	if review, ok := strings.CutPrefix(line, "proposal "); ok {
		line = fmt.Sprintf("proposal %d %s", n.GetProposalId(), review)
	} else if id := n.GetProposalId(); id != 0 && kind == pb.EventKind_EVENT_KIND_PRODUCER_NOTED {
		line += fmt.Sprint(", about proposal ", id)
	} else if id != 0 {
		line += fmt.Sprintf("%s of %s, approved by %s", byProposal(id), n.GetProposer(), strings.Join(n.GetApprovers(), " and "))
	}
	parts := []string{line, n.GetMessage(), n.GetReason()}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

package console

import (
	"slices"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/paging"
)

// A step is an event in a proposal's timeline.
type step struct {
	model.Event
	// Did says what its author did, and Words what they wrote.
	Did, Words string
}

func stepOf(e model.Event) step {
	switch e.Kind {
	case model.ProposalCreated:
		return step{e, "opened it", e.Reason}
	case model.ProposalApproved:
		return step{e, "approved it", e.Reason}
	case model.ProposalRejected:
		return step{e, "rejected it", e.Reason}
	case model.ProposalWithdrawn:
		return step{e, "withdrew it", e.Reason}
	case model.ProposalReopened:
		return step{e, "asked again", e.Reason}
	case model.ProducerNoted:
		return step{e, "said of a producer", e.Message}
	default:
		return step{e, "landed it", ""}
	}
}

// timelineOf returns one page of a proposal's steps, in the order that they were taken. The first page has the latest.
func (c *site) timelineOf(r request, p *registry.ProposalDetails, page paging.Page) (steps paging.List[step], _ error) {
	events, err := c.Registry.Events(r.Context(), r.caller, registry.EventFilter{Stream: p.Stream}, registry.AuditFilter{Proposal: p.ID}, true, page)
	for _, e := range slices.Backward(events.Items) {
		steps.Items = append(steps.Items, stepOf(e))
	}
	steps.Next = events.Next
	return steps, err
}

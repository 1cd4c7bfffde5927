package change

import (
	"context"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/text"
)

// NoteProducer records an event about a branch's producer.
type NoteProducer struct {
	Stream, Branch string
	Message        string
	// Warnings has each as RULE:PATH.
	Warnings []string
	// Proposal, unless 0, is an open one of the branch, which then shows the message too.
	Proposal int64
}

// StreamName implements [Change].
func (c NoteProducer) StreamName() string { return c.Stream }

// CheckForm implements [Change].
func (c NoteProducer) CheckForm() error {
	for _, warning := range c.Warnings {
		if _, err := compat.ParseFindingID(warning); err != nil {
			return fault.Invalid("warnings", "lists %s; %v", text.Quote(warning), err)
		}
	}
	return fault.First(argument.Branch(c.Stream, c.Branch), argument.Required("message", strings.TrimSpace(c.Message) != "", ""),
		argument.Text("message", c.Message), argument.TextUpTo("warnings", strings.Join(c.Warnings, ","), maxWaived))
}

func (c NoteProducer) decide(_ context.Context, s *state.Stream) (*Plan, error) {
	branch, err := s.LiveBranch(auth.Writer, c.Branch)
	if err != nil {
		return nil, err
	}
	plan := &Plan{
		event: model.ProducerNoted, branch: branch.Name, note: model.Note{Message: c.Message, Proposal: c.Proposal},
		write: func(m *store.Mutation, _ grant, _ *Outcome) { m.Event.Warnings = c.Warnings },
	}
	if c.Proposal == 0 {
		return plan, nil
	}
	for _, open := range s.Proposals.Open.All() {
		if open.ID == c.Proposal && open.Change.Branch == branch.Name {
			noted := *open
			noted.ProducerNote = c.Message
			plan.alsoWrite(func(m *store.Mutation, _ *Outcome) { m.PutProposal(noted) })
			return plan, nil
		}
	}
	return nil, fault.New(fault.NotFound, "PROPOSAL_NOT_FOUND", "%s@%s has no open proposal %d", s.Name, branch.Name, c.Proposal)
}

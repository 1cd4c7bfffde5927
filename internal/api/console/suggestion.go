package console

import (
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
)

// A suggestion is what a caller can do about a change that has been checked.
type suggestion struct {
	// Command is nil if none would do anything.
	Command    *command
	CanPropose bool
	// Rejected, unless 0, is a proposal of this change that was rejected. Proposing would only find that again.
	Rejected int64
}

func (c *site) suggest(r request, how call, what change.Change, verdict change.Verdict) suggestion {
	s := suggestion{Command: how.commandFor(r.caller, verdict)}
	trial, err := c.Registry.Propose(r.Context(), r.caller, what, registry.Proposing{Reason: "a trial", ValidateOnly: true})
	if err != nil { // whatever the cause, there is no proposal to offer
		return s
	}
	s.CanPropose = trial.Created
	if p := trial.Proposal; p != nil && p.State == model.Rejected {
		s.Rejected = p.ID
		if s.Command != nil && s.Command.Proposes {
			s.Command = nil
		}
	}
	return s
}

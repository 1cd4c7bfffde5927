package change

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/schema"
)

// Limits on what a proposal shows.
const (
	maxShownBytes     = 32 << 10
	maxShownConsumers = maxConsumers // so all of one branch's
)

// Subject returns the branch that a role must cover for a proposal's change.
func Subject(stored model.Change) string { return cmp.Or(stored.Branch, auth.AllBranches) }

func errNeedsNoProposal(what string) error {
	return fault.New(fault.Precondition, "NEEDS_NO_PROPOSAL", "%s needs no proposal; make the call itself", what)
}

// Proposable reports whether there is anything to propose. It is an error if no approval could let the plan through.
func (p *Plan) Proposable() (bool, error) {
	if p.unproposable != nil || p.Record.Kind == "" {
		return false, p.unproposable
	}
	granted := p.fullGrant(p.Record.StartsEpoch)
	if _, err := p.pass(granted); err != nil {
		return false, err
	}
	size := 0
	for _, id := range granted.waived {
		size += len(id.String()) + len(",")
	}
	if size > maxWaived {
		return false, fault.New(fault.Precondition, "TOO_MANY_FINDINGS", "the change breaks more than can be waived; propose a reset")
	}
	return true, nil
}

// Show gives a proposal what its approvers see of the plan, and binds it to that.
func (p *Plan) Show(proposal *model.Proposal) {
	proposal.Binding = p.binding()
	proposal.Consumers = p.shownConsumers()

	findings := slices.Clone(p.outcome.Findings)
	if p.Record.StartsEpoch {
		findings = slices.DeleteFunc(findings, compat.AboutConsumers)
		compat.DowngradeToWarnings(findings)
		findings = append(findings, p.brokenConsumers()...)
	}
	findings.Sort()
	proposal.Findings = nil
	size := 0
	for _, f := range findings {
		size += len(f.Path) + len(f.Message)
		if size > maxShownBytes {
			break
		}
		// A hint is for the author, and a place is in the author's file.
		proposal.Findings = append(proposal.Findings, schema.Finding{Rule: f.Rule, Severity: f.Severity, Path: f.Path, Message: f.Message, AgainstVersion: f.AgainstVersion})
	}
	proposal.OmittedFindings = int32(len(findings) - len(proposal.Findings))
}

// brokenConsumers returns the findings about consumers. A new epoch lets them through, but mends none, so
// approvers see them as grave as they are.
func (p *Plan) brokenConsumers() schema.Findings {
	return slices.DeleteFunc(slices.Clone(p.outcome.Findings), func(f schema.Finding) bool { return !compat.AboutConsumers(f) })
}

func (p *Plan) shownConsumers() []string {
	names := p.affected.names(p.Record.StartsEpoch)
	return slices.Clone(names[:min(len(names), maxShownConsumers)])
}

// NoteProposal returns a note that also names a proposal.
func NoteProposal(note model.Note, p *model.Proposal) model.Note {
	note.Proposal, note.Proposer, note.Approvers = p.ID, p.Proposer.Name, p.ApproverNames()
	return note
}

// CloseProposal takes a proposal out of the state Open, as a part of a mutation.
func CloseProposal(m *store.Mutation, p *model.Proposal, closedAs model.ProposalState, closer, reason string) *model.Proposal {
	closed := *p
	closed.State, closed.Closer, closed.CloseReason = closedAs, closer, reason
	closed.UpdateTime = m.Event.Time
	return m.PutProposal(closed)
}

// CheckState returns an error unless a proposal is in a state.
func CheckState(p *model.Proposal, want model.ProposalState) error {
	switch p.State {
	case want:
		return nil
	case model.Stale:
		return ErrStale(p, p.CloseReason)
	default:
		return fault.New(fault.Precondition, "PROPOSAL_"+string(p.State), "proposal %d is %s, not %s", p.ID, strings.ToLower(string(p.State)), strings.ToLower(string(want)))
	}
}

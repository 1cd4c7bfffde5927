package change

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// This file is the one gate. Every plan that has something to write goes through [Plan.pass].

// A grant is what lets a plan's findings through: an admin's word, or an approved proposal.
type grant struct {
	acknowledged []string
	waived       []compat.FindingID
	startsEpoch  bool
	// proposal is nil for an admin's word.
	proposal *model.Proposal
}

// askedGrant returns the exceptions that the caller has named.
func (p *Plan) askedGrant() grant {
	acknowledges := p.asked.acknowledges() && p.outcome.Findings.Has(schema.Gated)
	return grant{
		acknowledged: p.asked.Acknowledge,
		waived:       compat.FindingIDs(p.asked.Waive),
		startsEpoch:  p.forcesEpoch || acknowledges,
	}
}

// fullGrant returns every exception that the plan needs. A new epoch has no old records, and so needs no waiver.
func (p *Plan) fullGrant(startsEpoch bool) grant {
	g := grant{acknowledged: p.outcome.Findings.Rules(schema.Gated), startsEpoch: startsEpoch}
	if startsEpoch || p.advisory {
		return g
	}
	for _, f := range p.outcome.Findings {
		if f.Severity == schema.Breaking {
			g.waived = append(g.waived, compat.IDOf(f))
		}
	}
	slices.SortFunc(g.waived, func(a, b compat.FindingID) int { return strings.Compare(a.String(), b.String()) })
	g.waived = slices.Compact(g.waived)
	return g
}

func (p *Plan) grantOf(approved *model.Proposal) grant {
	granted := p.fullGrant(approved.Change.StartsEpoch)
	granted.proposal = approved
	return granted
}

// make carries the plan out as its caller has asked or, if a proposal for it is approved, as that does.
func (p *Plan) make() (*Outcome, error) {
	if p.write == nil {
		outcome := p.outcome
		outcome.After = p.stream
		return &outcome, nil
	}
	proposal := p.proposal()
	granted := p.askedGrant()
	if proposal != nil {
		p.outcome.Proposal = proposal.ID
		if proposal.Approved() {
			granted = p.grantOf(proposal.Proposal)
		}
	}
	verdict, err := p.pass(granted)
	if err != nil {
		return nil, err
	}
	if isException := p.isException || p.asked.role() == auth.Admin; isException && granted.proposal == nil {
		if err := p.checkUnprotected(proposal); err != nil {
			return nil, err
		}
	}
	if err := p.sendTo(p.destination, granted, verdict); err != nil {
		return nil, err
	}
	outcome := p.carryOut(granted, verdict)
	outcome.denial = p.stream.Denial()
	return outcome, nil
}

// Land makes the change of an approved proposal. Its approvers have the roles that the change needs, so
// the caller needs only to be a writer.
func Land(ctx context.Context, s *state.Stream, proposal *Proposal, to Destination) (*Outcome, error) {
	if err := s.Permit(auth.Writer, Subject(proposal.Change)); err != nil {
		return nil, err
	}
	if to.InPlace { // which its approvers were not asked about
		if err := s.Permit(auth.Admin, Subject(proposal.Change)); err != nil {
			return nil, err
		}
	}
	if err := CheckState(proposal.Proposal, model.Open); err != nil {
		return nil, err
	}
	if !proposal.Approved() {
		return nil, errNotApproved(proposal)
	}
	plan, err := CheckFresh(ctx, s, proposal.Proposal)
	if err != nil {
		return nil, err
	}
	granted := plan.grantOf(proposal.Proposal)
	verdict, err := plan.pass(granted)
	if err != nil {
		return nil, err
	}
	if err := plan.sendTo(to, granted, verdict); err != nil {
		return nil, err
	}
	outcome := plan.carryOut(granted, verdict)
	outcome.denial = s.Denial()
	return outcome, nil
}

// pass returns the verdict on the plan under a grant, or its refusal.
func (p *Plan) pass(granted grant) (Verdict, error) {
	verdict := p.outcome.Verdict
	if p.advisory {
		return verdict, nil
	}
	verdict.Findings = slices.Clone(verdict.Findings)
	if granted.startsEpoch {
		compat.DowngradeToWarnings(verdict.Findings)
	}
	unused := compat.Waive(verdict.Findings, granted.waived)
	verdict.warnings = warningsToNote(verdict.Findings, granted.waived)
	if p.source != nil {
		p.source.Locate(verdict.Findings)
		verdict.Findings = append(verdict.Findings, p.source.Findings...)
	}
	verdict.Findings.Sort()

	refuses := func(f schema.Finding) bool {
		return f.Severity != schema.Warning && (f.Severity != schema.Gated || !slices.Contains(granted.acknowledged, f.Rule))
	}
	if slices.ContainsFunc(verdict.Findings, refuses) {
		return verdict, p.refusal(verdict)
	}
	return verdict, checkAllNeeded(granted.acknowledged, verdict.Findings.Rules(schema.Gated), unused)
}

// checkUnprotected refuses an exception on a protected branch. waiting is the open proposal for it, or nil.
func (p *Plan) checkUnprotected(waiting *Proposal) error {
	switch required := p.stream.RequiredApprovals(p.branch); {
	case required == 1:
		return nil
	case waiting != nil:
		return errNotApproved(waiting)
	default:
		return fault.New(fault.Precondition, fault.ApprovalRequired, "%s: on %s this needs %d admins; open a proposal for it (CreateProposal, --propose)",
			fault.ApprovalRequired, model.Ref{Stream: p.stream.Name, Branch: p.branch}, required)
	}
}

func errNotApproved(p *Proposal) error {
	return fault.New(fault.Precondition, fault.ApprovalRequired, "%s: proposal %d has %d of the %s that it needs",
		fault.ApprovalRequired, p.ID, p.Approvals(), text.Count(p.RequiredApprovals, "approval"))
}

// carryOut makes the mutation of a plan that has passed the gate. That closes the proposal which it lands,
// so a proposal lands only once.
func (p *Plan) carryOut(granted grant, verdict Verdict) *Outcome {
	outcome := p.outcome
	outcome.Verdict, outcome.Changed = verdict, true
	note := p.note
	note.Warnings = verdict.warnings
	if granted.proposal != nil {
		note = NoteProposal(note, granted.proposal)
		note.Reason = granted.proposal.Reason // which is the one that was approved
	}
	m := p.stream.Mutate(p.event, p.branch, note)
	m.Claims = outcome.Claims
	if granted.proposal != nil {
		outcome.Landed = CloseProposal(m, granted.proposal, model.Landed, p.stream.Caller.Name, "")
	}
	p.write(m, granted, &outcome)
	markGranted(outcome.Findings, granted)
	outcome.mutation, outcome.After = m, p.stream.After(m)
	return &outcome
}

// markGranted says of each GATED finding what let it through. A caller who has made a plain change
// asks whether its findings are allowed, so what a proposal lets through is a warning.
func markGranted(findings schema.Findings, granted grant) {
	for i := range findings {
		switch f := &findings[i]; {
		case f.Severity != schema.Gated:
		case granted.proposal == nil:
			f.Hint = "this was acknowledged"
		default:
			f.Severity, f.Hint = schema.Warning, fmt.Sprintf("this is allowed, by proposal %d", granted.proposal.ID)
		}
	}
}

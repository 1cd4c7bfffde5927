package console

import (
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/schema"
)

// An outcome is changes and findings, as many as a page can usefully show.
type outcome struct {
	Allowed                   bool
	Findings                  schema.Findings
	Changes                   []compat.Change
	MoreFindings, MoreChanges int
	// Proposal, unless 0, is the open one for this change.
	Proposal int64
}

func outcomeOf(findings schema.Findings, changes []compat.Change) outcome {
	const mostFindings, mostChanges = 200, 5000
	return outcome{
		Allowed: findings.Allowed(), Findings: findings[:min(len(findings), mostFindings)], Changes: changes[:min(len(changes), mostChanges)],
		MoreFindings: max(len(findings)-mostFindings, 0), MoreChanges: max(len(changes)-mostChanges, 0),
	}
}

// outcomeOfCheck returns the outcome of a check.
func outcomeOfCheck(verdict change.Verdict) outcome {
	o := outcomeOf(verdict.Findings, verdict.Changes)
	o.Proposal = verdict.Proposal
	return o
}

package change

import (
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/registry/argument"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

const maxAcceptances = 1000

// An Acceptance is a writer's decision about one field. One for FIELD_REMOVED lets the field go, as
// AllowRemoval does for all. Any other lets nothing through, and only explains a change to the field.
type Acceptance struct{ Rule, Path, Reason string }

func checkAcceptances(all []Acceptance) error {
	if len(all) > maxAcceptances {
		return fault.Invalid("accept", "has more than %d entries", maxAcceptances)
	}
	for _, a := range all {
		err := fault.First(argument.Text("accept.rule", a.Rule), argument.Text("accept.path", a.Path), argument.Text("accept.reason", a.Reason),
			argument.Required("accept.reason", strings.TrimSpace(a.Reason) != "", ""))
		if err != nil {
			return err
		}
	}
	return nil
}

func isRemoval(f schema.Finding) bool { return f.Rule == compat.RemovalRule() }

// accept notes in a verdict which acceptances match, and allows the removals that they name. It
// reports whether the change has removals, and all are accepted.
func (v *Verdict) accept(all []Acceptance) (coversRemovals bool) {
	if len(all) == 0 {
		return false
	}
	removals, changed := map[string]bool{}, map[string]bool{}
	for _, f := range v.Findings {
		removals[f.Path] = removals[f.Path] || isRemoval(f)
	}
	for _, c := range v.Changes {
		changed[c.Path] = true
	}
	allowed := map[string]bool{}
	for i, a := range all {
		allows := a.Rule == compat.RemovalRule() && removals[a.Path]
		explains := a.Rule != compat.RemovalRule() && changed[a.Path]
		if allows {
			allowed[a.Path] = true
		}
		if allows || explains {
			v.Accepted = append(v.Accepted, int32(i))
			v.reasons = append(v.reasons, a.Path+": "+a.Reason)
		}
	}
	for i, f := range v.Findings {
		if isRemoval(f) && allowed[f.Path] {
			v.Findings[i] = compat.AllowedRemoval(f)
		}
	}
	return len(allowed) > 0 && !slices.ContainsFunc(v.Findings, func(f schema.Finding) bool { return isRemoval(f) && !allowed[f.Path] })
}

// reasonWith returns a change's reason, followed by those of the acceptances that match.
func (v *Verdict) reasonWith(reason string) string {
	const longest = 4096
	if len(v.reasons) == 0 {
		return reason
	}
	return text.Shorten(strings.TrimPrefix(reason+"; "+strings.Join(v.reasons, "; "), "; "), longest)
}

// ReasonWith returns a proposer's reason, followed by those of the acceptances that the plan uses.
func (p *Plan) ReasonWith(reason string) string { return p.outcome.reasonWith(reason) }

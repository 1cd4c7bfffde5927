package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/streamschema/registry/internal/api"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
)

const (
	reviewRoute    = "POST " + Root + "proposals/{id}"
	maxReviewBytes = 128 << 10
)

// decisions are what the form's buttons stand for, apart from "land".
var decisions = map[string]struct {
	registry.Decision
	leadsTo model.ProposalState
}{
	"approve":  {registry.Approve, model.Open},
	"reject":   {registry.Reject, model.Rejected},
	"withdraw": {registry.Withdraw, model.Withdrawn},
	"again":    {registry.Reopen, model.Open},
}

// A keptForm is one that had no effect, with the reason that was typed in it.
type keptForm struct {
	Reason string
	// Refusal says why, unless it is that the caller WasSignedOut.
	Refusal      string
	WasSignedOut bool
}

// review carries out the form on a proposal's page, and leads to the page that shows the result.
func (c *site) review(w http.ResponseWriter, r request) error {
	form, err := readForm(w, r.Request, maxReviewBytes)
	if err != nil {
		return err
	}
	p, err := c.findProposal(r)
	if err != nil {
		return err
	}
	next := p.ID
	write := api.Write{Caller: r.caller, Method: "ReviewProposal", Stream: p.Stream, Branch: p.Change.Branch}
	if form.Get("action") == "land" {
		write.Method = "LandProposal"
		_, err = c.Registry.Land(r.Context(), r.caller, p.ID, change.Destination{}, false)
		err = c.unlessPressedTwice(r, p.ID, model.Landed, err)
	} else {
		next, err = c.decideGroup(r, p, form)
	}
	if err != nil {
		c.LogRefusal(r.Context(), write, err)
		status, problem := c.explain(r.Request, err)
		return c.showProposal(w, r, status, keptForm{Reason: form.Get("reason"), Refusal: problem.Message})
	}
	http.Redirect(w, r.Request, to.Proposal(next), http.StatusSeeOther)
	return nil
}

// unlessPressedTwice returns a button's error, unless that only says that the proposal is in the wanted state
// already, and nobody else has closed it so.
func (c *site) unlessPressedTwice(r request, id int64, wanted model.ProposalState, failure error) error {
	if failure == nil || registry.Classify(failure).Reason != "PROPOSAL_"+string(wanted) {
		return failure
	}
	p, err := c.Registry.Proposal(r.Context(), r.caller, id)
	if err != nil || wanted != model.Open && p.Closer != r.caller.Name {
		return failure
	}
	return nil
}

// decideGroup decides a proposal, and each other of its group that the page showed and the caller has the same
// button for. It returns the id of the proposal that now stands in this one's place.
func (c *site) decideGroup(r request, p *registry.ProposalDetails, form url.Values) (next int64, _ error) {
	action := form.Get("action")
	if _, known := decisions[action]; !known {
		return p.ID, fault.Invalid("the form's action", "is not approve, reject, withdraw, again or land")
	}
	members, err := c.groupOf(r, p)
	if err != nil {
		return p.ID, err
	}
	shownOf := func(other groupMember) string { return form.Get(fmt.Sprint("shown-", other.ID)) }
	members = slices.DeleteFunc(members, func(other groupMember) bool {
		return shownOf(other) == "" || !buttonsFor(r.caller, other.ProposalDetails).has(action)
	})
	next = p.ID
	if len(members) == 0 || buttonsFor(r.caller, p).has(action) {
		if next, err = c.decide(r, p, form, cmp.Or(form.Get("shown"), "none")); err != nil {
			return p.ID, err
		}
	}
	for _, other := range members {
		if _, err := c.decide(r, other.ProposalDetails, form, shownOf(other)); err != nil {
			return p.ID, err
		}
	}
	return next, nil
}

// decide returns the proposal's id, or that of the new one if it has been repeated.
func (c *site) decide(r request, p *registry.ProposalDetails, form url.Values, shown string) (int64, error) {
	decision := decisions[form.Get("action")]
	if decision.Decision != registry.Reopen || p.WayOn == change.ByReopening || p.State == model.Open {
		_, err := c.Registry.Review(r.Context(), r.caller, registry.Review{ID: p.ID, Decision: decision.Decision, Reason: reasonIn(form), Shown: shown})
		return p.ID, c.unlessPressedTwice(r, p.ID, decision.leadsTo, err)
	}
	repeated, err := c.Registry.Repeat(r.Context(), r.caller, p.ID, reasonIn(form))
	if err != nil {
		return p.ID, err
	}
	if repeated.Proposal == nil {
		return 0, fault.Invalid("its change", "has been made already, so there is nothing to propose")
	}
	return repeated.Proposal.ID, nil
}

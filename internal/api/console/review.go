package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/streamschema/registry/internal/api"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
)

const maxReviewBytes = 128 << 10

// decisions are the values of the form's buttons, apart from "land".
var decisions = map[string]registry.Decision{"approve": registry.Approve, "reject": registry.Reject, "withdraw": registry.Withdraw}

// buttons are those that a caller could use. They only spare a refusal: the registry decides.
type buttons struct{ Approve, Reject, Withdraw, Land bool }

func buttonsFor(caller *auth.Caller, p *change.Proposal) buttons {
	if p.State != model.Open {
		return buttons{}
	}
	branch := cmp.Or(p.Change.Branch, auth.AllBranches)
	has := func(role auth.Role) bool { return caller.Can(role, p.Stream, branch) }
	return buttons{
		Approve:  has(auth.Admin) && !p.IsApprovedBy(caller),
		Reject:   has(auth.Admin),
		Withdraw: has(auth.Proposer) && caller.Is(p.Proposer.ID),
		Land:     has(auth.Writer) && p.Approved(),
	}
}

func (b buttons) has(d registry.Decision) bool {
	return d == registry.Approve && b.Approve || d == registry.Reject && b.Reject || d == registry.Withdraw && b.Withdraw
}

// TakeReason reports whether any of the buttons records a reason.
func (b buttons) TakeReason() bool { return b.Approve || b.Reject || b.Withdraw }

// A refusal is why a form had no effect, and the reason that was typed in it.
type refusal struct{ Message, Reason string }

// review carries out the form on a proposal's page, and leads back to that page.
func (c *site) review(w http.ResponseWriter, r request) error {
	form, err := readForm(w, r.Request, maxReviewBytes)
	if err != nil {
		return err
	}
	p, err := c.findProposal(r)
	if err != nil {
		return err
	}
	write := api.Write{Caller: r.caller, Method: "ReviewProposal", Stream: p.Stream, Branch: p.Change.Branch}
	if form.Get("action") == "land" {
		write.Method = "LandProposal"
		_, err = c.Registry.Land(r.Context(), r.caller, p.ID, change.Destination{}, false)
	} else {
		err = c.decide(r, p, form)
	}
	if err != nil {
		c.LogRefusal(r.Context(), write, err)
		status, problem := c.explain(r.Request, err)
		return c.showProposal(w, r, status, refusal{problem.Message, form.Get("reason")})
	}
	http.Redirect(w, r.Request, to.Proposal(p.ID), http.StatusSeeOther)
	return nil
}

// decide reviews a proposal, and each other of its group that the page showed and the caller has the same button for.
func (c *site) decide(r request, p *registry.ProposalDetails, form url.Values) error {
	decision, known := decisions[form.Get("action")]
	if !known {
		return fault.Invalid("the form's action", "is not approve, reject, withdraw or land")
	}
	members, err := c.groupOf(r, p)
	if err != nil {
		return err
	}
	var reviews []registry.Review
	for _, other := range members {
		if shown := form.Get(fmt.Sprint("shown-", other.ID)); shown != "" && buttonsFor(r.caller, other.Proposal).has(decision) {
			reviews = append(reviews, registry.Review{ID: other.ID, Shown: shown})
		}
	}
	if len(reviews) == 0 || buttonsFor(r.caller, p.Proposal).has(decision) {
		reviews = slices.Insert(reviews, 0, registry.Review{ID: p.ID, Shown: cmp.Or(form.Get("shown"), "none")})
	}
	for _, review := range reviews {
		review.Decision, review.Reason = decision, reasonIn(form)
		if _, err := c.Registry.Review(r.Context(), r.caller, review); err != nil {
			return err
		}
	}
	return nil
}

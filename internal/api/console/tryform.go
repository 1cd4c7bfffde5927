package console

import (
	"net/http"

	"github.com/streamschema/registry/internal/api"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/schema"
)

var errNoEditedVersion = fault.Invalid("the form", "does not say which version was edited")

// submitDraft does what the button that was pressed in the editor asks for.
func (e editor) submitDraft(w http.ResponseWriter, r request, d draft, action string) error {
	branch, err := e.branchToEdit(r)
	if err != nil {
		return err
	}
	page := tryPage{Branch: branch, Draft: d}
	switch action {
	case "propose":
		id, err := e.proposeDraft(r, page.Branch, page.Draft)
		if err != nil {
			status, problem := e.explain(r.Request, err)
			page.Failure = problem.Message
			return e.showChecked(w, r, status, page)
		}
		http.Redirect(w, r.Request, to.Proposal(id), http.StatusSeeOther)
		return nil
	case "carry":
		var obstacles schema.Findings
		if page.Draft, obstacles, err = e.carryToHead(r, page.Branch, page.Draft); err != nil {
			return err
		}
		if len(obstacles) > 0 {
			page.Failure = "your edits could not be carried over. Correct them, or start again from the head"
			page.Obstacles = outcomeOf(obstacles, nil)
			return e.showChecked(w, r, http.StatusConflict, page)
		}
	}
	if address, fits := page.Draft.address(page.Branch.String()); fits {
		http.Redirect(w, r.Request, address, http.StatusSeeOther)
		return nil
	}
	return e.showChecked(w, r, http.StatusOK, page)
}

// proposeDraft opens a proposal, and returns its id. It is not an admin's approval, since the form may
// have been edited after its findings were shown.
func (e editor) proposeDraft(r request, branch model.Ref, d draft) (int64, error) {
	if d.From == 0 {
		return 0, errNoEditedVersion
	}
	proposed, err := e.Registry.Propose(r.Context(), r.caller, d.registration(branch), registry.Proposing{Reason: d.Reason, WithoutApproval: true})
	if err != nil {
		e.LogRefusal(r.Context(), api.Write{Caller: r.caller, Method: "CreateProposal", Stream: branch.Stream, Branch: branch.Branch}, err)
		return 0, err
	}
	if proposed.Proposal == nil {
		return 0, fault.Invalid("the draft", "changes nothing, so there is nothing to propose")
	}
	return proposed.Proposal.ID, nil
}

// carryToHead makes a draft's edits again on the head, as a merge would. If it cannot, it returns the
// draft as it was, and the findings that stand in the way.
func (e editor) carryToHead(r request, branch model.Ref, d draft) (draft, schema.Findings, error) {
	edited, head, err := e.editedAndHead(r, branch, d)
	if err != nil {
		return d, nil, err
	}
	source := d.registration(branch).Schema
	if source.Schema == nil {
		return d, source.Findings, nil
	}
	merged, conflicts := compat.Merge(edited.Schema.Parsed, source.Schema, head.Schema.Parsed)
	if merged == nil {
		for i := range conflicts {
			conflicts[i].Hint = "the source is your draft, and the target is the head" // in place of advice about branches
		}
		return d, conflicts, nil
	}
	d.Text = editable(merged)
	d.From = head.Number
	return d, nil, nil
}

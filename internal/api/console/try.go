package console

import (
	"cmp"
	"net/http"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text/document"
)

// An editor has the page on which people try a change to a schema, and propose it.
type editor struct{ *site }

const tryPath = Root + "try"

// longestShown bounds the draft that a page repeats, where escaping can make it five times longer.
// The largest schema, as the editor shows it, is shorter.
const longestShown = 5 << 20

type tryPage struct {
	// Branch has no number.
	Branch model.Ref
	Draft  draft
	// Checked is set once there is a draft, and Shareable if that is in the URL.
	Checked, Shareable bool
	// Withheld is set if the draft is too large to be shown again.
	Withheld bool
	// Failure says why the button that was pressed had no effect, and Obstacles are its findings.
	Failure   string
	Obstacles outcome
	// Moved is set if the head is no longer the version that was edited. There is then no Outcome.
	Moved   *movedHead
	Outcome outcome
	suggestion
}

// A movedHead is a branch's head, with what has changed since the version that a draft was made from.
type movedHead struct {
	Head  state.Version
	Since outcome
}

// A keptDraft is one that could not be checked, and is shown so that it is not lost.
type keptDraft struct {
	Draft draft
	Ref   string
	// Problem is nil if the caller only has to sign in.
	Problem *problem
}

func (e editor) try(w http.ResponseWriter, r request) error {
	if r.Method == http.MethodPost {
		form, err := readForm(w, r.Request, 3*document.MaxBytes) // a form writes most of JSON as %XX
		if err != nil {
			return err
		}
		d, err := draftOf(form.Get("schema"), form)
		if err != nil {
			return err
		}
		return e.keepDraft(w, r, d, e.submitDraft(w, r, d, form.Get("action")))
	}
	if packed := r.query("draft"); packed != "" {
		unpacked, err := unpack(r.Context(), packed)
		if err != nil {
			return err
		}
		d, err := draftOf(unpacked, r.URL.Query())
		if err != nil {
			return err
		}
		return e.keepDraft(w, r, d, e.showLinked(w, r, d))
	}
	return e.startDraft(w, r)
}

// branchToEdit returns the branch of the ref that the address names.
func (e editor) branchToEdit(r request) (model.Ref, error) {
	named, err := e.find(r, "ref")
	if err != nil {
		return model.Ref{}, err
	}
	return model.Ref{Stream: named.Stream, Branch: named.Branch}, nil
}

// startDraft opens the editor at the head, since an older version's text would undo the changes since.
func (e editor) startDraft(w http.ResponseWriter, r request) error {
	branch, err := e.branchToEdit(r)
	if err != nil {
		return err
	}
	head, err := e.Registry.Version(r.Context(), r.caller, branch, false)
	if err != nil {
		return err
	}
	d := draft{Text: editable(head.Schema.Parsed), From: head.Number, AllowRemoval: r.query("removal") != ""}
	e.showEditor(w, r, http.StatusOK, tryPage{Branch: branch, Draft: d})
	return nil
}

// editProposed opens a proposal's schema, as a draft of the version that it was written for.
func (e editor) editProposed(w http.ResponseWriter, r request) error {
	p, err := e.findProposal(r)
	if err != nil {
		return err
	}
	if !isEditable(p) {
		return errNoSchema
	}
	d := draft{Text: editable(p.Schema), From: p.Change.Head, Reason: p.Reason, AllowRemoval: p.Change.AllowRemoval}
	return e.showChecked(w, r, http.StatusOK, tryPage{Branch: model.Ref{Stream: p.Stream, Branch: p.Change.Branch}, Draft: d, Shareable: true})
}

// showLinked checks a draft that came in the address.
func (e editor) showLinked(w http.ResponseWriter, r request, d draft) error {
	branch, err := e.branchToEdit(r)
	if err != nil {
		return err
	}
	return e.showChecked(w, r, http.StatusOK, tryPage{Branch: branch, Draft: d, Shareable: true})
}

// keepDraft shows a failure above the draft that met it, which an error page would lose. It does nothing
// if the failure is nil, and returns it if the draft is too large to be shown.
func (e editor) keepDraft(w http.ResponseWriter, r request, d draft, failure error) error {
	if failure == nil || len(d.Text) > longestShown {
		return failure
	}
	status, p := e.explain(r.Request, failure)
	e.show(w, r, status, "kept-draft", p.Title, keptDraft{Draft: d, Ref: r.query("ref"), Problem: &p})
	return nil
}

// editedAndHead returns the version that a draft was made from, and its branch's head.
func (e editor) editedAndHead(r request, branch model.Ref, d draft) (edited, head state.Version, err error) {
	if d.From == 0 {
		return edited, head, errNoEditedVersion
	}
	if head, err = e.Registry.Version(r.Context(), r.caller, branch, false); err != nil {
		return edited, head, err
	}
	edited, err = e.Registry.Version(r.Context(), r.caller, model.Ref{Stream: branch.Stream, Branch: branch.Branch, Number: d.From}, false)
	return edited, head, err
}

// showChecked shows the editor with the registry's answer to its draft.
func (e editor) showChecked(w http.ResponseWriter, r request, status int, page tryPage) error {
	page.Checked = true
	registration := page.Draft.registration(page.Branch)
	verdict, err := e.Registry.Check(r.Context(), r.caller, registration)
	switch {
	case fault.HasCode(err, fault.Outdated):
		edited, head, err := e.editedAndHead(r, page.Branch, page.Draft)
		if err != nil {
			return err
		}
		page.Moved = &movedHead{Head: head, Since: outcomeOf(nil, compat.Diff(edited.Schema.Parsed, head.Schema.Parsed))}
	case fault.HasCode(err, fault.Precondition): // such as a schema that was retracted
		page.Failure = cmp.Or(page.Failure, registry.Classify(err).Message)
		page.Checked = false
	case err != nil:
		return err
	default:
		page.Outcome = outcomeOfCheck(verdict)
		// Without the edited version, nothing would keep the draft from undoing a later one.
		if page.Draft.From != 0 {
			page.suggestion = e.suggest(r, page.Draft.call(verdict), registration, verdict)
		}
	}
	e.showEditor(w, r, status, page)
	return nil
}

func (e editor) showEditor(w http.ResponseWriter, r request, status int, page tryPage) {
	if len(page.Draft.Text) > longestShown {
		page.Draft.Text = ""
		page.Withheld = true
	}
	e.show(w, r, status, "try", "Try a change to "+page.Branch.String(), page)
}

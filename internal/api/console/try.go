package console

import (
	"cmp"
	"net/http"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
)

const tryPath = Root + "try"

// longestShown bounds the draft that a page repeats, where escaping can make it five times longer.
// The largest schema, as the editor shows it, is shorter.
const longestShown = 5 << 20

type tryPage struct {
	// Branch has no number.
	Branch registry.Ref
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
	// Command would apply or propose the draft. It is empty if none would.
	Command    string
	CanPropose bool
	// Rejected, unless 0, is a proposal of this change that was rejected.
	Rejected int64
}

// A movedHead is a branch's head, with what has changed since the version that a draft was made from.
type movedHead struct {
	Head  registry.Version
	Since outcome
}

func (c *site) try(w http.ResponseWriter, r request) error {
	named, err := c.find(r, "ref")
	if err != nil {
		return err
	}
	page := tryPage{Branch: registry.Ref{Stream: named.Stream, Branch: named.Branch}}
	if r.Method == http.MethodPost {
		return c.submitDraft(w, r, page)
	}
	if packed := r.query("draft"); packed != "" {
		unpacked, err := unpack(r.Context(), packed)
		if err != nil {
			return err
		}
		if page.Draft, err = draftOf(unpacked, r.URL.Query()); err != nil {
			return err
		}
		page.Shareable = true
		return c.showChecked(w, r, http.StatusOK, page)
	}
	// The editor opens at the head, since an older version's text would undo the changes since.
	head, err := c.Registry.Version(r.Context(), r.caller, page.Branch, false)
	if err != nil {
		return err
	}
	page.Draft = draft{Text: editable(head.Schema.Parsed), From: head.Number, AllowRemoval: r.query("removal") != ""}
	c.showEditor(w, r, http.StatusOK, page)
	return nil
}

// editedAndHead returns the version that a draft was made from, and its branch's head.
func (c *site) editedAndHead(r request, branch registry.Ref, d draft) (edited, head registry.Version, err error) {
	if d.From == 0 {
		return edited, head, errNoEditedVersion
	}
	if head, err = c.Registry.Version(r.Context(), r.caller, branch, false); err != nil {
		return edited, head, err
	}
	edited, err = c.Registry.Version(r.Context(), r.caller, registry.Ref{Stream: branch.Stream, Branch: branch.Branch, Number: d.From}, false)
	return edited, head, err
}

// showChecked shows the editor with the registry's answer to its draft.
func (c *site) showChecked(w http.ResponseWriter, r request, status int, page tryPage) error {
	page.Checked = true
	registration := page.Draft.registration(page.Branch)
	verdict, err := c.Registry.Check(r.Context(), r.caller, registration)
	switch {
	case registry.HasCode(err, registry.Outdated):
		edited, head, err := c.editedAndHead(r, page.Branch, page.Draft)
		if err != nil {
			return err
		}
		page.Moved = &movedHead{Head: head, Since: outcomeOf(nil, compat.Diff(edited.Schema.Parsed, head.Schema.Parsed))}
	case registry.HasCode(err, registry.Precondition): // such as a schema that was retracted
		page.Failure = cmp.Or(page.Failure, registry.Classify(err).Message)
		page.Checked = false
	case err != nil:
		return err
	default:
		page.Outcome = outcomeOfCheck(verdict)
		// Without the edited version, nothing would keep the draft from undoing a later one.
		if page.Draft.From != 0 {
			page.Command = registerCommand(verdict, page.Branch.Stream+".json", page.Draft.AllowRemoval, page.Draft.Reason)
			page.CanPropose, page.Rejected = c.wouldPropose(r, registration)
		}
	}
	c.showEditor(w, r, status, page)
	return nil
}

// wouldPropose asks the registry whether the caller's proposing would open a proposal. If the change
// was proposed and rejected, it returns that proposal's id.
func (c *site) wouldPropose(r request, registration registry.Registration) (opens bool, rejected int64) {
	proposed, err := c.Registry.Propose(r.Context(), r.caller, registration, registry.Proposing{Reason: "a trial", ValidateOnly: true})
	if err != nil { // whatever the cause, there is nothing to offer
		return false, 0
	}
	if p := proposed.Proposal; p != nil && p.State == model.Rejected {
		return false, p.ID
	}
	return proposed.Created, 0
}

func (c *site) showEditor(w http.ResponseWriter, r request, status int, page tryPage) {
	if len(page.Draft.Text) > longestShown {
		page.Draft.Text = ""
		page.Withheld = true
	}
	show(c, w, r, status, "try", "Try a change to "+page.Branch.String(), page)
}

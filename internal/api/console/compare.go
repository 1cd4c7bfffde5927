package console

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

type comparePage struct {
	// A and B are as they were typed. Mistake says what is wrong with them, if anything.
	A, B, Mistake string
	// Before and After are set once both are found.
	Before, After string
	Diff          outcome
	// Editable is set unless the first one's branch is deleted.
	Editable bool
	// Made is the second version, if it followed straight on from the first. That is history, and
	// is not judged again.
	Made *model.Version
	// Head, unless its number is 0, is the head that the first version no longer is.
	Head model.Ref
	// Merging and Registering are nil unless the registry was asked about them.
	Merging, Registering *answer
}

// An answer is what the registry says to one way of bringing a version to a head.
type answer struct {
	Question string
	// Refusal, unless empty, is why the call would fail before it reached the gate.
	Refusal string
	// Unknown, unless empty, is why this server cannot answer now.
	Unknown string
	outcome
	suggestion
	// File is what its command reads, unless that is a merge.
	File string
	// Resolution is set for a merge with conflicts.
	Resolution *resolution
}

func (c *site) compare(w http.ResponseWriter, r request) error {
	page := comparePage{A: r.query("a"), B: r.query("b")}
	if page.A == "" || page.B == "" {
		c.show(w, r, http.StatusOK, "compare", "Compare", page)
		return nil
	}
	a, errA := c.find(r, "a")
	b, errB := c.find(r, "b")
	if err := cmp.Or(errA, errB); err != nil {
		status, problem := c.explain(r.Request, err)
		page.Mistake = problem.Message
		c.show(w, r, status, "compare", "Compare", page)
		return nil
	}
	page.Before, page.After = a.Ref().String(), b.Ref().String()
	page.Diff = outcomeOf(nil, compat.Diff(a.Schema.Parsed, b.Schema.Parsed))
	// A version that is found by its number may come with a branch that is a moment behind.
	branch, err := c.Registry.Branch(r.Context(), r.caller, a.Stream, a.Branch, true)
	if err != nil {
		return err
	}
	page.Editable = !branch.Deleted()
	switch {
	case a.Stream == b.Stream && a.Branch == b.Branch && b.Number == a.Number+1:
		page.Made = b.Version
	case a.Number != branch.Head.Number && !branch.Deleted():
		page.Head = model.Ref{Stream: a.Stream, Branch: a.Branch, Number: branch.Head.Number}
	default:
		if page.Merging, page.Registering, err = c.askTheGate(r, a, b); err != nil {
			return err
		}
	}
	c.show(w, r, http.StatusOK, "compare", page.Before+" → "+page.After, page)
	return nil
}

// askTheGate finds what would come of bringing b to the head a. Two branches of a stream always get the
// merge's answer. Registering b's schema is asked about only where no merge could ever run.
func (c *site) askTheGate(r request, a, b state.Version) (merge, registration *answer, err error) {
	if a.Stream == b.Stream && a.Branch != b.Branch {
		asked := change.Merge{Stream: a.Stream, Source: b.Branch, SourceVersion: b.Number, Target: a.Branch, ExpectedVersion: a.Number}
		verdict, cause := c.Registry.Check(r.Context(), r.caller, asked)
		if merge, err = newAnswer(fmt.Sprintf("Merging %s:%d into %s", b.Branch, b.Number, a.Branch), verdict, cause); err != nil {
			return nil, nil, err
		}
		if cause == nil {
			merge.suggestion = c.suggest(r, merging(verdict), asked, verdict)
		}
		if verdict.Findings.Has(schema.Conflict) {
			merge.Resolution = resolutionFor(verdict)
		}
		if cause == nil || registry.Classify(cause).Reason != "BRANCHES_UNRELATED" {
			return merge, nil, nil
		}
	}
	asked := change.Register{Stream: a.Stream, Branch: a.Branch, Schema: &schema.Source{Schema: b.Schema.Parsed}, ExpectedVersion: a.Number}
	verdict, cause := c.Registry.Check(r.Context(), r.caller, asked)
	if registration, err = newAnswer("Registering the second on "+text.Ref(a.Stream, a.Branch, 0), verdict, cause); err != nil {
		return nil, nil, err
	}
	if cause == nil {
		registration.File = fileName(b, document.Foundry)
		registration.suggestion = c.suggest(r, registering(verdict, registration.File), asked, verdict)
	}
	return merge, registration, nil
}

// newAnswer puts a check's verdict or its refusal into an answer. It passes on any other error.
func newAnswer(question string, verdict change.Verdict, err error) (*answer, error) {
	if err == nil {
		return &answer{Question: question, outcome: outcomeOfCheck(verdict)}, nil
	}
	switch e := registry.Classify(err); e.Code {
	case fault.Precondition, fault.NotFound, fault.Outdated:
		return &answer{Question: question, Refusal: e.Message}, nil
	case fault.Unavailable: // as when a newer release has fenced the stream; the differences still hold
		return &answer{Question: question, Unknown: e.Message}, nil
	default:
		return nil, err
	}
}

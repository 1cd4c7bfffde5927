package console

import (
	"fmt"
	"net/http"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// An outcome is changes and findings, as many as a page can usefully show.
type outcome struct {
	Allowed                   bool
	Findings                  schema.Findings
	Changes                   []compat.Change
	MoreFindings, MoreChanges int
	// Proposal, unless 0, is the open one for this change. MustPropose is set if one should be opened.
	Proposal          int64
	MustPropose       bool
	RequiredApprovals int32
}

func outcomeOf(findings schema.Findings, changes []compat.Change) outcome {
	const mostFindings, mostChanges = 200, 5000
	return outcome{
		Allowed: findings.Allowed(), Findings: findings[:min(len(findings), mostFindings)], Changes: changes[:min(len(changes), mostChanges)],
		MoreFindings: max(len(findings)-mostFindings, 0), MoreChanges: max(len(changes)-mostChanges, 0),
	}
}

// answerOf returns the outcome of a check.
func answerOf(verdict registry.Verdict, changes []compat.Change) outcome {
	answer := outcomeOf(verdict.Findings, changes)
	answer.Proposal, answer.MustPropose, answer.RequiredApprovals = verdict.Proposal, mustPropose(verdict), verdict.RequiredApprovals
	return answer
}

type comparePage struct {
	// A and B are as they were typed. The rest is set once there are both.
	A, B          string
	Before, After string
	Diff          outcome
	// Made is the second version, if it followed straight on from the first. That is history, and
	// is not judged again.
	Made *model.Version
	// Question is what Answer answers, or empty. Merge says that Answer's changes are a merge's.
	Question string
	Answer   outcome
	Merge    bool
	// Command would propose a change that needs it. File is what it reads, unless it is a merge.
	Command, File string
}

func (c *site) compare(w http.ResponseWriter, r request) error {
	page := comparePage{A: r.query("a"), B: r.query("b")}
	if page.A == "" || page.B == "" {
		show(c, w, r, http.StatusOK, "compare", "Compare", page)
		return nil
	}
	a, err := c.find(r, "a")
	if err != nil {
		return err
	}
	b, err := c.find(r, "b")
	if err != nil {
		return err
	}
	page.Before, page.After = a.Ref().String(), b.Ref().String()
	page.Diff = outcomeOf(nil, compat.Diff(a.Schema.Parsed, b.Schema.Parsed))
	if a.Stream == b.Stream && a.Branch == b.Branch && b.Number == a.Number+1 {
		page.Made = b.Version
	} else if a.Number == a.On.Head.Number && !a.On.Deleted() {
		if err := c.askTheGate(r, &page, a, b); registry.HasCode(err, registry.Unavailable) {
			page.Question = "" // a newer release has fenced the stream, and the differences still hold
		} else if err != nil {
			return err
		}
	}
	show(c, w, r, http.StatusOK, "compare", page.Before+" → "+page.After, page)
	return nil
}

// askTheGate finds what would come of bringing b to the head a: by a merge if one runs between
// them, and else by registering its schema.
func (c *site) askTheGate(r request, page *comparePage, a, b registry.Version) error {
	if a.Stream == b.Stream {
		verdict, err := c.Registry.CheckMerge(r.Context(), r.caller, registry.Merge{
			Stream: a.Stream, Source: b.Branch, SourceVersion: b.Number, Target: a.Branch,
		})
		if !registry.HasCode(err, registry.Precondition) && !registry.HasCode(err, registry.NotFound) {
			page.Question = fmt.Sprintf("Merging %s:%d into %s", b.Branch, b.Number, a.Branch)
			page.Answer, page.Merge = answerOf(verdict, verdict.Changes), true
			if page.Answer.MustPropose {
				page.Command = proposeMergeCommand(verdict)
			}
			return err
		}
	}
	verdict, err := c.Registry.Check(r.Context(), r.caller, registry.Registration{
		Stream: a.Stream, Branch: a.Branch, Schema: &schema.Source{Schema: b.Schema.Parsed},
	})
	page.Question, page.Answer = "Registering the second on "+text.Ref(a.Stream, a.Branch, 0), answerOf(verdict, nil)
	if page.Answer.MustPropose {
		page.File = a.Stream + ".json"
		page.Command = registerCommand(verdict, page.File, false, "")
	}
	return err
}

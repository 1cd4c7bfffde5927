package console

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text"
)

type proposalPage struct {
	*registry.ProposalDetails
	Outcome outcome
	// ReaderTree is the schema that a consumer would be declared with.
	ReaderTree []node
	// Affected are the consumers that the proposal names, and Gone the names that are no longer declared.
	Affected []state.Consumer
	Gone     []string
	// Members are the others of its group.
	Members       []groupMember
	Timeline      []step
	TimelinePages pager
	// StreamLive, BranchExists and IsEditable say which pages there are to link to.
	StreamLive, BranchExists, IsEditable bool

	Buttons buttons
	// Rekey stands in for the button that lands it, if its records need a new topic.
	Rekey *command
	Form  keptForm
}

// A groupMember is a proposal that is shown on the page of another, with which it lands.
type groupMember struct {
	*registry.ProposalDetails
	Outcome outcome
}

// Made returns the ref of the version that it has made, which is empty if there is none.
func (p proposalPage) Made() string {
	if p.State != model.Landed || !p.MovesHead() {
		return ""
	}
	return text.Ref(p.Stream, p.Change.Branch, p.Change.Head+1)
}

func (c *site) proposal(w http.ResponseWriter, r request) error {
	return c.showProposal(w, r, http.StatusOK, keptForm{Reason: r.query("reason"), WasSignedOut: r.query("unsaved") != ""})
}

func (c *site) showProposal(w http.ResponseWriter, r request, status int, form keptForm) error {
	p, err := c.findProposal(r)
	if err != nil {
		return err
	}
	page := proposalPage{ProposalDetails: p, Outcome: outcomeOfProposal(p), Form: form}
	if p.Schema != nil && !p.MovesHead() {
		page.ReaderTree = fieldNodes(p.Schema.Fields)
	}
	stream, err := c.Registry.Stream(r.Context(), r.caller, p.Stream, true)
	if err != nil {
		return err
	}
	branch := stream.Branch(p.Change.Branch)
	page.StreamLive, page.BranchExists = stream.DeleteTime.IsZero(), branch != nil
	page.IsEditable = page.StreamLive && page.BranchExists && !branch.Deleted() && isEditable(p)
	if page.Affected, page.Gone, err = c.affectedBy(r, p.Proposal.Proposal); err != nil {
		return err
	}
	if page.Members, err = c.groupOf(r, p); err != nil {
		return err
	}
	timeline, err := c.timelineOf(r, p, r.page("page", pageSize))
	if err != nil {
		return err
	}
	page.Timeline, page.TimelinePages = timeline.Items, r.pager("page", timeline.Next, "#timeline")
	page.Buttons = buttonsForGroup(r.caller, p, page.Members)
	if page.Buttons.Land && c.needsRekey(r, p.ID) {
		page.Buttons.Land, page.Rekey = false, rekeyCommand(p.Proposal)
	}
	c.show(w, r, status, "proposal", fmt.Sprint("Proposal ", p.ID), page)
	return nil
}

// isEditable reports whether a proposal has a schema, and a head that the schema was written for.
func isEditable(p *registry.ProposalDetails) bool { return p.MovesHead() && p.Change.Head > 0 }

func (c *site) needsRekey(r request, id int64) bool {
	_, err := c.Registry.Land(r.Context(), r.caller, id, change.Destination{}, true)
	return err != nil && registry.Classify(err).Reason == fault.RekeyRequired
}

func outcomeOfProposal(p *registry.ProposalDetails) outcome {
	o := outcomeOf(p.Findings, p.Changes)
	o.MoreFindings += int(p.OmittedFindings)
	return o
}

func (c *site) groupOf(r request, p *registry.ProposalDetails) (members []groupMember, _ error) {
	for _, id := range p.Others {
		other, err := c.Registry.Proposal(r.Context(), r.caller, id)
		if err != nil {
			return nil, err
		}
		members = append(members, groupMember{other, outcomeOfProposal(other)})
	}
	return members, nil
}

// findProposal returns the proposal that the path names.
func (c *site) findProposal(r request) (*registry.ProposalDetails, error) {
	id, err := proposalID(r.Request)
	if err != nil {
		return nil, err
	}
	return c.Registry.Proposal(r.Context(), r.caller, id)
}

func proposalID(r *http.Request) (int64, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil {
		return 0, fault.Invalid("a proposal's id", "is a number")
	}
	return id, nil
}

// affectedBy looks up the consumers that a proposal names, for their contacts. It also returns the
// names that it does not find.
func (c *site) affectedBy(r request, p *model.Proposal) (found []state.Consumer, missing []string, err error) {
	if len(p.Consumers) == 0 {
		return nil, nil, nil
	}
	census, err := c.censusOf(r, p.Stream, p.Change.Branch)
	missing = slices.Clone(p.Consumers)
	for _, consumer := range census.All {
		if i := slices.Index(missing, consumer.Name); i >= 0 {
			found = append(found, consumer)
			missing = slices.Delete(missing, i, i+1)
		}
	}
	return found, missing, err
}

package console

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/registry/state"
)

type proposalsPage struct {
	paging.List[*change.Proposal]
	// Stream is empty for all streams, and Closed unless the closed proposals are listed too.
	Stream, Closed string
	Pages          pager
}

func (c *site) proposals(w http.ResponseWriter, r request) (err error) {
	page := proposalsPage{Stream: r.query("stream"), Closed: r.query("closed")}
	filter := registry.ProposalFilter{Stream: page.Stream, ShowClosed: page.Closed != ""}
	if page.List, err = c.Registry.Proposals(r.Context(), r.caller, filter, r.page("page", pageSize)); err != nil {
		return err
	}
	page.Pages = r.pager("page", page.Next, "")
	c.show(w, r, http.StatusOK, "proposals", "Proposals", page)
	return nil
}

type branchProposalsPage struct {
	streamHeader
	Items []*change.Proposal
	Pages pager
}

func (c *site) branchProposals(w http.ResponseWriter, r request, header streamHeader) error {
	filter := registry.ProposalFilter{Stream: header.Name, Branch: header.Chosen.Name, ShowClosed: true}
	list, err := c.Registry.Proposals(r.Context(), r.caller, filter, r.page("page", shortPageSize))
	if err != nil {
		return err
	}
	c.show(w, r, http.StatusOK, "branch-proposals", "Proposals of "+header.Name, branchProposalsPage{header, list.Items, r.pager("page", list.Next, "")})
	return nil
}

// stateOf returns one word for where a proposal stands.
func stateOf(p *change.Proposal) string {
	if p.Approved() {
		return "approved"
	}
	return strings.ToLower(string(p.State))
}

type proposalPage struct {
	*registry.ProposalDetails
	Outcome outcome
	// ReaderTree is the schema that a consumer would be declared with.
	ReaderTree []node
	// Affected are the consumers that the proposal names, and Gone the names that are no longer declared.
	Affected []state.Consumer
	Gone     []string
	Buttons  buttons
	// Members are the others of its group.
	Members []groupMember
	// StreamLive and BranchExists say which of their pages there are to link to.
	StreamLive, BranchExists bool
	// Shown is the digest that an approval must come back with.
	Shown   string
	Refusal refusal
}

func (c *site) proposal(w http.ResponseWriter, r request) error {
	return c.showProposal(w, r, http.StatusOK, refusal{})
}

func (c *site) showProposal(w http.ResponseWriter, r request, status int, refused refusal) error {
	p, err := c.findProposal(r)
	if err != nil {
		return err
	}
	page := proposalPage{
		ProposalDetails: p, Outcome: outcomeOf(p.Findings, p.Changes),
		Buttons: buttonsFor(r.caller, p.Proposal), Shown: p.Shown(), Refusal: refused,
	}
	page.Outcome.MoreFindings += int(p.OmittedFindings)
	if p.Schema != nil && !p.MovesHead() {
		page.ReaderTree = fieldNodes(p.Schema.Fields)
	}
	stream, err := c.Registry.Stream(r.Context(), r.caller, p.Stream, true)
	if err != nil {
		return err
	}
	page.StreamLive = stream.DeleteTime.IsZero()
	page.BranchExists = stream.Branch(p.Change.Branch) != nil
	if page.Affected, page.Gone, err = c.affectedBy(r, p.Proposal.Proposal); err != nil {
		return err
	}
	if page.Members, err = c.groupOf(r, p); err != nil {
		return err
	}
	for _, other := range page.Members {
		page.Buttons.Approve = page.Buttons.Approve || buttonsFor(r.caller, other.Proposal).Approve
		page.Buttons.Land = page.Buttons.Land && (other.Approved() || other.State == model.Landed)
	}
	c.show(w, r, status, "proposal", fmt.Sprint("Proposal ", p.ID), page)
	return nil
}

// A groupMember is a proposal that is shown on the page of another, with which it lands.
type groupMember struct {
	*change.Proposal
	Outcome outcome
}

func (c *site) groupOf(r request, p *registry.ProposalDetails) (members []groupMember, _ error) {
	for _, id := range p.Others {
		other, err := c.Registry.Proposal(r.Context(), r.caller, id)
		if err != nil {
			return nil, err
		}
		member := groupMember{other.Proposal, outcomeOf(other.Findings, other.Changes)}
		member.Outcome.MoreFindings += int(other.OmittedFindings)
		members = append(members, member)
	}
	return members, nil
}

// findProposal returns the proposal that the path names.
func (c *site) findProposal(r request) (*registry.ProposalDetails, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil {
		return nil, fault.Invalid("a proposal's id", "is a number")
	}
	return c.Registry.Proposal(r.Context(), r.caller, id)
}

// affectedBy looks up the consumers that a proposal names, for their contacts. It also returns the
// names that it does not find.
func (c *site) affectedBy(r request, p *model.Proposal) (found []state.Consumer, missing []string, err error) {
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

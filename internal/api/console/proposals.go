package console

import (
	"net/http"
	"strings"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/paging"
)

type proposalsPage struct {
	paging.List[*change.Proposal]
	// Stream is empty for all streams, and Closed unless the closed proposals are listed too.
	Stream, Closed string
	Pages          pager
	// SeesAll is set if the caller may read every proposal.
	SeesAll bool
}

func (c *site) proposals(w http.ResponseWriter, r request) (err error) {
	page := proposalsPage{Stream: r.query("stream"), Closed: r.query("closed"), SeesAll: r.caller.CanEverywhere(auth.Reader)}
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

package console

import (
	"net/http"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/paging"
)

// overviewPage is a stream's first page: what needs attention, and the fields.
type overviewPage struct {
	streamHeader
	// Proposals are the open proposals, and the latest that someone may want to get going again.
	Proposals []*change.Proposal
	// Tree has the first fields, and MoreFields counts the others.
	Tree       []node
	MoreFields int
}

func (c *site) overview(w http.ResponseWriter, r request, header streamHeader) error {
	const mostFields, latestProposals = 40, 5
	page := overviewPage{streamHeader: header, Proposals: header.OpenProposals}

	filter := registry.ProposalFilter{Stream: header.Name, Branch: header.Chosen.Name, ShowClosed: true}
	latest, err := c.Registry.Proposals(r.Context(), r.caller, filter, paging.Page{Size: latestProposals})
	if err != nil {
		return err
	}
	for _, p := range latest.Items {
		if p.State == model.Rejected || p.State == model.Stale {
			page.Proposals = append(page.Proposals, p)
		}
	}

	tree := treeOf(header.Head.Schema.Parsed)
	page.Tree = tree[:min(len(tree), mostFields)]
	page.MoreFields = len(tree) - len(page.Tree)
	setOpen(page.Tree, false)
	if !header.Chosen.Deleted() {
		if _, err := c.markReaders(r, header.Head, page.Tree); err != nil {
			return err
		}
	}
	c.show(w, r, http.StatusOK, "overview", header.Name, page)
	return nil
}

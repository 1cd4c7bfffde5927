package console

import (
	"net/http"
	"slices"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
)

type branchesPage struct {
	streamHeader
	Graph      graph
	GraphPages pager
	Items      []*model.Branch
	Pages      pager
	// Search, unless empty, is part of the name of each.
	Search string
}

// branches draws a stream's branches, and lists them by name. The whole list starts with the default branch.
func (c *site) branches(w http.ResponseWriter, r request, header streamHeader) error {
	events, err := c.eventsToDraw(r, header.Name)
	if err != nil {
		return err
	}
	page := branchesPage{streamHeader: header, Graph: draw(header.Visible, events.Items), GraphPages: r.pager("graph", events.Next, ""), Search: r.query("q")}
	found, err := c.Registry.Branches(r.Context(), r.caller, registry.BranchFilter{Stream: header.Name, Part: page.Search}, r.page("page", shortPageSize))
	if err != nil {
		return err
	}
	page.Items, page.Pages = found.Items, r.pager("page", found.Next, "#branches")
	if first := header.Branch(header.DefaultBranch); first != nil && page.Search == "" {
		page.Items = slices.DeleteFunc(page.Items, func(b *model.Branch) bool { return b.Name == first.Name })
		if page.Pages.First == "" {
			page.Items = slices.Insert(page.Items, 0, first)
		}
	}
	c.show(w, r, http.StatusOK, "branches", "Branches of "+header.Name, page)
	return nil
}

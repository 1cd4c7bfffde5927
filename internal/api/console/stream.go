package console

import (
	"net/http"
	"slices"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/registry/state"
)

// shortPageSize is for the lists that stand above or beside a branch's history.
const shortPageSize = 20

type streamPage struct {
	state.Visible
	Graph      graph
	GraphPages pager
	Branches   branchList
	// Chosen is nil if the stream is deleted, or the caller may read none of its branches.
	Chosen   *chosenBranch
	Settings settingsLog
}

// A branchList is one page of a stream's branches.
type branchList struct {
	Items []*model.Branch
	Pages pager
	// Prefix, unless empty, starts the name of each.
	Prefix string
}

// A chosenBranch is the one that a stream's page shows in full.
type chosenBranch struct {
	*model.Branch
	Latest       state.Version
	History      []state.Version
	HistoryPages pager
	Proposals    []*change.Proposal
	Consumers    consumerList
}

// HasLiveBranch reports whether a branch exists, is not deleted, and may be read.
func (p streamPage) HasLiveBranch(name string) bool {
	branch := p.Branch(name)
	return branch != nil && !branch.Deleted()
}

func (c *site) stream(w http.ResponseWriter, r request) (err error) {
	var page streamPage
	if page.Visible, err = c.Registry.Stream(r.Context(), r.caller, r.PathValue("stream"), true); err != nil {
		return err
	}
	if page.Settings, err = c.settingsOf(r, page.Name); err != nil {
		return err
	}
	if !page.DeleteTime.IsZero() {
		c.show(w, r, http.StatusOK, "deleted-stream", page.Name, page)
		return nil
	}
	events, err := c.eventsToDraw(r, page.Name)
	if err != nil {
		return err
	}
	page.Graph = draw(page.Visible, events.Items)
	page.GraphPages = r.pager("graph", events.Next, "")
	if page.Branches, err = c.branchesOf(r, page.Visible); err != nil {
		return err
	}
	if name := branchToShow(r, page.Visible); name != "" {
		if page.Chosen, err = c.chosenBranch(r, page.Name, name); err != nil {
			return err
		}
	}
	c.show(w, r, http.StatusOK, "stream", page.Name, page)
	return nil
}

// branchToShow returns the branch that the address names, or else the default one, or else the first
// that the caller may read. It is empty if there is none.
func branchToShow(r request, stream state.Visible) string {
	if name := r.query("branch"); name != "" {
		return name
	}
	if stream.Branch(stream.DefaultBranch) != nil {
		return stream.DefaultBranch
	}
	if readable := stream.Branches(false); len(readable) > 0 {
		return readable[0].Name
	}
	return ""
}

// branchesOf lists branches by name. The whole list starts with the default branch.
func (c *site) branchesOf(r request, stream state.Visible) (branchList, error) {
	filter := registry.BranchFilter{Stream: stream.Name, Prefix: r.query("prefix")}
	found, err := c.Registry.Branches(r.Context(), r.caller, filter, r.page("branches", shortPageSize))
	if err != nil {
		return branchList{}, err
	}
	list := branchList{Items: found.Items, Pages: r.pager("branches", found.Next, "#branches"), Prefix: filter.Prefix}
	if first := stream.Branch(stream.DefaultBranch); first != nil && list.Prefix == "" {
		list.Items = slices.DeleteFunc(list.Items, func(b *model.Branch) bool { return b.Name == first.Name })
		if list.Pages.First == "" {
			list.Items = slices.Insert(list.Items, 0, first)
		}
	}
	return list, nil
}

func (c *site) chosenBranch(r request, stream, name string) (*chosenBranch, error) {
	branch, err := c.Registry.Branch(r.Context(), r.caller, stream, name, true)
	if err != nil {
		return nil, err
	}
	chosen := &chosenBranch{Branch: branch}
	if chosen.Latest, err = c.Registry.Version(r.Context(), r.caller, model.Ref{Stream: stream, Branch: name, Number: branch.Head.Number}, false); err != nil {
		return nil, err
	}
	history, err := c.Registry.Versions(r.Context(), r.caller, registry.VersionFilter{Stream: stream, Branch: name, NewestFirst: true}, r.page("page", pageSize))
	if err != nil {
		return nil, err
	}
	chosen.History = history.Items
	chosen.HistoryPages = r.pager("page", history.Next, "#history")
	if chosen.Consumers, err = c.consumersOf(r, stream, branch); err != nil {
		return nil, err
	}
	open, err := c.Registry.Proposals(r.Context(), r.caller, registry.ProposalFilter{Stream: stream, Branch: name}, paging.Page{Size: pageSize})
	chosen.Proposals = open.Items
	return chosen, err
}

package console

import (
	"net/http"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/registry/state"
)

// shortPageSize is for lists whose rows are tall.
const shortPageSize = 20

// A streamHeader is what all of a stream's pages start with. It is about one branch.
type streamHeader struct {
	state.Visible
	// Chosen is that branch, and Head its head.
	Chosen        *model.Branch
	Head          state.Version
	Census        census
	OpenProposals []*change.Proposal
	// Section is empty on the first page.
	Section string
}

// A tab leads to one of a stream's pages. Its count is shown unless it is 0.
type tab struct {
	Section, Title string
	Count          int
}

// Tabs lists the stream's pages.
func (h streamHeader) Tabs() []tab {
	return []tab{
		{"", "Fields", len(h.Head.Schema.Parsed.Fields)},
		{"consumers", "Consumers", len(h.Census.All)},
		{"proposals", "Proposals", len(h.OpenProposals)},
		{"history", "History", int(h.Head.Number)},
		{"branches", "Branches", len(h.Branches(false))},
		{"settings", "Settings", 0},
	}
}

// HasLiveBranch reports whether a branch exists, is not deleted, and may be read.
func (h streamHeader) HasLiveBranch(name string) bool {
	branch := h.Branch(name)
	return branch != nil && !branch.Deleted()
}

// section returns a view that finds a stream's header, and leaves the rest of the page to show. A stream
// that has no branch to show has only its settings.
func (c *site) section(name string, show func(http.ResponseWriter, request, streamHeader) error) view {
	return func(w http.ResponseWriter, r request) (err error) {
		header := streamHeader{Section: name}
		if header.Visible, err = c.Registry.Stream(r.Context(), r.caller, r.PathValue("stream"), true); err != nil {
			return err
		}
		branch := branchToShow(r, header.Visible)
		if branch == "" || !header.DeleteTime.IsZero() {
			return c.settings(w, r, header)
		}
		if err := c.chooseBranch(r, &header, branch); err != nil {
			return err
		}
		return show(w, r, header)
	}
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

func (c *site) chooseBranch(r request, h *streamHeader, name string) (err error) {
	if h.Chosen, err = c.Registry.Branch(r.Context(), r.caller, h.Name, name, true); err != nil {
		return err
	}
	if h.Head, err = c.Registry.Version(r.Context(), r.caller, h.Chosen.Head.Ref(), false); err != nil {
		return err
	}
	if h.Census, err = c.censusOf(r, h.Name, name); err != nil {
		return err
	}
	h.OpenProposals, err = allPages(func(page paging.Page) (paging.List[*change.Proposal], error) {
		return c.Registry.Proposals(r.Context(), r.caller, registry.ProposalFilter{Stream: h.Name, Branch: name}, page)
	})
	return err
}

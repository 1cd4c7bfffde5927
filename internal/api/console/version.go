package console

import (
	"net/http"
	"strings"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/state"
)

type versionPage struct {
	Version     state.Version
	Ref, Filter string
	Tree        []node
	Foldable    bool
	Downloads   []download
	// Census and MarkedRows are set only for a head.
	Census     census
	MarkedRows int
	// RetractedBy is nil unless a revert has undone the version.
	RetractedBy *model.Version
}

func (c *site) version(w http.ResponseWriter, r request) error {
	if number := r.query("number"); number != "" { // from the form that jumps to a version
		http.Redirect(w, r.Request, to.Ref(r.query("ref")+":"+number), http.StatusSeeOther)
		return nil
	}
	found, err := c.find(r, "ref")
	if err != nil {
		return err
	}
	page := versionPage{Version: found, Ref: found.Ref().String(), Filter: r.query("q"), Tree: treeOf(found.Schema.Parsed)}
	if page.Filter != "" {
		page.Tree = prune(page.Tree, strings.ToLower(page.Filter), "")
	}
	page.Foldable = hasNesting(page.Tree)
	if fold := r.query("fold"); fold != "" {
		setOpen(page.Tree, fold == "none")
	}
	if found.Number == found.On.Head.Number && !found.On.Deleted() {
		if page.MarkedRows, err = c.markReaders(r, found, page.Tree); err != nil {
			return err
		}
		if page.Census, err = c.censusOf(r, found.Stream, found.Branch); err != nil {
			return err
		}
	}
	reverts, err := c.revertsOf(r, found.On)
	if err != nil {
		return err
	}
	page.RetractedBy = reverts.Undoing(found.Number)
	if page.Downloads, err = downloadsOf(found); err != nil {
		return err
	}
	c.show(w, r, http.StatusOK, "version", page.Ref, page)
	return nil
}

package console

import (
	"net/http"
	"strings"

	"github.com/streamschema/registry/internal/registry/state"
)

type versionPage struct {
	Version     state.Version
	Ref, Filter string
	Tree        []node
	Foldable    bool
	Downloads   []download
	// Readership is set only for a head.
	Readership readership
}

func (c *site) version(w http.ResponseWriter, r request) error {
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
		if page.Readership, err = c.markReaders(r, found, page.Tree); err != nil {
			return err
		}
	}
	if page.Downloads, err = downloadsOf(found); err != nil {
		return err
	}
	c.show(w, r, http.StatusOK, "version", page.Ref, page)
	return nil
}

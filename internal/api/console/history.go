package console

import (
	"net/http"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/registry/state"
)

type historyPage struct {
	streamHeader
	Versions []state.Version
	Pages    pager
	Reverts  reverts
}

func (c *site) history(w http.ResponseWriter, r request, header streamHeader) error {
	filter := registry.VersionFilter{Stream: header.Name, Branch: header.Chosen.Name, NewestFirst: true}
	versions, err := c.Registry.Versions(r.Context(), r.caller, filter, r.page("page", shortPageSize))
	if err != nil {
		return err
	}
	page := historyPage{streamHeader: header, Versions: versions.Items, Pages: r.pager("page", versions.Next, "")}
	if page.Reverts, err = c.revertsOf(r, header.Chosen); err != nil {
		return err
	}
	c.show(w, r, http.StatusOK, "history", "History of "+header.Name, page)
	return nil
}

// reverts are the events of a branch's reverts, oldest first.
type reverts []model.Event

func (c *site) revertsOf(r request, branch *model.Branch) (reverts, error) {
	if branch.LastRetracted() == 0 {
		return nil, nil
	}
	where := registry.EventFilter{Stream: branch.Head.Stream, Branch: branch.Name}
	return allPages(func(page paging.Page) (paging.List[model.Event], error) {
		return c.Registry.Events(r.Context(), r.caller, where, registry.AuditFilter{Kinds: []model.EventKind{model.BranchReverted}}, false, page)
	})
}

// Undoing returns the version that first retracted another, or nil.
func (all reverts) Undoing(number int32) *model.Version {
	for _, e := range all {
		if e.SourceVersion < number && number < e.Version.Number {
			return e.Version
		}
	}
	return nil
}

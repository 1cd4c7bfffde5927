package console

import (
	"net/http"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/search"
)

type streamsPage struct {
	Search  string
	Streams []streamRow
	Pages   pager
	// SeesAll is set if the caller may read every stream, so that an empty list means an empty registry.
	SeesAll bool
}

type streamRow struct {
	search.FoundStream
	// Head is nil if the caller may not read the default branch.
	Head     *model.Version
	Branches int
}

func (c *site) streams(w http.ResponseWriter, r request) error {
	typed := r.query("q")
	list, err := c.Search.Streams(r.Context(), r.caller, search.Query(typed), r.page("page", pageSize))
	if err != nil {
		return err
	}
	page := streamsPage{Search: typed, Pages: r.pager("page", list.Next, ""), SeesAll: r.caller.CanEverywhere(auth.Reader)}
	for _, stream := range list.Items {
		row := streamRow{FoundStream: stream, Branches: len(stream.Branches(false))}
		if branch := stream.Branch(stream.DefaultBranch); branch != nil {
			row.Head = branch.Head
		}
		page.Streams = append(page.Streams, row)
	}
	c.show(w, r, http.StatusOK, "streams", "Streams", page)
	return nil
}

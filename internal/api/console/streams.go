package console

import (
	"net/http"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
)

type streamsPage struct {
	Search  string
	Streams []streamRow
	Pages   pager
	// SeesAll is set if the caller may read every stream, so that an empty list means an empty registry.
	SeesAll bool
}

type streamRow struct {
	registry.FoundStream
	// Head is nil if the caller may not read the default branch.
	Head     *model.Version
	Branches int
}

func (c *site) streams(w http.ResponseWriter, r request) error {
	search := r.query("q")
	list, err := c.Registry.SearchStreams(r.Context(), r.caller, registry.StreamSearch(search), r.page("page", pageSize))
	if err != nil {
		return err
	}
	page := streamsPage{Search: search, Pages: r.pager("page", list.Next, ""), SeesAll: r.caller.CanEverywhere(auth.Reader)}
	for _, stream := range list.Items {
		row := streamRow{FoundStream: stream, Branches: len(stream.Branches(false))}
		if branch := stream.Branch(stream.DefaultBranch); branch != nil {
			row.Head = branch.Head
		}
		page.Streams = append(page.Streams, row)
	}
	show(c, w, r, http.StatusOK, "streams", "Streams", page)
	return nil
}

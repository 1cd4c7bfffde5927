package console

import (
	"net/http"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
)

const pageSize = 50

type streamsPage struct {
	Search, Next string
	Later        bool
	Streams      []streamRow
}

type streamRow struct {
	registry.FoundStream
	// Head is nil if the caller may not read the default branch.
	Head     *model.Version
	Branches int
}

func (c *site) streams(w http.ResponseWriter, r request) error {
	search := strings.TrimSpace(r.query("q"))
	list, err := c.Registry.SearchStreams(r.Context(), r.caller, registry.StreamSearch(search), registry.Page{Size: pageSize, Token: r.query("page")})
	if err != nil {
		return err
	}
	page := streamsPage{Search: search, Next: list.Next, Later: r.query("page") != ""}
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

type streamPage struct {
	registry.Stream
	Branches []*model.Branch
	Graph    graph
	// Older pages the graph, and Next the history of Branch.
	Older, Next string
	Branch      *model.Branch
	History     []registry.Version
	Proposals   registry.List[*registry.Proposal]
	Consumers   consumerList
}

func (c *site) stream(w http.ResponseWriter, r request) error {
	stream, err := c.Registry.Stream(r.Context(), r.caller, r.PathValue("stream"), false)
	if err != nil {
		return err
	}
	page := streamPage{Stream: stream, Branches: stream.Branches(false)}
	if i := slices.Index(page.Branches, stream.Branch(stream.DefaultBranch)); i > 0 {
		page.Branches = slices.Concat(page.Branches[i:i+1], page.Branches[:i], page.Branches[i+1:])
	}
	events, err := c.eventsToDraw(r, stream.Name)
	if err != nil {
		return err
	}
	page.Graph, page.Older = draw(stream, events.Items), events.Next

	name := r.query("branch")
	if name == "" && len(page.Branches) > 0 {
		name = page.Branches[0].Name
	}
	if page.Branch, err = c.Registry.Branch(r.Context(), r.caller, stream.Name, name, true); err != nil {
		return err
	}
	history, err := c.Registry.Versions(r.Context(), r.caller, registry.VersionFilter{Stream: stream.Name, Branch: name, NewestFirst: true},
		registry.Page{Size: pageSize, Token: r.query("page")})
	if err != nil {
		return err
	}
	page.History, page.Next = history.Items, history.Next
	if page.Consumers, err = c.consumersOf(r, stream.Name, page.Branch); err != nil {
		return err
	}
	open := registry.ProposalFilter{Stream: stream.Name, Branch: name}
	if page.Proposals, err = c.Registry.Proposals(r.Context(), r.caller, open, registry.Page{Size: pageSize}); err != nil {
		return err
	}
	show(c, w, r, http.StatusOK, "stream", stream.Name, page)
	return nil
}

// eventsToDraw returns a page of events with up to graphVersions versions in it. Most events may be
// declarations and reviews, which are not drawn, so it first looks ahead for where the page should end.
func (c *site) eventsToDraw(r request, stream string) (registry.List[model.Event], error) {
	const lookAhead = 1000
	newest := func(size int) (registry.List[model.Event], error) {
		page := registry.Page{Size: int32(size), Token: r.query("graph")}
		return c.Registry.Events(r.Context(), r.caller, registry.EventFilter{Stream: stream}, registry.AuditFilter{}, true, page)
	}
	events, err := newest(lookAhead)
	versions := 0
	for i, event := range events.Items {
		if event.Version != nil {
			versions++
		}
		if versions > graphVersions {
			return newest(i)
		}
	}
	return events, err
}

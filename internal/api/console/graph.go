package console

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/paging"
	"github.com/streamschema/registry/internal/registry/state"
)

// The graph has a lane for each branch and a column for each version, oldest first. Sizes are pixels.
const (
	graphVersions = 20
	graphBranches = 6
	graphWidth    = 890
	widestStep    = 96
	laneHeight    = 64 // as in the style sheet, for the lanes' names
	colours       = 5
)

type graph struct {
	Width, Height int
	Lanes         []lane
	// Links are the paths of forks, merges and resets from a parent.
	Links []graphLink
	Dots  []dot
}

type lane struct {
	Branch      string
	Deleted     bool
	Y, From, To int
	Colour      int
}

type graphLink struct {
	Path   string
	Colour int
}

type dot struct {
	*model.Version
	X, Y, Colour int
	Retracted    bool
}

// eventsToDraw returns a page of events with up to graphVersions versions, on up to graphBranches
// branches. Most events may be declarations and reviews, which are not drawn, so it first looks ahead
// for where the page should end.
func (c *site) eventsToDraw(r request, stream string) (paging.List[model.Event], error) {
	const lookAhead = 1000
	newest := func(size int) (paging.List[model.Event], error) {
		return c.Registry.Events(r.Context(), r.caller, registry.EventFilter{Stream: stream}, registry.AuditFilter{}, true, r.page("graph", size))
	}
	events, err := newest(lookAhead)
	versions, branches := 0, map[string]bool{}
	for i, event := range events.Items {
		if event.Version != nil {
			versions++
			branches[event.Branch] = true
		}
		if versions > graphVersions || len(branches) > graphBranches {
			return newest(i)
		}
	}
	return events, err
}

// draw lays out the versions that some events made. The events are newest first.
func draw(stream state.Visible, events []model.Event) graph {
	events = slices.DeleteFunc(slices.Clone(events), func(e model.Event) bool { return e.Version == nil })
	slices.Reverse(events)
	step := min(widestStep, graphWidth/(len(events)+1))
	g := graph{Width: len(events)*step + step/4}
	// A lane that began before these events starts at the left edge.
	laneOf := func(branch string) *lane {
		i := slices.IndexFunc(g.Lanes, func(l lane) bool { return l.Branch == branch })
		if i < 0 {
			known := stream.Branch(branch)
			i = len(g.Lanes)
			g.Height += laneHeight
			g.Lanes = append(g.Lanes, lane{
				Branch: branch, Deleted: known != nil && known.Deleted(),
				Y: g.Height - laneHeight/2 + 6, Colour: i % colours,
			})
		}
		return &g.Lanes[i]
	}
	for i, e := range events {
		x := (i+1)*step - step/2
		if stream.Branch(e.SourceBranch) != nil {
			source, fromX := *laneOf(e.SourceBranch), 0
			for _, d := range g.Dots {
				if d.Branch == e.SourceBranch && d.Number == e.SourceVersion {
					fromX = d.X
				}
			}
			target := *laneOf(e.Branch)
			colour := target.Colour
			if e.Kind == model.BranchMerged {
				colour = source.Colour
			}
			// The link leaves at once, so that it cannot seem to come from a later version.
			bend := min(x-fromX, step)
			path := fmt.Sprintf("M%d %d C%d %d %d %d %d %d H%d", fromX, source.Y, fromX+bend/2, source.Y, fromX+bend/2, target.Y, fromX+bend, target.Y, x)
			if e.Kind != model.BranchCreated {
				path = fmt.Sprintf("M%d %d C%d %d %d %d %d %d", fromX, source.Y, (fromX+x)/2, source.Y, (fromX+x)/2, target.Y, x, target.Y)
			}
			g.Links = append(g.Links, graphLink{path, colour})
		}
		l := laneOf(e.Branch)
		l.To = x
		if e.Version.Number == 1 {
			l.From = x
		}
		branch := stream.Branch(e.Branch)
		g.Dots = append(g.Dots, dot{e.Version, x, l.Y, l.Colour, branch != nil && branch.IsRetracted(e.Version.Number)})
	}
	return g
}

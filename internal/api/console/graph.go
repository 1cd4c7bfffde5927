package console

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/text"
)

// The graph has a lane for each branch and a column for each version, oldest first. Sizes are pixels.
const (
	graphVersions = 20
	labelWidth    = 170
	graphWidth    = 1060
	widestStep    = 96
	laneHeight    = 64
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
	Branch, Label string
	Deleted       bool
	Y, From, To   int
	Colour        int
}

type graphLink struct {
	Path   string
	Colour int
}

type dot struct {
	*model.Version
	X, Y, Colour int
}

// draw lays out the versions that some events made. The events are newest first.
func draw(stream registry.Stream, events []model.Event) graph {
	events = slices.DeleteFunc(slices.Clone(events), func(e model.Event) bool { return e.Version == nil })
	slices.Reverse(events)
	g := graph{Width: graphWidth}
	// A lane that began before these events starts at the left edge.
	laneOf := func(branch string) *lane {
		i := slices.IndexFunc(g.Lanes, func(l lane) bool { return l.Branch == branch })
		if i < 0 {
			known := stream.Branch(branch)
			i = len(g.Lanes)
			g.Height += laneHeight
			g.Lanes = append(g.Lanes, lane{
				Branch: branch, Label: text.Shorten(branch, 20), Deleted: known != nil && known.Deleted(),
				Y: g.Height - laneHeight/2 + 6, From: labelWidth, To: labelWidth, Colour: i % colours,
			})
		}
		return &g.Lanes[i]
	}
	step := min(widestStep, (graphWidth-labelWidth)/(len(events)+1))
	for i, e := range events {
		x := labelWidth + (i+1)*step - step/2
		if stream.Branch(e.SourceBranch) != nil {
			source, fromX := *laneOf(e.SourceBranch), labelWidth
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
		g.Dots = append(g.Dots, dot{e.Version, x, l.Y, l.Colour})
	}
	return g
}

package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/pipeline/topic/rekey"
	"github.com/streamschema/registry/internal/text"
)

func printRekeyed(out output.Renderer, r *rekey.Result) {
	out.Value(r)
	p := out.Text()
	switch r.Outcome {
	case rekey.Planned:
		p.Line(output.Bold, "%s: would move to %s%s", r.Stream, r.To, byProposal(r.Proposal))
	case rekey.Refused:
		p.Line(output.Red, "%s: cannot be copied to %s", r.Stream, r.To)
	case rekey.Filling:
		p.Line(output.Yellow, "%s: has moved to %s, which is being filled; consumers are not sent there yet", r.Stream, r.To)
	case rekey.Moved:
		p.Line(output.Bold, "%s: has moved to %s, in epoch %d%s", r.Stream, r.To, r.Epoch, byProposal(r.Proposal))
	}
	if r.Outcome == rekey.Refused {
		printObstacles(p, r.Obstacles)
		for _, step := range r.Steps {
			p.Line(output.Yellow, "%s", step)
		}
		return
	}
	if r.Key != "" {
		p.Line(output.Plain, "  %s, from %s in %s", text.Count(r.Rows, "row"), text.Count(r.Records, "record"), r.From)
		p.Line(output.Plain, "  keys in %s, placed by %s over %s", r.Key, r.Partitioner, text.Count(r.Partitions, "partition"))
	}
	if len(r.Consumers) > 0 {
		p.Line(output.Plain, "  read by %s", strings.Join(r.Consumers, ", "))
	}
	p.Blank()
	p.Line(output.Bold, "Left to you:")
	for i, step := range r.Steps {
		p.Line(output.Plain, "  %d. %s", i+1, step)
	}
	if len(r.Settings) > 0 {
		p.Blank()
	}
	for _, name := range slices.Sorted(maps.Keys(r.Settings)) {
		p.Line(output.Plain, "  %q: %q,", name, r.Settings[name])
	}
}

func printObstacles(p *output.Printer, obstacles []rekey.Obstacle) {
	for _, o := range obstacles {
		if o.Count > 0 {
			o.Reason += fmt.Sprintf(" (%s)", text.Count(o.Count, "time"))
		}
		p.Line(output.Plain, "  %s", o.Reason)
		for _, example := range o.Examples {
			p.Line(output.Faint, "    %s", example)
		}
	}
	p.Blank()
	p.Line(output.Plain, "Nothing has moved. With --snapshot, the source fills the new topic instead.")
}

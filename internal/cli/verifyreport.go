package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/pipeline/topic/verify"
	"github.com/streamschema/registry/internal/text"
)

func printVerified(out output.Renderer, r *verify.Report) {
	out.Value(r)
	p := out.Text()
	switch r.Status {
	case verify.Clean:
		p.Line(output.Bold, "%s: clean", r.Topic)
	case verify.Faulty:
		p.Line(output.Red, "%s: %s", r.Topic, text.Count(len(r.Findings), "finding"))
	case verify.Unverified:
		p.Line(output.Yellow, "%s: not verified", r.Topic)
	}
	if r.Records > 0 {
		printContents(p, r)
	}
	for _, note := range r.Notes {
		p.Line(output.Faint, "  %s", note)
	}
	for _, gap := range r.Gaps {
		p.Line(output.Yellow, "  %s", oneLine(gap))
	}
	for _, f := range r.Findings {
		printTopicFinding(p, f)
		out.Failure("", f.Rule, r.Topic+": "+f.Message)
	}
}

func printContents(p *output.Printer, r *verify.Report) {
	contents := fmt.Sprintf("%s on %s, with %s and %s", text.Count(r.Records, "record"), text.Count(len(r.Partitions), "partition"), text.Count(r.Keys, "key"), text.Count(r.Rows, "live row"))
	if r.Ordering != "" {
		contents += ", ordered by " + r.Ordering
	}
	p.Line(output.Plain, "  %s", contents)
	printPartitions(p, r.Partitions)
	if r.Source == nil {
		return
	}
	compared := "compared with"
	if r.Source.IsEqual {
		compared = "equal to"
	}
	p.Line(output.Plain, "  %s the %s of %s, in the key and %s", compared, text.Count(r.Source.Rows, "row"), r.Source.Table, text.Count(len(r.Source.Columns), "column"))
	if r.Source.CaughtUp > 0 {
		p.Line(output.Plain, "  %s caught up in later records, which the counts above leave out", text.Count(r.Source.CaughtUp, "row"))
	}
	if len(r.Source.LeftOut) > 0 {
		p.Line(output.Faint, "  left out, in all rows or some: %s", strings.Join(r.Source.LeftOut, ", "))
	}
}

// printPartitions draws a bar for each partition, or for each run of them if there are many.
func printPartitions(p *output.Printer, partitions []verify.Partition) {
	const mostBars = 60
	var keys, split []int64
	for run := range slices.Chunk(partitions, (len(partitions)+mostBars-1)/mostBars) {
		var sum verify.Partition
		for _, partition := range run {
			sum.Keys += partition.Keys
			sum.Split += partition.Split
		}
		keys, split = append(keys, sum.Keys), append(split, sum.Split)
	}
	most := slices.Max(keys)
	if len(partitions) == 1 || most == 0 {
		return
	}
	bars := func(counts []int64) string {
		heights := []rune("·▁▂▃▄▅▆▇█")
		var drawn []rune
		for _, count := range counts {
			drawn = append(drawn, heights[(count*int64(len(heights)-1)+most-1)/most])
		}
		return string(drawn)
	}
	p.Line(output.Plain, "  keys by partition  %s", bars(keys))
	if slices.Max(split) > 0 {
		p.Spans(output.Plain.Span("  split              "), output.Red.Span(bars(split)))
	}
}

func printTopicFinding(p *output.Printer, f verify.Finding) {
	line := func(label, content string) {
		p.Spans(output.Faint.Span(fmt.Sprintf("    %-9s", label)), output.Plain.Span(content))
	}
	p.Blank()
	p.Spans(output.Red.Span("  "+f.Rule), output.Plain.Span("  "+f.Message))
	if !f.Began.IsZero() {
		line("since", f.Began.Format(time.RFC3339))
	}
	for _, cause := range f.Causes {
		line("cause", cause)
	}
	for _, example := range f.Examples {
		var records []string
		for _, r := range example.Records {
			records = append(records, fmt.Sprintf("partition %d offset %d", r.Partition, r.Offset))
		}
		line("example", strings.TrimSpace(example.Key+"  "+strings.Join(records, ", ")))
	}
	line("to do", f.Advice)
}

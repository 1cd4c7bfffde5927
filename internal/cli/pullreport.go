package cli

import (
	"context"
	"slices"
	"strings"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

// printPulled prints what has become of the files. Programs get each file's findings with it, and people each cause once.
func printPulled(out output.Renderer, files []pull.File, skipped []pull.Finding) {
	for _, file := range files {
		reply := &pb.CheckSchemaResponse{Allowed: true, Findings: wire.Findings(wholeFindings(file.Findings))}
		out.Message(reply, output.Member{Name: "file", Value: file.Path}, output.Member{Name: "status", Value: string(file.Status)})
		if file.Status != pull.Unchanged {
			out.Text().Line(output.Plain, "%s: %s", file.Path, file.Status)
		}
	}
	causes := causesIn(files)
	out.Causes(causes)
	out.Skipped(wholeFindings(skipped))
	if len(causes) > 0 && len(skipped) == 0 {
		out.Text().Blank()
	}
}

func wholeFindings(pulled []pull.Finding) (findings schema.Findings) {
	for _, f := range pulled {
		findings = append(findings, f.Whole())
	}
	return findings
}

// causesIn groups the files' findings, with those that fail a strict pull first.
func causesIn(files []pull.File) []output.Cause {
	var order []pull.Cause
	grouped, firstFile := map[pull.Cause][]pull.Finding{}, map[pull.Cause]string{}
	for _, file := range files {
		for _, f := range file.Findings {
			if grouped[f.Cause] == nil {
				order, firstFile[f.Cause] = append(order, f.Cause), file.Path
			}
			grouped[f.Cause] = append(grouped[f.Cause], f)
		}
	}
	var faults, advisories []output.Cause
	for _, cause := range order {
		if group := causeOf(grouped[cause], firstFile[cause]); cause.IsAdvisory {
			advisories = append(advisories, group)
		} else {
			faults = append(faults, group)
		}
	}
	return slices.Concat(faults, advisories)
}

// causeOf describes findings that share a cause.
func causeOf(findings []pull.Finding, file string) output.Cause {
	first := findings[0]
	if len(findings) == 1 {
		return output.Cause{Finding: first.At(first.Path, first.Detail).Whole(), File: file, SQL: first.SQL}
	}
	cause := output.Cause{Finding: first.At("", "").Whole(), File: file}
	seen := map[string]bool{}
	for _, f := range findings {
		cause.Places = append(cause.Places, f.Place())
		for _, statement := range f.SQL {
			if !seen[statement] {
				seen[statement] = true
				cause.SQL = append(cause.SQL, statement)
			}
		}
	}
	return cause
}

// declaredConsumers names each stream's consumers. A pull needs no server, so a failure is only a warning.
func declaredConsumers(ctx context.Context, a *app) map[string]string {
	var consumers []*pb.Consumer
	err := a.conn.open()
	if err == nil {
		req := &pb.ListConsumersRequest{PageSize: pageSize}
		consumers, err = collect(ctx, a.conn.api().ListConsumers, req, &req.PageToken, (*pb.ListConsumersResponse).GetConsumers, 0)
	}
	if err != nil {
		a.out.Notes().Line(output.Yellow, "warning: the registry was not asked which streams have consumers: %v", err)
	}
	names := map[string]string{}
	for _, c := range consumers {
		name := c.GetName()
		if c.GetContact() != "" {
			name += " (" + c.GetContact() + ")"
		}
		names[c.GetStream()] = strings.TrimPrefix(names[c.GetStream()]+", "+name, ", ")
	}
	return names
}

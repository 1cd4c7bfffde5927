package proxy

import (
	"slices"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// CI registers where a migration ends, and a producer then shows each of its steps. The proxy lets those
// through without moving the head, since it would otherwise undo what CI registered.

// headStaysPut reports whether the head is for someone else to move. resets are those that are proposed.
func (c *call) headStaysPut(s step, resets []*pb.Proposal, isRevert bool) bool {
	if isPulled(c.stream.Schema) || len(resets) > 0 { // which a new head would make stale
		return true
	}
	// Whoever else registered the head is ahead of the producers, until one has reached it. A revert is behind them.
	isReached := s.previous != nil && s.previous.Matches(c.stream.Schema)
	return !isReached && !c.stream.isByProxy() && !isRevert
}

// isPulled reports whether a schema was pulled from a database.
func isPulled(s *schema.Schema) bool {
	return slices.ContainsFunc(s.Fields, func(f schema.Field) bool { return fieldmeta.Get(f.Metadata, fieldmeta.SourceColumn) != nil })
}

// harms reports whether a step must be stopped, though the head stays. findings are the gate's for the step as the head.
func (s step) harms(head *schema.Schema, findings schema.Findings) bool {
	if findings.Has(schema.Gated) || len(s.brokenConsumers(findings)) > 0 {
		return true
	}
	// A type that the head can read is on its way to the head's, and one that can read the head's is past it.
	asRead, _ := compat.Check(head, compat.HistoryOf(s.value.After(head)), compat.Policy{Mode: compat.Backward})
	return slices.ContainsFunc(s.causedBy(findings), func(f schema.Finding) bool {
		isSame := func(other schema.Finding) bool { return compat.IDOf(other) == compat.IDOf(f) }
		return compat.IsMisreading(f) && slices.ContainsFunc(asRead, isSame)
	})
}

func (s step) brokenConsumers(findings schema.Findings) schema.Findings {
	return slices.DeleteFunc(s.causedBy(findings), func(f schema.Finding) bool { return f.Rule != compat.ConsumerBroken })
}

// causedBy returns the findings about the fields that the step itself changes. In the others, the producer
// is as it was: it has only not reached the head yet.
func (s step) causedBy(findings schema.Findings) schema.Findings {
	if s.previous == nil {
		return slices.DeleteFunc(slices.Clone(findings), func(f schema.Finding) bool { return !compat.IsMisreading(f) })
	}
	column := func(path string) string { return fieldpath.Split(path)[0] }
	changed := map[string]bool{}
	for _, c := range compat.Diff(s.previous.First(nil), s.value.First(nil)) {
		if c.Kind != compat.FieldMoved {
			changed[column(c.Path)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(findings), func(f schema.Finding) bool { return f.Path == "" || !changed[column(f.Path)] })
}

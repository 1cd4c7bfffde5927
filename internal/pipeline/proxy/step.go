package proxy

import (
	"context"
	"slices"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// CI registers where a migration ends, and a producer then shows each of its steps. The proxy lets those
// through without moving the head, since it would otherwise undo what CI registered.

// headStaysPut reports whether the head is for someone else to move.
func (c *call) headStaysPut(ctx context.Context) (bool, error) {
	if isPulled(c.stream.Schema) {
		return true, nil
	}
	resets, err := c.gate.awaitedResets(ctx, c.stream)
	if len(resets) > 0 || err != nil { // which a new head would make stale
		return true, err
	}
	if c.stream.isByProxy() {
		return false, nil
	}
	// Whoever registered the head is ahead of the producers, until one has reached it.
	for version, err := range c.caller.Recent(ctx, c.subject) {
		if err != nil {
			return false, err
		}
		if value, err := c.readIfPossible(ctx, version); err != nil || value != nil && value.Matches(c.stream.Schema) {
			return false, err
		}
	}
	return true, nil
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

package change

import (
	"context"
	"slices"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// judge checks a schema against a branch's head and history.
func judge(ctx context.Context, s *state.Stream, branch *model.Branch, candidate *model.Schema, allowRemoval bool) (Verdict, error) {
	verdict := Verdict{Against: branch.Head.Ref()}
	// This comes first so that the call has room for the head before it waits for the summary.
	head, err := s.Version(ctx, branch, 0)
	if err != nil {
		return verdict, err
	}
	suspects, err := s.Suspects(ctx, branch, candidate.Parsed, branch.Mode)
	if err != nil {
		return verdict, err
	}
	policy := compat.Policy{Mode: branch.Mode, AllowRemoval: allowRemoval, KeepsKeyID: branch.GivenPlace.KeyID != 0}
	err = s.WithHistory(ctx, head, suspects, func(history compat.History) {
		verdict.Findings, verdict.Changes = compat.Check(candidate.Parsed, history, policy)
	})
	if err != nil {
		return verdict, err
	}
	undone, err := undoneRevert(ctx, s, head, candidate)
	verdict.Findings = slices.Concat(undone, verdict.Findings, avroLosses(candidate, verdict.Changes))
	return verdict, err
}

// avroLosses warns of the changed fields whose defaults or former names Avro cannot carry. The gate
// counts on those, so readers of our Avro would break with no other finding.
func avroLosses(candidate *model.Schema, changes []compat.Change) schema.Findings {
	if !fieldmeta.MayEvolve(candidate.Canonical) {
		return nil
	}
	changed := map[string]bool{}
	for _, c := range changes {
		changed[fieldpath.Split(c.Path)[0]] = true
	}
	var part schema.Schema
	for _, field := range candidate.Parsed.Fields {
		if changed[fieldpath.Name(field.Name)] {
			part.Fields = append(part.Fields, field)
		}
	}
	_, losses, _ := convert.Export(&part, document.Avro) // which cannot fail
	for i := range losses {
		losses[i].Message = "in Avro, " + losses[i].Message
	}
	return losses
}

// audit returns where a version breaks the live ones before it, in a mode.
func audit(ctx context.Context, s *state.Stream, version state.Version, mode compat.Mode) (findings schema.Findings, err error) {
	earlier := version.On.Live()
	if mode.Transitive() && version.Number == version.On.Head.Number {
		if earlier, err = s.Suspects(ctx, version.On, version.Schema.Parsed, mode); err != nil {
			return nil, err
		}
	}
	err = s.WithHistory(ctx, version, earlier, func(history compat.History) { findings = compat.Audit(history, mode) })
	return findings, err
}

package compat

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// Version is a schema with its number on a branch.
type Version struct {
	Number int32
	Schema *schema.Schema
}

// History is the versions of a branch's current epoch, without those that were retracted.
type History struct {
	Head Version
	// Earlier yields the versions before the head, newest first. It may be nil, and may leave out
	// those that [Summary.Suspects] does not name.
	Earlier iter.Seq[Version]
	Waivers []Waiver
}

// HistoryOf numbers one or more schemas from 1. The last is the head.
func HistoryOf(schemas ...*schema.Schema) History {
	last := len(schemas) - 1
	return History{
		Head: Version{int32(last + 1), schemas[last]},
		Earlier: func(yield func(Version) bool) {
			for i, s := range slices.Backward(schemas[:last]) {
				if !yield(Version{int32(i + 1), s}) {
					return
				}
			}
		},
	}
}

// Policy holds the settings that a change is checked under.
type Policy struct {
	Mode Mode
	// AllowRemoval makes FIELD_REMOVED a warning.
	AllowRemoval bool
	// KeepsKeyID is set if the epoch has a key id, which the proxy gives to every spelling of the key.
	KeepsKeyID bool
}

// Check returns the findings for making candidate the head, and its changes from the present one.
// What [Validate] finds is not among them.
func Check(candidate *schema.Schema, history History, policy Policy) (schema.Findings, []Change) {
	head := history.Head
	fromHead := compare(head.Schema, candidate)
	changes := fromHead.changes
	if len(changes) == 0 {
		return nil, nil
	}
	findings := slices.Concat(
		fromHead.clashFindings(head.Number),
		gate(candidate, head, changes),
		breaking(changes, head.Number, policy.Mode),
		removals(changes, head.Number, policy),
		reformattings(head.Number, changes),
	)
	findings = append(findings, respellings(candidate, head, changes, idsOf(findings), policy)...)
	findings = append(findings, warnings(changes, head.Number, idsOf(findings))...)
	findings = againstEarlier(findings, candidate, fromHead, history, policy.Mode)
	findings = slices.DeleteFunc(findings, func(f schema.Finding) bool { return isPartOfNewCDC(f, candidate, head.Schema) })
	findings.Sort()
	return findings, changes
}

// isPartOfNewCDC reports whether a finding is about a connector's field that CDC did not name before. Such
// a field changes only to take that role, which is gated itself.
func isPartOfNewCDC(f schema.Finding, candidate, head *schema.Schema) bool {
	if f.Severity != schema.Breaking || candidate.CDC == nil {
		return false
	}
	was := cmp.Or(head.CDC, new(schema.CDC))
	isNew := func(name, before string) bool {
		field, _ := candidate.Field(name)
		return name != before && f.Path == fieldpath.Name(name) && fieldmeta.IsFilledByConnector(field)
	}
	return isNew(candidate.CDC.DeletionFieldName, was.DeletionFieldName) || isNew(candidate.CDC.OrderingFieldName, was.OrderingFieldName)
}

// Audit returns where the head breaks the versions before it, as it may once the mode is tightened.
func Audit(history History, mode Mode) schema.Findings {
	head := history.Head.Schema
	if mode.Transitive() || history.Earlier == nil {
		return againstEarlier(nil, head, comparison{}, history, mode)
	}
	for previous := range history.Earlier {
		findings := breaking(Diff(previous.Schema, head), previous.Number, mode)
		return slices.DeleteFunc(findings, newExemptions(history.Waivers, head).cover)
	}
	return nil
}

// DowngradeToWarnings turns what a change does to earlier versions into warnings, for a change that
// starts an epoch. A new epoch has no old records that the change could break.
func DowngradeToWarnings(findings schema.Findings) {
	for i := range findings {
		f := &findings[i]
		clashes := f.Severity == schema.Invalid && f.AgainstVersion > 0
		if f.Severity == schema.Breaking || clashes {
			*f = asWarning(*f, "consumers must be ready for this when they replay")
		}
	}
}

func idsOf(findings schema.Findings) map[FindingID]bool {
	ids := make(map[FindingID]bool, len(findings))
	for _, f := range findings {
		ids[IDOf(f)] = true
	}
	return ids
}

// againstEarlier appends findings for the versions before the head. Each rule and path is reported
// once, against the newest version that the candidate breaks there.
func againstEarlier(findings schema.Findings, candidate *schema.Schema, fromHead comparison, history History, mode Mode) schema.Findings {
	if history.Earlier == nil {
		return findings
	}
	reach := mode.beyondHead()
	named := newNames(fromHead.changes)
	// A version that lists a former name is newer than those that use it, and so comes first.
	dropped := map[string]droppedName{}
	noteDropped := func(c comparison) {
		for _, name := range c.droppedNames {
			if mode.directions().backward {
				dropped[name.formerPath] = name
			}
		}
	}
	noteDropped(fromHead)
	names := sync.OnceValue(func() nameTree { return namesIn(schema.Struct{Fields: candidate.Fields}) })
	seen, exempt := idsOf(findings), newExemptions(history.Waivers, candidate)
	for old := range history.Earlier {
		fromOld := compare(old.Schema, candidate)
		headBreaks := sync.OnceValue(func() map[FindingID]bool {
			broken := map[FindingID]bool{}
			for _, f := range breaking(Diff(old.Schema, history.Head.Schema), old.Number, reach) {
				broken[names().present(IDOf(f))] = true
			}
			return broken
		})
		for _, f := range slices.Concat(
			fromOld.clashFindings(old.Number),
			breaking(fromOld.changes, old.Number, reach),
			reusedNames(named, fromOld.changes, old.Number, mode),
			namesStillUsed(dropped, fromOld.changes, old.Number),
		) {
			if seen[IDOf(f)] || exempt.cover(f) {
				continue
			}
			if isPastHarm(f) && headBreaks()[IDOf(f)] {
				continue
			}
			seen[IDOf(f)] = true
			if headBreaks()[IDOf(f)] {
				f.Hint = fmt.Sprintf("the head already breaks version %d in this way, as the mode was tightened; an admin can waive it once, with the next change, use mode %s, or reset the branch",
					old.Number, mode.plain())
			}
			findings = append(findings, f)
		}
		noteDropped(fromOld)
	}
	return findings
}

// isPastHarm reports whether a finding is of a rule that an earlier release did not enforce. A head may
// break such a rule with no waiver, and that holds up no later change or revert.
func isPastHarm(f schema.Finding) bool {
	return f.Rule == sourceTypeChanged.id || f.Rule == fieldNameReused.id
}

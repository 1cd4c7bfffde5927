package compat

import (
	"fmt"
	"iter"
	"slices"

	"github.com/streamschema/registry/schema"
)

// Version is a schema with its number on a branch.
type Version struct {
	Number int32
	Schema *schema.Schema
}

// History is a branch's current epoch.
type History struct {
	Head Version
	// Earlier yields the versions before the head, newest first. It may be nil.
	Earlier iter.Seq[Version]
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
}

// Check returns the findings for making candidate the head, and its changes from the present one.
func Check(candidate *schema.Schema, history History, policy Policy) (schema.Findings, []Change) {
	head := history.Head
	changes := Diff(head.Schema, candidate)
	if len(changes) == 0 {
		return nil, nil
	}
	findings := gate(candidate, head, changes)
	findings = append(findings, breaking(changes, head.Number, policy.Mode)...)
	findings = append(findings, removals(changes, head.Number, policy)...)
	findings = againstEarlier(findings, candidate, history, policy.Mode)
	findings.Sort()
	return findings, changes
}

// Audit returns where the head breaks the versions before it, as it may once the mode is tightened.
func Audit(history History, mode Mode) schema.Findings {
	head := history.Head.Schema
	if mode.Transitive() || history.Earlier == nil {
		return againstEarlier(nil, head, history, mode)
	}
	for previous := range history.Earlier {
		return breaking(Diff(previous.Schema, head), previous.Number, mode)
	}
	return nil
}

// DowngradeToWarnings turns BREAKING findings into warnings, for a change that starts an epoch.
// A new epoch has no old records that the change could break.
func DowngradeToWarnings(findings schema.Findings) {
	for i := range findings {
		if f := &findings[i]; f.Severity == schema.Breaking {
			f.Severity, f.Hint = schema.Warning, "consumers must be ready for this when they replay"
		}
	}
}

type findingKey struct{ rule, path string }

func keysOf(findings schema.Findings) map[findingKey]bool {
	keys := make(map[findingKey]bool, len(findings))
	for _, f := range findings {
		keys[findingKey{f.Rule, f.Path}] = true
	}
	return keys
}

// againstEarlier appends findings for the versions before the head. Each rule and path is reported
// once, against the newest version that the candidate breaks there.
func againstEarlier(findings schema.Findings, candidate *schema.Schema, history History, mode Mode) schema.Findings {
	if !mode.Transitive() || history.Earlier == nil {
		return findings
	}
	seen := keysOf(findings)
	for old := range history.Earlier {
		var headBreaks map[findingKey]bool
		for _, f := range breaking(Diff(old.Schema, candidate), old.Number, mode) {
			key := findingKey{f.Rule, f.Path}
			if seen[key] {
				continue
			}
			seen[key] = true
			if headBreaks == nil {
				headBreaks = keysOf(breaking(Diff(old.Schema, history.Head.Schema), old.Number, mode))
			}
			if headBreaks[key] {
				f.Hint = fmt.Sprintf("the head already breaks version %d in this way, as the mode was tightened; use mode %s, or reset the branch",
					old.Number, mode.plain())
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// breaking returns the findings for the changes from one version, in the mode's directions.
func breaking(changes []Change, against int32, mode Mode) schema.Findings {
	backward, forward := mode.backward(), mode.forward()
	if !backward && !forward {
		return nil
	}
	var (
		findings    schema.Findings
		reportedKey string
	)
	for _, c := range changes {
		fire := func(r rule, when bool, what string) {
			if when {
				findings = append(findings, r.found(c, against, fmt.Sprintf("%s since version %d", what, against)))
			}
		}
		if key := c.mapKey; key != nil {
			if key.pointer != reportedKey && altersValues(c) {
				reportedKey = key.pointer
				c.Path, c.pointer = key.path, key.pointer
				fire(typeChanged, true, "the map's key has changed")
			}
			continue
		}
		switch c.Kind {
		case FieldAdded:
			fire(requiredFieldAdded, backward && !c.after.Nullable, "a required field is new")
		case FieldRemoved:
			fire(requiredFieldRemoved, forward && !c.before.Nullable, "a required field is gone")
		case NullabilityChanged:
			fire(madeRequired, backward && c.before.Nullable, arrow(c.Before, c.After))
			fire(madeNullable, forward && c.after.Nullable, arrow(c.Before, c.After))
		case TypeChanged:
			readable := directions{backward: backward, forward: forward}.readable(c.before.Type, c.after.Type)
			fire(typeChanged, !readable, arrow(c.Before, c.After))
		case FieldMoved, MetadataChanged, KeyChanged, CDCChanged:
		}
	}
	return findings
}

// altersValues reports whether c changes the set of possible values. In a map's key even a widening
// counts, since it could make two different keys equal, or two equal keys different.
func altersValues(c Change) bool {
	if c.Kind == TypeChanged {
		return !widens(c.before.Type, c.after.Type) || !widens(c.after.Type, c.before.Type)
	}
	return c.Kind == FieldAdded || c.Kind == FieldRemoved || c.Kind == NullabilityChanged
}

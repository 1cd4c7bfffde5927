package compat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// maxRenameHints bounds the search for renames, which compares each removal with each addition.
const maxRenameHints = 10

// removals returns a finding for each of the head's fields that is gone. Where old readers must read
// new records, so is one that they no longer find by its name.
func removals(changes []Change, head int32, policy Policy) schema.Findings {
	var findings schema.Findings
	for _, c := range changes {
		var f schema.Finding
		switch reportedAsTypeChange := c.mapKey != nil && policy.Mode != None; {
		case reportedAsTypeChange:
			continue
		case c.Kind == FieldRemoved:
			f = fieldRemoved.found(c, head, "the field is gone")
		case c.lostPath != "" && !c.unseen && policy.Mode.directions().forward:
			f = fieldRemoved.at(place{c.lostPath, c.pointer}, head, "old readers do not know the name "+c.After)
		default:
			continue
		}
		if policy.AllowRemoval || policy.Mode == None {
			f = AllowedRemoval(f)
		}
		if c.Kind == FieldRemoved && len(findings) < maxRenameHints {
			if name, ok := likelyRename(c, changes); ok {
				f.Hint = fmt.Sprintf("if it was renamed to %s, list %s in that field's %s; otherwise %s",
					text.Quote(name), text.Quote(c.name), inMetadata(fieldmeta.RenamedFrom), f.Hint)
			}
		}
		findings = append(findings, f)
	}
	return findings
}

// AllowedRemoval returns a removal's finding as the warning that it is once it is allowed.
func AllowedRemoval(f schema.Finding) schema.Finding {
	return asWarning(f, "make sure that no consumer still needs it")
}

// likelyRename returns the added sibling with the removed field's column id, or with a name like its own
// or, failing those, the one of the same type that took its place.
func likelyRename(removed Change, changes []Change) (string, bool) {
	var names []string
	successor := ""
	for _, c := range changes {
		if c.Kind != FieldAdded {
			continue
		}
		// A removal's pointer is that of the list, and a sibling's adds "/INDEX/schema".
		if rest, ok := strings.CutPrefix(c.pointer, removed.pointer); ok && strings.Count(rest, "/") == 2 {
			if id := columnOf(c.after); id != "" && id == columnOf(removed.before) {
				return c.name, true
			}
			names = append(names, c.name)
			if c.index == removed.index && sameShell(c.after.Type, removed.before.Type) {
				successor = c.name
			}
		}
	}
	if name, ok := text.Nearest(removed.name, slices.Values(names)); ok {
		return name, true
	}
	return successor, successor != ""
}

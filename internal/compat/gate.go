package compat

import (
	"maps"

	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// Gate returns the GATED findings of a candidate against one version.
func Gate(candidate *schema.Schema, against Version) schema.Findings {
	return gate(candidate, against, Diff(against.Schema, candidate))
}

func gate(candidate *schema.Schema, against Version, changes []Change) schema.Findings {
	var findings schema.Findings
	oldKey, newKey := setOf(against.Schema.KeyFieldNames), setOf(candidate.KeyFieldNames)
	oldCDC, newCDC := against.Schema.CDC, candidate.CDC
	for _, c := range changes {
		fire := func(r rule, when bool) {
			if when {
				findings = append(findings, r.found(c, against.Number, arrow(c.Before, c.After)))
			}
		}
		// A field has a role only if it has it both before and after. If the role has moved,
		// that is a finding of its own.
		keys := c.topLevel && oldKey[c.name] && newKey[c.name]
		inCDC := c.topLevel && oldCDC != nil && newCDC != nil
		deletes := inCDC && c.name == oldCDC.DeletionFieldName && c.name == newCDC.DeletionFieldName
		orders := inCDC && c.name == oldCDC.OrderingFieldName && c.name == newCDC.OrderingFieldName

		switch c.Kind {
		case KeyChanged:
			sameNames := maps.Equal(oldKey, newKey)
			fire(keyFieldsChanged, !sameNames)
			fire(keyOrderChanged, sameNames)
		case TypeChanged:
			fire(keyTypeChanged, keys)
			fire(cdcOrderingTypeChanged, orders && !widens(c.before.Type, c.after.Type))
		case NullabilityChanged:
			fire(keyNullabilityChanged, keys)
			fire(cdcNullabilityChanged, deletes || orders)
		case CDCChanged:
			fire(cdcEnabled, oldCDC == nil)
			fire(cdcDisabled, newCDC == nil)
			if oldCDC == nil || newCDC == nil {
				break
			}
			repointed := func(r rule, member, from, to string) {
				c.pointer, c.Before, c.After = "/"+cdcPath+"/"+member, fieldpath.Name(from), fieldpath.Name(to)
				fire(r, from != to)
			}
			repointed(cdcDeletionFieldChanged, "deletionFieldName", oldCDC.DeletionFieldName, newCDC.DeletionFieldName)
			repointed(cdcOrderingFieldChanged, "orderingFieldName", oldCDC.OrderingFieldName, newCDC.OrderingFieldName)
		case FieldAdded, FieldRemoved, FieldMoved, MetadataChanged:
		}
	}
	return findings
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

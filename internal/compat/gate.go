package compat

import (
	"maps"
	"slices"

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
		// A field counts as a key, deletion or ordering field only if it is one in both schemas.
		// If another field has taken that role, KeyChanged or CDCChanged reports it.
		isKey := c.topLevel && oldKey[c.name] && newKey[c.name]
		inCDC := c.topLevel && oldCDC != nil && newCDC != nil
		isDeletion := inCDC && c.name == oldCDC.DeletionFieldName && c.name == newCDC.DeletionFieldName
		isOrdering := inCDC && c.name == oldCDC.OrderingFieldName && c.name == newCDC.OrderingFieldName

		switch c.Kind {
		case KeyChanged:
			sameNames := maps.Equal(oldKey, newKey)
			fire(keyFieldsChanged, !sameNames)
			fire(keyOrderChanged, sameNames)
		case TypeChanged:
			fire(keyTypeChanged, isKey)
			fire(cdcOrderingTypeChanged, isOrdering && !widens(c.before.Type, c.after.Type))
		case MetadataChanged:
			var replaced, recoded, rewritten bool
			c.Before, c.After, replaced = c.columns()
			fire(keyFieldsChanged, replaced && isKey)
			fire(cdcDeletionFieldChanged, replaced && isDeletion)
			fire(cdcOrderingFieldChanged, replaced && isOrdering)

			c.Before, c.After, recoded = c.sourceTypes()
			reported := func(r rule) bool {
				return slices.ContainsFunc(findings, func(f schema.Finding) bool { return IDOf(f) == FindingID{r.id, c.Path} })
			}
			fire(keyTypeChanged, recoded && isKey && !reported(keyTypeChanged))
			fire(cdcOrderingTypeChanged, recoded && isOrdering && !reported(cdcOrderingTypeChanged))

			if isKey && !reported(keyTypeChanged) {
				c.Before, c.After, rewritten = c.rewrittenValues()
				fire(keyTypeChanged, rewritten)
			}
		case NullabilityChanged:
			fire(keyNullabilityChanged, isKey)
			fire(cdcNullabilityChanged, isDeletion || isOrdering)
		case CDCChanged:
			fire(cdcEnabled, oldCDC == nil)
			fire(cdcDisabled, newCDC == nil)
			if oldCDC == nil || newCDC == nil {
				break
			}
			repointed := func(r rule, member, from, to string) {
				c.pointer = "/" + cdcPath + "/" + member
				c.Before, c.After = fieldpath.Name(from), fieldpath.Name(to)
				fire(r, from != to)
			}
			repointed(cdcDeletionFieldChanged, "deletionFieldName", oldCDC.DeletionFieldName, newCDC.DeletionFieldName)
			repointed(cdcOrderingFieldChanged, "orderingFieldName", oldCDC.OrderingFieldName, newCDC.OrderingFieldName)
		case FieldAdded, FieldRemoved, FieldRenamed, FieldMoved:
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

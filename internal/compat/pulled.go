package compat

import (
	"bytes"
	"slices"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// This file has the rules about what a pull records of a table and its connector.

// rewrittenValues describes a field's column before and after a change that gives its rows other values.
func (c Change) rewrittenValues() (before, after string, changed bool) {
	was, wasPulled := fieldmeta.ColumnOf(c.before.Metadata)
	is, isPulled := fieldmeta.ColumnOf(c.after.Metadata)
	return text.Shorten(was.String(), longestValue), text.Shorten(is.String(), longestValue), wasPulled && isPulled && !was.KeepsValuesIn(is)
}

// respellings returns the findings for key fields that a connector would spell in another way. reported
// has the findings so far, since a change of the key's type says all there is to say.
func respellings(candidate *schema.Schema, head Version, changes []Change, reported map[FindingID]bool, policy Policy) (findings schema.Findings) {
	for _, c := range changes {
		isKey := c.topLevel && slices.Contains(head.Schema.KeyFieldNames, c.name) && slices.Contains(candidate.KeyFieldNames, c.name)
		if c.Kind != MetadataChanged || !isKey || reported[FindingID{keyTypeChanged.id, c.Path}] {
			continue
		}
		was, is := fieldmeta.SpellingOf(c.before.Metadata), fieldmeta.SpellingOf(c.after.Metadata)
		before, after, changed := was.ChangeIn(is)
		if !changed {
			continue
		}
		f := keyRespelled.found(c, head.Number, arrow(text.Shorten(before, longestValue), text.Shorten(after, longestValue)))
		// Another converter writes other bytes after the id too, so keeping the id is no help.
		if policy.KeepsKeyID && !was.ChangesConverterIn(is) {
			f = asWarning(f, "the epoch has a key id, which the proxy keeps; make sure that every producer registers through it")
		}
		findings = append(findings, f)
	}
	return findings
}

// reformattings returns a finding if a connector would write the stream's values in another format.
func reformattings(head int32, changes []Change) (findings schema.Findings) {
	for _, c := range changes {
		if c.Kind != MetadataChanged {
			continue
		}
		before, after := fieldmeta.Get(c.before.Metadata, fieldmeta.RecordFormat), fieldmeta.Get(c.after.Metadata, fieldmeta.RecordFormat)
		if before != nil && after != nil && !bytes.Equal(before, after) {
			findings = append(findings, recordFormatChanged.found(c, head, arrow(shortValue(before), shortValue(after))))
		}
	}
	return findings
}

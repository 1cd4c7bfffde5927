package compat

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// longestValue bounds what a warning quotes of the metadata.
const longestValue = 200

// warnings returns the findings for changes from the head that are allowed, but easy to make unseen.
// reported has the findings that refuse the change.
func warnings(changes []Change, head int32, reported map[FindingID]bool) schema.Findings {
	var findings schema.Findings
	for _, c := range changes {
		if c.Kind == FieldRenamed {
			findings = append(findings, fieldRenamed.found(c, head, arrow(c.Before, c.After)))
		}
		if c.Kind == MetadataChanged {
			findings = append(findings, metadataWarnings(c, head, reported)...)
		}
	}
	return findings
}

func metadataWarnings(c Change, head int32, reported map[FindingID]bool) schema.Findings {
	const getReady = "make sure that its readers are ready"
	var findings schema.Findings
	unreported := func(rules ...rule) bool {
		return !slices.ContainsFunc(rules, func(r rule) bool { return reported[FindingID{r.id, c.Path}] })
	}
	had, has := membersOf(jsontext.Value(c.before.Metadata.String())), membersOf(jsontext.Value(c.after.Metadata.String()))
	if before, after := DefaultOf(c.before), DefaultOf(c.after); before != nil && !bytes.Equal(before, after) {
		findings = append(findings, defaultChanged.found(c, head, arrow(shortValue(before), shortValue(after))))
		delete(had, fieldmeta.Default)
	}
	if before, after, recoded := c.sourceTypes(); recoded {
		if unreported(keyTypeChanged, cdcOrderingTypeChanged, typeChanged, sourceTypeChanged) {
			findings = append(findings, asWarning(sourceTypeChanged.found(c, head, arrow(before, after)), getReady))
		}
		delete(had, fieldmeta.SourceType)
	}
	if before, after, replaced := c.columns(); replaced && unreported(fieldNameReused) {
		findings = append(findings, asWarning(fieldNameReused.found(c, head, arrow(before, after)), getReady))
	}
	var tags tagChanges
	tags.compare("", had, has)
	if len(tags.lost) > 0 {
		findings = append(findings, metadataRemoved.found(c, head, "the metadata has lost "+shortList(tags.lost)))
	}
	if len(tags.changed) > 0 {
		findings = append(findings, metadataValueChanged.found(c, head, shortList(tags.changed)))
	}
	return findings
}

func asWarning(f schema.Finding, hint string) schema.Finding {
	f.Severity, f.Hint = schema.Warning, hint
	return f
}

func shortValue(value jsontext.Value) string { return text.Shorten(describeValue(value), longestValue) }

func shortList(items []string) string { return text.Shorten(strings.Join(items, ", "), longestValue) }

// tagChanges describes the members of metadata that are lost or have another value, in nested objects too.
type tagChanges struct{ lost, changed []string }

func (t *tagChanges) compare(parent string, had, has map[string]jsontext.Value) {
	for _, name := range slices.Sorted(maps.Keys(had)) {
		path := fieldpath.Join(parent, name)
		switch before, after := had[name], has[name]; {
		case bytes.Equal(before, after):
		case after == nil:
			t.lost = append(t.lost, path)
		case parent == "" && fieldmeta.HasMeaning(name): // another rule covers its value
		case before.Kind() == '{':
			t.compare(path, membersOf(before), membersOf(after))
		case parent != "" || !isDoc(name):
			t.changed = append(t.changed, path+" "+arrow(shortValue(before), shortValue(after)))
		}
	}
}

// isDoc reports whether a member of metadata is for people only. Spark calls a doc a comment.
func isDoc(name string) bool { return name == "doc" || name == "comment" }

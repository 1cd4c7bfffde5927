package compat

import (
	"testing"

	"github.com/streamschema/registry/internal/testkit/golden"
)

func TestTheManualListsTheRules(t *testing.T) {
	for name, rules := range map[string][]rule{
		"gated":    append(gatedRules(), placeRules()...),
		"breaking": breakingRules(),
		"invalid":  {defaultInvalid, renameInvalid},
		"warnings": {fieldRenamed, defaultChanged, metadataRemoved, metadataValueChanged, leftOutOfMerge},
	} {
		var rows [][]string
		for _, r := range rules {
			rows = append(rows, []string{"`" + r.id + "`", r.when, r.why})
		}
		golden.Table(t, "../../docs/rules.md", name, []string{"rule", "when", "why"}, rows)
	}
}

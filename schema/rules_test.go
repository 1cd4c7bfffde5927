package schema

import (
	"testing"

	"github.com/streamschema/registry/internal/testkit/golden"
)

func TestTheManualListsTheRules(t *testing.T) {
	var rows [][]string
	for _, r := range []rule{
		malformed, requiredMissing, unknownMember, unknownType, fieldNameEmpty, fieldNameDuplicate, decimalRange,
		keyFieldUnknown, keyFieldDuplicate, keyFieldType, cdcWithoutKey, cdcFieldUnknown, cdcDeletionType, cdcOrderingType,
		limitExceeded, keyNullable, cdcFieldNullable, cdcFieldIsKey, cdcOrderingWeak, decimalUnspecified, fieldNameCaseClash,
	} {
		rows = append(rows, []string{"`" + r.id + "`", string(r.severity), r.when})
	}
	golden.Table(t, "../docs/rules.md", "validation", []string{"rule", "severity", "when"}, rows)
}

package compat

import "github.com/streamschema/registry/schema"

// The ids of the rules that the proxy names, besides those about keys.
var (
	ConsumerBroken      = consumerBroken.id
	RecordFormatChanged = recordFormatChanged.id
)

// IsMisreading reports whether a finding is about values that would be read under another type or unit.
func IsMisreading(f schema.Finding) bool {
	return f.Severity == schema.Breaking && (f.Rule == typeChanged.id || f.Rule == sourceTypeChanged.id)
}

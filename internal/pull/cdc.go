package pull

import (
	"strings"

	"github.com/streamschema/registry/schema"
)

// usualCDCFields returns the deletion and ordering fields for a row that has no such columns.
func usualCDCFields(cdc *schema.CDC) []schema.Field {
	return []schema.Field{
		{Name: cdc.DeletionFieldName, FieldSchema: schema.FieldSchema{Type: schema.Boolean}},
		{Name: cdc.OrderingFieldName, FieldSchema: schema.FieldSchema{Type: schema.Long}},
	}
}

// isAddedByDebezium reports whether a field is named like those that Debezium adds to a row.
func isAddedByDebezium(name string) bool { return strings.HasPrefix(name, "__") }

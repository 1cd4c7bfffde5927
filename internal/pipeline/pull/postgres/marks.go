package postgres

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/pipeline/pull/debezium"
	"github.com/streamschema/registry/schema"
)

// A field's type does not show all that a migration can do to its column. So its metadata records the
// rest, for the next pull and for the gate to compare.

// mark gives a field a member of metadata.
func mark[Value fieldmeta.Column | fieldmeta.Spelling | string](f *schema.Field, member string, value Value) (err error) {
	encoded, err := json.Marshal(value)
	if err == nil {
		f.Metadata, err = fieldmeta.With(f.Metadata, member, encoded)
	}
	return err
}

// describe returns what decides the values that a column holds, and how they are written.
func (m typeMapper) describe(c *column) fieldmeta.Column {
	t, modifier := m.scalar(c.Type, c.Modifier)
	described := fieldmeta.Column{Number: c.Number, Type: t.Name}
	switch {
	case slices.Contains([]string{"bool", "int2", "int4", "int8", "float4", "float8", "date"}, t.Name):
		described.Type = ""
	case t.Kind == "e":
		described.Type, described.Labels = "enum", t.Labels
	case t.Name == "varchar" || t.Name == "citext":
		described.Type = "text"
	case t.Name == "bytea" && m.modes.Binary != "bytes":
		described.Type += " as " + m.modes.Binary
	case modifier < 0:
	case t.Name == "bpchar":
		described.Length = int(modifier) - 4 // which is its header
	case t.Name == "bit":
		described.Length = int(modifier)
	case t.Name == "numeric":
		_, scale := numericDigits(modifier)
		described.Digits = &scale
	case strings.HasPrefix(t.Name, "time") || t.Name == "interval":
		const allFields = 0x7FFF
		if fields := modifier >> 16; t.Name == "interval" && fields != allFields { // as in "interval day"
			described.Type = fmt.Sprint("interval with the fields ", fields)
		}
		if digits := int(modifier & 0xFFFF); digits < 6 {
			described.Digits = &digits
		}
	}
	return described
}

// keyColumn returns what Debezium may write into the schema of a key's field.
func (m typeMapper) keyColumn(c *column) debezium.KeyColumn {
	sent, _ := m.connectType(c.Type, c.Modifier)
	meaning := []string{sent.Name}
	for _, name := range slices.Sorted(maps.Keys(sent.Parameters)) {
		meaning = append(meaning, name+"="+sent.Parameters[name])
	}
	return debezium.KeyColumn{
		Name: c.Name, Comment: c.Comment, TypeName: m.types[c.Type].Name, TypeSQL: c.TypeSQL,
		Meaning: strings.Join(meaning, " "), Default: m.sentDefault(c),
	}
}

// typesWithDefaults are those whose default Debezium sends. It sends an enum's too, and never a domain's.
var typesWithDefaults = []string{
	"bit", "varbit", "bool", "bpchar", "varchar", "text", "numeric", "float4", "float8", "int2", "int4", "int8",
	"json", "jsonb", "xml", "uuid", "date", "time", "timestamp", "timestamptz", "interval",
}

// call matches a default that starts with a function, or with a keyword for the present time.
var call = regexp.MustCompile(`^\(?[\w.]+\(|^(CURRENT_|LOCALTIME)`)

// sentDefault describes the default that a column has in Debezium's schema, or returns "" if it has none.
func (m typeMapper) sentDefault(c *column) string {
	t := m.types[c.Type]
	hasNoScale := t.Name == "numeric" && c.Modifier < 0 && m.modes.Decimal == "precise" // and so is a struct, which cannot have one
	switch {
	case c.Default == "" || c.Generated != "" || strings.HasPrefix(c.Default, "NULL::"):
		return ""
	case t.Kind != "e" && (t.Kind != "b" || !slices.Contains(typesWithDefaults, t.Name) || hasNoScale):
		return ""
	case call.MatchString(c.Default):
		return "a made-up default"
	}
	if printed, ok := c.constantDefault(); ok {
		return "default " + printed
	}
	return "default " + c.Default
}

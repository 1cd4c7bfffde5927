package debezium

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf16"
)

// naming has the modes in which names are adjusted to what Avro allows.
type naming struct{ records, fields, delimiter string }

func readNaming(s *settings) naming {
	return naming{
		records:   s.choice("schema.name.adjustment.mode", "none", "avro", "avro_unicode"),
		fields:    s.choice("field.name.adjustment.mode", "none", "avro", "avro_unicode"),
		delimiter: cmp.Or(s.matching("topic.delimiter", topicName, "made of characters that a topic's name may have"), "."),
	}
}

// FieldName returns the name of a column's field.
func (c *Connector) FieldName(column string) string { return adjust(column, c.naming.fields, false) }

// FieldNames returns the names that a column's field has under any connector.
func FieldNames(column string) []string {
	return []string{column, adjust(column, "avro", false), adjust(column, "avro_unicode", false)}
}

// adjust replaces what Avro does not allow in a name. A record's full name may have dots.
func adjust(name, mode string, isRecord bool) string {
	if mode == "none" {
		return name
	}
	var adjusted strings.Builder
	for i, unit := range utf16.Encode([]rune(name)) { // Java goes by the halves of a character
		isLetter := 'a' <= unit && unit <= 'z' || 'A' <= unit && unit <= 'Z'
		isDigit := '0' <= unit && unit <= '9'
		switch {
		case isLetter, i > 0 && (isDigit || unit == '.' && isRecord), unit == '_' && mode == "avro":
			adjusted.WriteByte(byte(unit))
		case mode == "avro_unicode" && unit <= 0xFF:
			fmt.Fprintf(&adjusted, "_u00%x", unit)
		case mode == "avro_unicode":
			fmt.Fprintf(&adjusted, "_u%x", unit)
		case isDigit:
			adjusted.WriteString("_" + string(rune(unit)))
		default:
			adjusted.WriteByte('_')
		}
	}
	return adjusted.String()
}

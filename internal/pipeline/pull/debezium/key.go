package debezium

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/streamschema/registry/internal/fieldmeta"
)

// A keyPattern is one column of message.key.columns.
type keyPattern struct{ table, column *regexp.Regexp }

func readKeyPatterns(s *settings) (patterns []keyPattern) {
	const name = "message.key.columns"
	for entry := range strings.SplitSeq(s.text(name), ";") {
		table, columns, isPair := strings.Cut(strings.TrimSpace(entry), ":")
		if !isPair && table != "" {
			s.fail(name, "must be like public.orders:id;public.lines:order_id,line")
		}
		for column := range strings.FieldsFuncSeq(columns, func(r rune) bool { return r == ',' }) {
			patterns = append(patterns, keyPattern{s.namePattern(name, table), s.namePattern(name, table+"."+strings.TrimSpace(column))})
		}
	}
	return patterns
}

// KeyColumns returns those of a table's columns that the settings make its key, or none. isComplete is
// false if they name a column of this table that it lacks, which Debezium passes over in silence.
func (c *Connector) KeyColumns(t Table, columns []string) (key []string, isComplete bool) {
	isComplete = true
	for _, pattern := range c.keyColumns {
		had := len(key)
		for _, column := range columns {
			if pattern.column.MatchString(t.String() + "." + column) {
				key = append(key, column)
			}
		}
		if len(key) == had && pattern.table.MatchString(t.String()) {
			isComplete = false
		}
	}
	return key, isComplete
}

// A keyFormat says how keys are written.
type keyFormat struct {
	// converter is empty if it is not known.
	converter string
	// hasSchema is set if a key's bytes depend on its schema's text, as they do when they start with its id.
	hasSchema bool
	// hasComments is set if that text has the columns' comments. typedColumns and typedTypes, which may
	// be nil, match the columns and the types for which it has the type's name and length.
	hasComments              bool
	typedColumns, typedTypes *regexp.Regexp
}

// A KeyColumn is what Debezium may write into the schema of a key's field, besides its type.
type KeyColumn struct {
	Name, Comment string
	// TypeName is as Postgres's catalog has it, and TypeSQL as a statement does.
	TypeName, TypeSQL string
	// Meaning has the semantic name of its type, with any parameters. Default is empty for none.
	Meaning, Default string
}

// Spelling returns how the connector spells a field of a table's key.
func (c *Connector) Spelling(t Table, column KeyColumn) fieldmeta.Spelling {
	if !c.keys.hasSchema {
		return fieldmeta.Spelling{Converter: c.keys.converter}
	}
	parts := []string{cmp.Or(column.Meaning, "plain"), "no default"}
	if column.Default != "" {
		parts[1] = column.Default
	}
	if c.keys.hasComments && column.Comment != "" {
		parts = append(parts, "comment "+column.Comment)
	}
	matches := func(pattern *regexp.Regexp, name string) bool {
		return pattern != nil && pattern.MatchString(t.String()+"."+name)
	}
	if matches(c.keys.typedColumns, column.Name) || matches(c.keys.typedTypes, column.TypeName) {
		parts = append(parts, "type "+column.TypeSQL)
	}
	spelling := fieldmeta.Spelling{Field: strings.Join(parts, ", "), Converter: c.keys.converter}
	if !c.IsAssumed {
		spelling.Record = c.Route(t).keyRecord
	}
	return spelling
}

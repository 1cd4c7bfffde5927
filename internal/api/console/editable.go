package console

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/schema"
)

// editable returns a schema as JSON with one top-level field on each line.
func editable(s *schema.Schema) string {
	spaced := func(s *schema.Schema) string {
		value := jsontext.Value(s.Canonical())
		_ = value.Format(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)) // it is valid
		return strings.TrimPrefix(string(value), `{"fields": [`)
	}
	lines := make([]string, len(s.Fields))
	for i := range s.Fields {
		lines[i] = "\n    " + strings.TrimSuffix(spaced(&schema.Schema{Fields: s.Fields[i : i+1]}), "]}")
	}
	rest := strings.TrimSuffix(spaced(&schema.Schema{KeyFieldNames: s.KeyFieldNames, CDC: s.CDC}), "}")
	// Within a string, these quote marks would have been escaped.
	rest = strings.NewReplacer(`], "keyFieldNames": [`, "],\n  \"keyFieldNames\": [", `], "changeDataCapture": {`, "],\n  \"changeDataCapture\": {").Replace(rest)
	return "{\n  \"fields\": [" + strings.Join(lines, ",") + "\n  " + rest + "\n}\n"
}

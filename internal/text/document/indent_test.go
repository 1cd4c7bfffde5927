package document_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/text/document"
)

func TestIndent(t *testing.T) {
	const (
		field  = `{"name":"a","schema":{"nullable":true,"dataType":{"type":"long"}}}`
		nested = `{"name":"s","schema":{"nullable":true,"dataType":{"type":"struct","subFields":[`
	)
	deepList := strings.Repeat("[", 30) + strings.Repeat("]", 30)
	for name, c := range map[string]struct {
		json     string
		indented bool
	}{
		"every kind of value":  {`{"a":[1.0e3,"\u00e9\"[[<\\",{},[],null],"b":{"c":true}}`, true},
		"the deepest fields":   {strings.Repeat(nested, 20) + strings.Repeat(field+",", 2000) + field + strings.Repeat("]}}}", 20), true},
		"a little deep data":   {deepList, true},
		"much deep data":       {"[[[[" + strings.Repeat(deepList+",", 2000) + "0]]]]", false},
		"too long to be read":  {"[[[[[[" + strings.Repeat("0,", 1_200_000) + "0]]]]]]", false},
		"a text that is wrong": {`{"a":]`, false},
	} {
		want := jsontext.Value(c.json)
		if c.indented {
			must.Do(t, want.Indent(jsontext.WithIndent("  ")))
		}
		if got := document.Indent([]byte(c.json)); string(got) != string(want) {
			t.Errorf("%s: got %d bytes, want %d: %.200s", name, len(got), len(want), got)
		}
	}
}

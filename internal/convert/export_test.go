package convert_test

import (
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

func exportedText(t *testing.T, s *schema.Schema, format document.Format) (string, schema.Findings) {
	t.Helper()
	text, findings, err := convert.Export(s, format)
	must.Do(t, err)
	return string(text), findings
}

func TestSparkCanLoadExportedMetadata(t *testing.T) {
	text, findings := exportedText(t, must.Get(schema.Parse([]byte(sampleText(t, "spark-metadata.json"))))(t), document.Spark)
	if !strings.Contains(text, `{"range":[0.0,0.5]}`) || len(findings) != 1 || !strings.Contains(findings[0].Message, `"range"`) {
		t.Errorf("got %s, with %v", text, findings)
	}
	for value, want := range map[string]string{
		`[[1]]`:                        `"[[1]]"`,
		`[null]`:                       `"[null]"`,
		`[1,"a"]`:                      `"[1,\"a\"]"`,
		`[{"b":[0.5,-1]},{"c":[[]]}]`:  `[{"b":[0.5,-1.0]},{"c":"[[]]"}]`,
		`[{"b":[null]},true]`:          `"[{\"b\":[null]},true]"`,
		`[9007199254740993,0.5]`:       `"[9007199254740993,0.5]"`,
		`9223372036854775808`:          `"9223372036854775808"`,
		`{"b":1e999,"c":1e-999}`:       `{"b":"1e999","c":"1e-999"}`,
		`[1,9223372036854775807]`:      `[1,9223372036854775807]`,
		`{"b":[],"c":null,"d":[",:"]}`: `{"b":[],"c":null,"d":[",:"]}`,
	} {
		text, findings := exportedText(t, schematest.Of(`f:long'{"a":`+value+`}'`), document.Spark)
		if !strings.Contains(text, `"metadata":{"a":`+want+`}`) || (len(findings) == 1) != (value != want) {
			t.Errorf("%s: got %s, with %v", value, text, findings)
		}
	}
}

func TestAnEmptyStructIsExportedWithSubFields(t *testing.T) {
	const bare, full = `{"type":"struct"}`, `{"type":"struct","subFields":[]}`
	s := must.Get(schema.Parse([]byte(sampleText(t, "empty-struct.json"))))(t)
	if text, _ := exportedText(t, s, document.Foundry); !strings.Contains(text, full) || !strings.Contains(string(s.Canonical()), bare) {
		t.Errorf("exported %s, from %s", text, s.Canonical())
	}
	s = schematest.Of(`customMetadata:array<struct<>> b:struct<>'{"dataType":` + bare + `}'`)
	if text, _ := exportedText(t, s, document.Foundry); strings.Count(text, full) != 2 || !must.Get(schema.Parse([]byte(text)))(t).Equal(s) {
		t.Errorf("exported %s", text)
	}
}

func TestADatasetHasNoNullName(t *testing.T) {
	if text, _ := exportedText(t, schematest.Of("m:map<string,array<long>>"), document.FoundryDataset); strings.Count(text, `"name"`) != 1 {
		t.Errorf("exported %s", text)
	}
}

func TestADatasetWithoutCDCHasNoPrimaryKey(t *testing.T) {
	if text, _ := exportedText(t, schematest.Of("a:long key(a)"), document.FoundryDataset); strings.Contains(text, "primaryKey") {
		t.Errorf("exported %s", text)
	}
}

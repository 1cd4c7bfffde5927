package convert_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

func encodedAs(encoding string) string { return `'{"streamschema.sourceType":"` + encoding + `"}' ` }

// converted returns the schema of a source that must convert.
func converted(t rapid.TB, source string, options convert.Options) *schema.Schema {
	s, findings := convert.Import([]byte(source), options)
	if s == nil {
		t.Fatalf("%s: %v", source, findings)
	}
	return s
}

// The results in this test are model-labelled.
func TestAvroAndDebeziumFilesAsPeopleHaveThem(t *testing.T) {
	read := func(name string) []byte { return must.Get(os.ReadFile("testdata/inputs/" + name))(t) }
	cdc := func(ordering string) convert.Options {
		return convert.Options{Key: []string{"id"}, DeletionField: "__deleted", OrderingField: ordering}
	}
	for _, c := range []struct {
		file       string
		options    convert.Options
		want, says string
	}{
		{"avro-envelope-a.avsc", cdc("__lsn"), "id:integer species:string? __deleted:boolean __lsn:long key(id) cdc(__deleted,__lsn)", "envelope is dropped"},
		{"envelope-no-before-a.json", convert.Options{}, "id:integer", "envelope is dropped"},
		{"variable-decimal-a.avsc", convert.Options{}, "", "CONVERSION_UNSUPPORTED at price"},
		{"variable-decimal-a.avsc", convert.Options{Opaque: true}, "price:string" + encodedAs("opaque(0b04774a0e765af9)"), "CONVERSION_LOSS at price"},
		{"keyfile-value.json", convert.Options{KeyFile: read("keyfile-value.json")}, "", "a value, not a key message"},
		{"envelope-no-before-a.json", convert.Options{KeyFile: read("avro-envelope-a.avsc")}, "", "a value, not a key message"},
		{"ordering-sqlserver.json", cdc("__change_lsn"), "id:integer __deleted:boolean __change_lsn:string key(id) cdc(__deleted,__change_lsn)", "a string is added"},
		{"ordering-typo.json", cdc("editd_at"), "", "did you mean edited_at"},
		{"decimal-64.avsc", convert.Options{}, "fee:decimal(38,2)", "no precision"},
		{"decimal-negative-scale.json", convert.Options{}, "hundreds:decimal(7,0)" + encodedAs("decimal(5,-2)"), "must be rescaled"},
		{"mongo-a.json", convert.Options{}, "", "MongoDB connector"},
		{"mongo-a.json", convert.Options{}, "", "ExtractNewDocumentState"},
		{"union-events.avsc", convert.Options{}, "", "a union of 2 types"},
		{"ref-main.avsc", convert.Options{}, "", "--include"},
		{"ref-main.avsc", convert.Options{Include: []convert.Included{{Text: read("ref-address.avsc")}}}, "to:struct<town:string>", ""},
		{"default-required.avsc", convert.Options{}, "row:integer class:string" + defaultOf(`"second"`), ""},
	} {
		s, findings := convert.Import(read(c.file), c.options)
		var want *schema.Schema
		if c.want != "" {
			want = schematest.Of(c.want)
		}
		if !s.Equal(want) || !strings.Contains(fmt.Sprint(findings), c.says) || c.says == "" && len(findings) > 0 {
			t.Errorf("%s: got %v, with %v", c.file, s, findings)
		}
	}
}

func TestAListMayDefineTypesForItsLastOne(t *testing.T) {
	const list = `[{"type": "fixed", "name": "a.Id", "size": 2}, {"type": "record", "name": "a.Part", "fields": [{"name": "id", "type": "Id"}]},
		{"type": "record", "name": "Whole", "fields": [{"name": "parts", "type": {"type": "array", "items": "a.Part"}}]}]`
	if s := converted(t, list, convert.Options{}); !s.Equal(schematest.Of("parts:array<struct<id:binary" + encodedAs("fixed(2)") + ">>")) {
		t.Errorf("got %s", s.Canonical())
	}
}

func TestIncludedFilesMustAgree(t *testing.T) {
	address := func(name, dataType string) convert.Included {
		return convert.Included{Name: name, Text: []byte(`{"type": "record", "name": "shop.To", "doc": "` + name + `", "fields": [{"name": "zip", "type": "` + dataType + `"}]}`)}
	}
	source := avroRecord(`to "To"`)
	converted(t, source, convert.Options{Include: []convert.Included{address("a", "int"), address("b", "int")}})
	_, findings := convert.Import([]byte(source), convert.Options{Include: []convert.Included{address("a", "int"), address("b", "string")}})
	if !strings.Contains(fmt.Sprint(findings), `a and b define "shop.To" differently`) {
		t.Errorf("got %v", findings)
	}
}

func TestAvroDefaultsBecomeRecordValues(t *testing.T) {
	for field, want := range map[string]string{
		`"bytes", "default": "\u00ff\u0000"`: `"/wA="`,
		`{"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}, "default": "\u00ff\u0038"`:                                             `-2`,
		`{"type": "int", "logicalType": "date"}, "default": -1`:                                                                                          `"1969-12-31"`,
		`{"type": "long", "logicalType": "timestamp-micros"}, "default": 2500`:                                                                           `2`,
		`{"type": "enum", "name": "E", "symbols": ["A"]}, "default": "A"`:                                                                                `"A"`,
		`"long", "default": 9007199254740993`:                                                                                                            `9007199254740993`,
		`{"type": "map", "values": {"type": "array", "items": "bytes"}}, "default": {"k": ["a"]}`:                                                        `{"k":["YQ=="]}`,
		`{"type": "record", "name": "R", "fields": [{"name": "x", "type": "int", "default": 7}, {"name": "y", "type": ["null", "int"]}]}, "default": {}`: `{"x":7,"y":null}`,
	} {
		s := converted(t, avroRecord("f "+field), convert.Options{})
		if got := string(compat.DefaultOf(s.Fields[0].FieldSchema)); got != want {
			t.Errorf("%s: got %s, want %s", field, got, want)
		}
	}
}

func TestWithOpaqueEveryAvroRecordConverts(t *testing.T) {
	deep := strings.Repeat(`{"type": "array", "items": `, 30) + `"int"` + strings.Repeat("}", 30)
	source := avroRecord(`next ["null", "Row"]`, `u ["int", "string"]`, `n "null"`, `none []`, `wide {"type": "bytes", "logicalType": "decimal", "precision": 39}`,
		`big {"type": "bytes", "logicalType": "big-decimal"}`, `with ["int", "string"], "default": 1`, "deep "+deep)
	s := converted(t, source, convert.Options{Opaque: true, Key: []string{"u"}})
	for _, field := range s.Fields[:7] {
		if field.Type != schema.String || !strings.Contains(field.Metadata.String(), "opaque(") || field.Nullable != (field.Name == "next" || field.Name == "n") {
			t.Errorf("got %v", field)
		}
	}
}

func TestADigestFollowsTheEncodingAlone(t *testing.T) {
	digest := func(branch string) string {
		s := converted(t, avroRecord(`u ["int", `+branch+`]`), convert.Options{Opaque: true})
		return string(fieldmeta.Get(s.Fields[0].Metadata, fieldmeta.SourceType))
	}
	record := func(field string) string {
		return `{"type": "record", "name": "R", "fields": [{"name": "a", ` + field + `}]}`
	}
	plain := digest(record(`"type": "long"`))
	if edited := digest(record(`"type": {"type": "long"}, "doc": "A", "default": 1`)); edited != plain {
		t.Errorf("a doc and a default changed %s to %s", plain, edited)
	}
	for _, other := range []string{record(`"type": "int"`), record(`"type": {"type": "long", "logicalType": "timestamp-micros"}`), `"long"`} {
		if digest(other) == plain {
			t.Errorf("%s has the same digest", other)
		}
	}
}

func TestAKeyInAnotherUnitIsGated(t *testing.T) {
	in := func(unit string) *schema.Schema {
		return converted(t, avroRecord(`at {"type": "long", "logicalType": "timestamp-`+unit+`"}`), convert.Options{Key: []string{"at"}})
	}
	if got := schematest.Brief(compat.Gate(in("micros"), compat.Version{Schema: in("millis")})); fmt.Sprint(got) != "[KEY_TYPE_CHANGED at]" {
		t.Errorf("got %v", got)
	}
}

func TestAvroPropertiesThatSeemToMeanSomethingAreReported(t *testing.T) {
	runFormatCases(t, map[string]formatCase{
		"a misspelled logical type": {text: avroRecord(`a {"type": "long", "logical_type": "timestamp-millis"}`), want: "a:long", says: []string{`"logical_type"`}},
		"one around a union":        {text: avroRecord(`a {"type": ["null", "long"], "logicalType": "timestamp-millis"}`), want: "a:long?", says: []string{`"logicalType"`}},
		"one on an array":           {text: avroRecord(`a {"type": "array", "items": "int", "logicalType": "date"}`), want: "a:array<integer>", says: []string{`"logicalType"`}},
		"digits alone":              {text: avroRecord(`a {"type": "bytes", "precision": 4, "scale": 2}`), want: "a:binary", says: []string{`"precision"`, `"scale"`}},
		"a default in the type":     {text: avroRecord(`a {"type": "int", "default": 1}`), want: "a:integer", says: []string{`"default"`}},
		"a field's":                 {text: avroRecord(`a "int", "nullable": true, "defaultValue": 1`), want: "a:integer", says: []string{`"nullable"`, `"defaultValue"`}},
		"a key":                     {text: `{"type": "record", "name": "R", "fields": [], "primaryKey": ["a"]}`, want: " ", says: []string{`"primaryKey"`}},
		"harmless ones":             {text: avroRecord(`a {"type": "string", "avro.java.string": "String"}, "field-id": 1, "order": "ignore"`), want: "a:string"},
	})
}

func TestUnusualButValidAvroConverts(t *testing.T) {
	const connect = `"connect.name": "org.apache.kafka.connect.data.Decimal", "connect.parameters": {"scale": "2"}`
	runFormatCases(t, map[string]formatCase{
		"a decimal with no precision": {text: avroRecord(`a {"type": "bytes", "logicalType": "decimal", "scale": 2}`), want: "a:binary", says: []string{"Avro ignores"}},
		"one of Connect's":            {text: avroRecord(`a {"type": "bytes", "logicalType": "decimal", ` + connect + `}`), want: "a:decimal(38,2)", says: []string{"no precision"}},
		"one with no scale":           {text: avroRecord(`a {"type": "bytes", "connect.name": "org.apache.kafka.connect.data.Decimal"}`), want: "a:binary", says: []string{"without a scale"}},
		"a logical type's object":     {text: avroRecord(`a {"type": "long", "logicalType": {"name": "date"}}`), want: "a:long", says: []string{"not a string"}},
		"an error":                    {text: `{"type": "error", "name": "E", "fields": [{"name": "a", "type": "int"}]}`, want: "a:integer"},
		"a type named map":            {text: avroRecord(`a {"type": "record", "name": "map", "fields": []}`, `b "map"`), want: "a:struct<> b:struct<>"},
		"a name in no namespace":      {text: avroRecord(`a {"type": "record", "name": "T", "namespace": "", "fields": []}`, `b ".T"`), want: "a:struct<> b:struct<>"},
	})
}

func TestWithOpaqueRecordsThatMultiplyAreCutShort(t *testing.T) {
	dataType := `{"type": "record", "name": "T0", "fields": []}`
	for i := range 19 {
		dataType = fmt.Sprintf(`{"type": "record", "name": "T%d", "fields": [{"name": "a", "type": %s}, {"name": "b", "type": "T%d"}]}`, i+1, dataType, i)
	}
	s, findings := convert.Import([]byte(dataType), convert.Options{Opaque: true})
	if s == nil || len(findings) != 1<<7 || findings[0].Path != "a.a.a.a.a.a.a" {
		t.Errorf("got %d findings, starting with %v", len(findings), findings[0])
	}
}

package convert_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

func TestRoundTripsLoseOnlyWhatTheyReport(t *testing.T) {
	for _, format := range convert.Targets() {
		t.Run(string(format), func(t *testing.T) {
			schematest.Check(t, func(t *rapid.T) {
				s := schematest.Schemas().Draw(t, "schema")
				text, losses, err := convert.Export(s, format)
				back, findings := convert.Import(must.Get(text, err)(t), convert.Options{})
				if back == nil || format == document.Avro && (len(losses) > 0 || back.Fingerprint() != s.Fingerprint()) {
					t.Fatalf("%s: %v %v", text, losses, findings)
				}
				var changed, reported []string
				if format == document.Spark {
					back.Fields = withoutTimestampUnits(back.Fields)
				}
				for _, c := range compat.Diff(s, back) {
					changed = append(changed, c.Path)
				}
				for _, f := range losses {
					// 0 written as 0.0 comes back as it was.
					if !strings.Contains(f.Message, "written as doubles") || strings.Contains(f.Message, "becomes a string") {
						reported = append(reported, f.Path)
					}
				}
				slices.Sort(changed)
				if slices.Sort(reported); !slices.Equal(changed, reported) {
					t.Fatalf("changed %q, and reported %q", changed, reported)
				}
			})
		})
	}
}

// Clients cache this text by id. If the test fails, mend the code and leave the file alone.
func TestTheAvroTextIsFrozen(t *testing.T) {
	text, _, err := convert.Export(schematest.Of(schematest.Orders+` b:byte h:short i:integer f:float d:double y:binary day:date at:timestamp?
		p:decimal(10,2) q:decimal '1 größe_x0020':long'{"doc":"Size","n":1e999}' s:struct<s:struct<>?> a:array<struct<x:long>'{"a":1}'>
		m:map<string'{"k":1}',struct<x:long>?'{"v":1}'> e:map<date,struct<x:long>>`), document.Avro)
	if diff := cmp.Diff(string(must.Get(os.ReadFile("testdata/frozen.avsc"))(t)), string(must.Get(text, err)(t))+"\n"); diff != "" {
		t.Error(diff)
	}
}

func avroRecord(fields ...string) string {
	for i, field := range fields {
		name, dataType, _ := strings.Cut(field, " ")
		fields[i] = fmt.Sprintf(`{"name": %q, "type": %s}`, name, dataType)
	}
	return `{"type": "record", "name": "Row", "namespace": "shop", "fields": [` + strings.Join(fields, ",") + `]}`
}

func TestImport(t *testing.T) {
	const (
		row = `"fields": [{"field": "id", "type": "int32"}, {"field": "at", "type": "int64", "optional": true, "name": "io.debezium.time.MicroTimestamp"}]`

		envelope = `{"payload": {}, "schema": {"type": "struct", "fields": [{"field": "before", "type": "struct", ` + row + `},
			{"field": "after", "type": "struct", ` + row + `}, {"field": "op", "type": "string"}]}}`
		keyFile = `{"schema": {"type": "struct", "fields": [{"field": "id", "type": "int32"}]}, "payload": {"id": 1}}`
		dataset = `{"fieldSchemaList": [{"name": "id", "type": "LONG", "nullable": false, "customMetadata": {"includeInPartitioning": true}},
			{"name": "gone", "type": "BOOLEAN", "nullable": false}, {"name": "tags", "type": "ARRAY", "nullable": null, "arraySubType": {"type": "DATE"}}],
			"primaryKey": {"columns": ["id"], "resolution": {"type": "duplicate", "duplicate": {"deletionColumn": "gone", "resolutionStrategy": {"type": "customStrategy"}}}}}`
	)
	for name, c := range map[string]struct {
		text           string
		options        convert.Options
		want, findings string
	}{
		"Avro's losses": {
			text: avroRecord(`e {"type": "enum", "name": "E", "symbols": ["A"]}`, `again ["shop.E", "null"]`, `t {"type": "long", "logicalType": "timestamp-micros"}`,
				`d {"type": "fixed", "name": "F", "size": 4, "logicalType": "decimal", "precision": 9}`, `n "int", "default": 1, "doc": "Count"`),
			want: "e:string" + encodedAs("enum(A)") + "again:string?" + encodedAs("enum(A)") + "t:timestamp" + encodedAs("timestamp-micros") +
				"d:decimal(9,0)" + encodedAs("fixed(4)") + `n:integer'{"doc":"Count","streamschema.default":1}'`,
			findings: "~e ~again ~t",
		},
		"Avro's refusals, all at once": {
			text: avroRecord(`next ["null", "Row"]`, `u {"type": "array", "items": ["int", "string"]}`, `n "null"`,
				`wide {"type": "bytes", "logicalType": "decimal", "precision": 39}`, `t {"type": "int", "logicalType": "time-millis"}`),
			findings: "!next !u[] !n !wide ~t",
		},
		"a foreign default and aliases": {
			text: avroRecord(`n "int", "default": 1, "aliases": ["m", "n", "m"]`), want: `n:integer'{"streamschema.default":1,"streamschema.renamedFrom":["m"]}'`,
		},
		"those that cannot be carried": {
			text: avroRecord(`a ["int", "null"], "default": 1`, `b "int", "default": "x"`, `c "int", "aliases": ["a"]`),
			want: "a:integer? b:integer c:integer", findings: "~a ~b ~c",
		},
		"Debezium's default": {
			text: `{"type": "struct", "fields": [{"field": "n", "type": "int32", "default": 1}]}`, options: convert.Options{NoCDC: true},
			want: "n:integer" + defaultOf("1"),
		},
		"a reply of Confluent's API": {text: fmt.Sprintf(`{"id": 1, "schema": %q}`, avroRecord(`a "long"`)), options: convert.Options{Key: []string{"a"}}, want: "a:long key(a)"},
		"Avro from Kafka Connect": {
			text: avroRecord(`h {"type": "int", "connect.type": "int16"}`, `d {"type": "int", "connect.name": "io.debezium.time.Date"}`, `__deleted "string"`),
			want: "h:short d:date __deleted:string", findings: "~changeDataCapture",
		},
		"two events that share a type": {
			text:     "[" + strings.Replace(avroRecord(`e {"type": "enum", "name": "E"}`), "Row", "Other", 1) + "," + avroRecord(`e "E"`) + "]",
			findings: "!",
		},
		"an empty key file":         {text: envelope, options: convert.Options{KeyFile: []byte("{}"), NoCDC: true}, findings: "!keyFieldNames ~ ~at"},
		"a key in the wrong format": {text: `{"fieldSchemaList": [], "keyFieldNames": ["a"]}`, findings: "!keyFieldNames"},
		"half of CDC":               {text: avroRecord(`a "long"`), options: convert.Options{OrderingField: "a"}, findings: "!changeDataCapture"},
		"Spark": {
			text:     `{"type": "struct", "fields": [{"name": "m", "type": {"type": "map", "keyType": "varchar(3)", "valueType": "variant"}}]}`,
			findings: "!m{value} ~m{key}",
		},
		"an envelope": {text: envelope, want: "id:integer at:timestamp?" + encodedAs("timestamp-micros"), findings: "~ ~at ~changeDataCapture"},
		"with its key": {
			text: envelope, options: convert.Options{KeyFile: []byte(keyFile), DeletionField: "gone", OrderingField: "lsn"},
			want: "id:integer at:timestamp?" + encodedAs("timestamp-micros") + "gone:boolean lsn:long key(id) cdc(gone,lsn)", findings: "~ ~at ~gone ~lsn",
		},
		"a flattened row": {
			text:    `{"type": "struct", "fields": [{"field": "id", "type": "int8"}, {"field": "__deleted", "type": "string"}, {"field": "__lsn", "type": "int64"}]}`,
			options: convert.Options{Key: []string{"id"}, DeletionField: "__deleted", OrderingField: "__lsn"},
			want:    "id:byte __deleted:boolean __lsn:long key(id) cdc(__deleted,__lsn)", findings: "~__deleted ~changeDataCapture",
		},
		"a dataset with no ordering column": {text: dataset, findings: "!changeDataCapture ~changeDataCapture"},
		"with one":                          {text: dataset, options: convert.Options{OrderingField: "id"}, want: "id:long gone:boolean tags:array<date?>? key(id) cdc(gone,id)", findings: "~changeDataCapture"},
		"with no CDC":                       {text: dataset, options: convert.Options{NoCDC: true}, want: "id:long gone:boolean tags:array<date?>? key(id)", findings: "~changeDataCapture"},
	} {
		s, findings := convert.Import([]byte(c.text), c.options)
		var got []string
		for _, f := range findings {
			if mark, ok := map[string]string{"CONVERSION_LOSS": "~", "CONVERSION_UNSUPPORTED": "!"}[f.Rule]; ok {
				got = append(got, mark+f.Path)
			}
		}
		var want *schema.Schema
		if c.want != "" {
			want = schematest.Of(c.want)
		}
		if strings.Join(got, " ") != c.findings || !s.Equal(want) {
			t.Errorf("%s: got %v, with %v", name, s, findings)
		}
	}
}

func TestNamedTypesCannotExplode(t *testing.T) {
	dataType := `{"type": "record", "name": "T0", "fields": []}`
	for i := range 40 {
		dataType = fmt.Sprintf(`{"type": "record", "name": "T%d", "fields": [{"name": "a", "type": %s}, {"name": "b", "type": "T%d"}]}`, i+1, dataType, i)
	}
	if _, findings := convert.Import([]byte(dataType), convert.Options{}); len(findings) != 1 || findings[0].Rule != "LIMIT_EXCEEDED" {
		t.Errorf("findings = %v", findings)
	}
}

func TestAFaultIsReportedOnce(t *testing.T) {
	for _, source := range []string{
		`{"type": "record", "name": "R", "connect.name": 1, "fields": [{"name": "a", "type": "int"}, {"name": "b", "type": "int"}]}`,
		`{"fieldSchemaList": [{"name": "a", "type": "LONG"}], "primaryKey": {"columns": ["a"],
			"resolution": {"type": "duplicate", "resolutionStrategy": {"type": "latestWins", "columns": "a"}}}}`,
	} {
		_, findings := convert.Import([]byte(source), convert.Options{NoCDC: true})
		if faults := slices.DeleteFunc(findings, func(f schema.Finding) bool { return f.Rule != "MALFORMED" }); len(faults) != 1 {
			t.Errorf("%s: %v", source, faults)
		}
	}
}

func FuzzImport(f *testing.F) {
	for _, format := range convert.Targets() {
		text, _, err := convert.Export(schematest.Of(schematest.Orders+" m:map<date,array<struct<d:decimal(3,1)>>>"), format)
		f.Add(must.Get(text, err)(f))
	}
	f.Add([]byte(`{"type":"struct","optional":false,"fields":[{"field":"a","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"1"}}]}`))
	f.Add([]byte(`[{"type":"enum","name":"E"},{"type":"record","name":"R","fields":[{"name":"a","type":["null","E"]},{"name":"b","type":"R"}]}]`))
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, format := range convert.Sources() {
			if s, findings := convert.Import(text, convert.Options{Format: format}); (s != nil) != findings.Allowed() {
				t.Fatalf("as %s: %v, with %v", format, s, findings)
			}
		}
	})
}

func TestReferencesCanBeRefused(t *testing.T) {
	reused := []byte(`{"type":"record","name":"R","fields":[{"name":"a","type":{"type":"record","name":"T","fields":[]}},{"name":"b","type":"T"}]}`)
	for _, refuse := range []bool{false, true} {
		if s, findings := convert.Import(reused, convert.Options{NoReferences: refuse}); (s == nil) != refuse {
			t.Errorf("with NoReferences = %v: %v", refuse, findings)
		}
	}
}

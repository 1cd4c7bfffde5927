package confluent_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/streamschema/registry/internal/pipeline/pull/confluent"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

// avroRecord returns a record with fields such as id:int and note:string?.
func avroRecord(name, fields string) string {
	var written []string
	for field := range strings.FieldsSeq(fields) {
		name, dataType, _ := strings.Cut(field, ":")
		if inner, nullable := strings.CutSuffix(dataType, "?"); nullable {
			written = append(written, fmt.Sprintf(`{"name":%q,"type":["null",%q],"default":null}`, name, inner))
		} else {
			written = append(written, fmt.Sprintf(`{"name":%q,"type":%q}`, name, dataType))
		}
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(written, ","))
}

func avroKey(fields string) string   { return avroRecord("Key", fields) }
func avroValue(fields string) string { return avroRecord("Value", fields) }

func avroEnvelope(fields string) string {
	return `{"type":"record","name":"Envelope","fields":[{"name":"before","type":["null",` + avroValue(fields) + `]},` +
		`{"name":"after","type":["null","Value"]},{"name":"op","type":"string"}]}`
}

func startRegistry(t *testing.T) (*srfake.Registry, confluent.Source) {
	fake := srfake.New()
	t.Cleanup(fake.Close)
	other, _, err := upstream.Open(fake.URL(), upstream.Options{})
	must.Do(t, err)
	return fake, confluent.Source{Caller: other.As(http.Header{}), Timeout: time.Minute}
}

func registerAvro(t *testing.T, fake *srfake.Registry, subject, avro string, references ...sr.SchemaReference) {
	t.Helper()
	_, _, err := fake.RegisterSchema(subject, sr.Schema{Schema: avro, References: references})
	must.Do(t, err)
}

func TestPullingATopic(t *testing.T) {
	const skipped, loss = "SUBJECT_SKIPPED", "CONVERSION_LOSS"
	cdc := &schema.CDC{DeletionFieldName: "__deleted", OrderingFieldName: "__ts_ns"}
	for _, c := range []struct {
		name        string
		keys        []string
		oldValues   []string
		value, file string
		cdc         *schema.CDC
		want, rules string
	}{
		{name: "a key in its own order", keys: []string{avroKey("b:int a:int")}, value: avroValue("a:int b:int"), want: "a:integer b:integer key(b,a)"},
		{name: "no key, and so no CDC", value: avroEnvelope("id:int"), cdc: cdc, want: "id:integer"},
		{name: "a key that is no record", keys: []string{`"string"`}, value: avroValue("id:int"), want: "id:integer", rules: skipped},
		{name: "a key of other fields", keys: []string{avroKey("other:int")}, value: avroValue("id:int"), want: "id:integer", rules: skipped},
		{name: "a key of bytes", keys: []string{avroKey("id:bytes")}, value: avroValue("id:bytes"), want: "id:binary", rules: skipped},
		{
			name: "a key of bytes leaves one named by hand", keys: []string{avroKey("id:bytes")}, value: avroValue("id:bytes n:long"),
			file: "id:binary n:long key(n)", want: "id:binary n:long key(n)", rules: skipped,
		},
		{name: "a key of another type", keys: []string{avroKey("id:long")}, value: avroValue("id:int"), want: "id:integer", rules: skipped},

		{
			name: "additions are kept", keys: []string{avroKey("id:int")}, value: avroValue("id:int note:string?"),
			file: `id:integer'{"pii":true}' key(id)`, want: `id:integer'{"pii":true}' note:string? key(id)`,
		},
		{name: "a likely rename", value: avroValue("id:int remark:string"), file: "id:integer note:string", want: "id:integer remark:string", rules: "LIKELY_RENAME"},
		{name: "a key named by hand stays", keys: []string{`"string"`}, value: avroValue("id:int"), file: "id:integer key(id)", want: "id:integer key(id)", rules: skipped},
		{name: "and stays nullable", keys: []string{avroKey("id:int")}, value: avroValue("id:int?"), file: "id:integer? key(id)", want: "id:integer? key(id)", rules: skipped},
		{name: "a first key", keys: []string{avroKey("id:int")}, value: avroValue("id:int"), file: "id:integer", want: "id:integer key(id)"},
		{
			name: "a key of more fields", keys: []string{avroKey("a:int"), avroKey("a:int b:int")}, value: avroValue("a:int b:int"),
			file: "a:integer b:integer key(a)", want: "a:integer b:integer key(a,b)",
		},
		{
			name: "a wider key, ahead of its value", keys: []string{avroKey("id:int"), avroKey("id:long")}, value: avroValue("id:int"),
			file: "id:integer key(id)", want: "id:long key(id)",
		},
		{
			name: "a key that is no longer the value's", keys: []string{avroKey("id:int"), `"string"`}, value: avroValue("id:int"),
			file: "id:integer key(id)", want: "id:integer", rules: skipped,
		},

		{
			name: "an envelope gets the CDC fields", keys: []string{avroKey("id:int")}, value: avroEnvelope("id:int"), cdc: cdc,
			want: "id:integer __deleted:boolean __ts_ns:long key(id) cdc(__deleted,__ts_ns)",
		},
		{
			name: "a name that may be a slip", keys: []string{avroKey("id:int")}, value: avroEnvelope("id:int n:long"),
			cdc:  &schema.CDC{DeletionFieldName: "gone", OrderingFieldName: "n"},
			want: "id:integer n:long gone:boolean key(id) cdc(gone,n)", rules: loss,
		},
		{
			name: "a log position is no order", keys: []string{avroKey("id:int")}, value: avroValue("id:int __deleted:boolean __lsn:long?"),
			cdc:  &schema.CDC{DeletionFieldName: "__deleted", OrderingFieldName: "__lsn"},
			want: "id:integer __deleted:boolean __lsn:long key(id) cdc(__deleted,__lsn)", rules: "SOURCE_ORDER_UNSAFE",
		},
		{
			name: "a flattened row has them", keys: []string{avroKey("id:int")}, value: avroValue("id:int __deleted:string? __ts_ns:long?"), cdc: cdc,
			want: "id:integer __deleted:boolean __ts_ns:long key(id) cdc(__deleted,__ts_ns)", rules: loss,
		},
		{name: "a plain row gets none", keys: []string{avroKey("id:int")}, value: avroValue("id:int"), cdc: cdc, want: "id:integer key(id)", rules: loss},
		{
			name: "the file's CDC outlasts its key", keys: []string{avroKey("a:int"), avroKey("b:int")}, value: avroEnvelope("n:long b:int"), cdc: cdc,
			file: "a:integer n:long d:boolean key(a) cdc(d,n)", want: "n:long b:integer d:boolean key(b) cdc(d,n)",
		},
		{
			name: "a CDC field is dropped", keys: []string{avroKey("id:int")}, value: avroValue("id:int d:boolean"),
			file: "id:integer d:boolean n:long key(id) cdc(d,n)", want: "id:integer d:boolean key(id)", rules: loss,
		},
		{
			name: "a CDC field is dropped from an envelope", keys: []string{avroKey("id:int")},
			oldValues: []string{avroEnvelope("id:int d:boolean n:long"), avroEnvelope("id:int d:boolean")}, value: avroEnvelope("id:int d:boolean a:int?"),
			file: "id:integer n:long d:boolean key(id) cdc(d,n)", want: "id:integer d:boolean a:integer? key(id)", rules: loss,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			fake, registry := startRegistry(t)
			for _, key := range c.keys {
				registerAvro(t, fake, "t-key", key)
			}
			for _, value := range append(c.oldValues, c.value) {
				registerAvro(t, fake, "t-value", value)
			}
			topics, _, err := registry.Read(t.Context())
			must.Do(t, err)
			var file *schema.Schema
			if c.file != "" {
				file = schematest.Of(c.file)
			}
			got := must.Get(topics[0].Pull(file, c.cdc))(t)
			var rules []string
			for _, f := range got.Findings {
				rules = append(rules, f.Rule)
			}
			if want := schematest.Of(c.want); !got.Schema.Equal(want) || strings.Join(rules, " ") != c.rules {
				t.Errorf("got  %s %v\nwant %s %s", got.Schema.Canonical(), got.Findings, want.Canonical(), c.rules)
			}
			if again := must.Get(topics[0].Pull(got.Schema, c.cdc))(t); !again.Schema.Equal(got.Schema) {
				t.Errorf("a second pull gives %s", again.Schema.Canonical())
			}
		})
	}
}

func TestEachSubjectIsPulledOrSkipped(t *testing.T) {
	fake, registry := startRegistry(t)
	registerAvro(t, fake, "com.shop.Address", avroRecord("Address", "zip:string"))
	registerAvro(t, fake, "orders-value", avroValue("to:Address"), sr.SchemaReference{Name: "Address", Subject: "com.shop.Address", Version: 1})
	for _, subject := range []string{"lonely-key", "proto-key", "no topic-value", ".hidden-value"} {
		registerAvro(t, fake, subject, avroKey("id:int"))
	}
	registerAvro(t, fake, "lines-value", `"string"`)
	fake.SeedSchema("proto-value", 1, 100, sr.Schema{Type: sr.TypeProtobuf, Schema: "message A {}"})
	fake.SeedSchema("json-value", 1, 101, sr.Schema{Type: sr.TypeJSON, Schema: "{}"})

	for patterns, want := range map[string]string{
		"":          ".hidden-value,com.shop.Address,json-value,lines-value,lonely-key,no topic-value,proto-key,proto-value",
		"orders":    "",
		"ord* *oto": "proto-key,proto-value",
	} {
		registry.Patterns = strings.Fields(patterns)
		topics, skipped, err := registry.Read(t.Context())
		must.Do(t, err)
		var subjects []string
		for _, f := range skipped {
			subjects = append(subjects, f.Path)
		}
		if got := strings.Join(subjects, ","); got != want || len(topics) != 1 {
			t.Fatalf("%q: got %v, and skipped %s", patterns, topics, got)
		}
		if got := must.Get(topics[0].Pull(nil, nil))(t).Schema; !got.Equal(schematest.Of("to:struct<zip:string>")) {
			t.Errorf("got %s", got.Canonical())
		}
	}
}

func TestAKeyThatCannotBeFetchedIsNotTakenForNone(t *testing.T) {
	fake, registry := startRegistry(t)
	registerAvro(t, fake, "t-key", avroKey("id:int"))
	registerAvro(t, fake, "t-value", avroValue("id:int"))
	fake.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		fails := strings.Contains(r.URL.Path, "t-key")
		if fails {
			w.WriteHeader(http.StatusForbidden)
		}
		return fails
	})
	const want = "read the topic t: the other registry answered 403 Forbidden"
	if _, _, err := registry.Read(t.Context()); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

package record_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/record"
	"github.com/streamschema/registry/schema"
)

func reader(t must.T, from, to string) *record.Reader {
	return must.Get(record.NewReader(schematest.Of(from), schematest.Of(to)))(t)
}

func orElse(value string) string { return `'{"streamschema.default":` + value + `}'` }

func was(names string) string { return `'{"streamschema.renamedFrom":[` + names + `]}'` }

func TestRead(t *testing.T) {
	for _, c := range []struct{ name, from, to, record, want string }{
		{"drop", "a:long b:array<long> c:long", "c:long a:long", `{ "a" : 1, "b": [2], "c": 3 }`, `{"c":3,"a":1}`},
		{"null", "a:long? b:long?", "a:string? b:long? c:long?", `{"a":null}`, `{"a":null}`},
		{"default", "b:long", "a:long" + orElse("9007199254740993") + " b:long" + orElse("0"), `{"b":1}`, `{"a":9007199254740993,"b":1}`},
		{"default in order", "", "a:struct<y:long x:long>" + orElse(`{"x":1,"y":2}`), `{}`, `{"a":{"y":2,"x":1}}`},
		{"default of a nullable field", "", "a:long?" + orElse("1"), `{}`, `{}`},
		{"default in a list", "a:array<struct<x:long?>>", "a:array<struct<y:date" + orElse(`"2026-01-31"`) + ">>", `{"a":[{"x":1}]}`, `{"a":[{"y":"2026-01-31"}]}`},
		{"renamed twice", "a:long", "c:long" + was(`"b","a"`), `{"\u0061":1}`, `{"c":1}`},
		{"the present name wins", "a:long b:long?", "b:long?" + was(`"a"`), `{"a":1}`, `{}`},
		{"a sibling keeps its name", "a:long", "a:long b:long?" + was(`"a"`), `{"a":1}`, `{"a":1}`},
		{"an old reader loses a renamed field", "b:long" + was(`"a"`), "a:long?", `{"b":1}`, `{}`},
		{
			"renamed in a map", "m:map<struct<a:long>,map<string,struct<a:long>>>",
			"m:map<struct<k:long" + was(`"a"`) + ">,map<string,struct<v:long" + was(`"a"`) + ">>>",
			`{"m":[{"value":{"a":{"a":2}},"key":{"a":1}}]}`, `{"m":[{"key":{"k":1},"value":{"a":{"v":2}}}]}`,
		},
		{"widen", "a:byte b:float c:decimal(3,2)", "a:long b:double c:decimal(9,2)", `{"a":"7","b":0.1,"c":1.50}`, `{"a":"7","b":0.1,"c":1.50}`},
		{"retype", "a:long b:timestamp c:decimal(3,2)", "a:double b:long c:byte", `{"a":"07","b":"1970-01-01T00:00:01Z","c":"2.00"}`, `{"a":7,"b":1000,"c":2}`},
	} {
		if got, err := reader(t, c.from, c.to).Read([]byte(c.record)); string(got) != c.want {
			t.Errorf("%s: got %s, %v", c.name, got, err)
		}
	}
}

func TestReadSaysWhichSchemaRefuses(t *testing.T) {
	for _, c := range []struct {
		from, to, record, want string
		unreadable             bool
	}{
		{"a:byte", "a:long", `{"a":300}`, "RECORD_VALUE_INVALID a", false},
		{"a:long", "b:byte" + was(`"a"`), `{"a":300}`, "RECORD_VALUE_INVALID b", true},
		{"a:long", "a:string", `{"a":"1"}`, "RECORD_VALUE_INVALID a", true},
		{"a:array<long>", "a:struct<x:long?>", `{"a":[]}`, "RECORD_VALUE_INVALID a", true},
		{"a:long?", "a:long" + orElse("1"), `{}`, "RECORD_VALUE_MISSING a", true},
		{"", "a:long" + orElse(`"x"`), `{}`, "RECORD_VALUE_MISSING a", true},
		{"", "a:long" + orElse("null"), `{}`, "RECORD_VALUE_MISSING a", true},
	} {
		got, err := reader(t, c.from, c.to).Read([]byte(c.record))
		_, unreadable := errors.AsType[*record.UnreadableError](err)
		if got != nil || unreadable != c.unreadable || !slices.Equal(faultsOf(err), []string{c.want}) {
			t.Errorf("%s as %s: got %s, %v", c.record, c.to, got, err)
		}
	}
}

func TestDefaultsStopAtTheSizeLimit(t *testing.T) {
	item := "struct<s:string" + orElse(`"`+strings.Repeat("x", 1000)+`"`) + ">"
	for _, c := range [][3]string{
		{"a:array<struct<x:long?>>", "a:array<" + item + ">", `{}`},
		{"a:map<long?,struct<x:long?>>", "a:map<long?," + item + ">", `{"value":{}}`},
	} {
		items := make([]string, 10_000)
		for i := range items {
			items[i] = strings.Replace(c[2], `"value"`, fmt.Sprintf(`"key":%d,"value"`, i), 1)
		}
		_, err := reader(t, c[0], c[1]).Read([]byte(`{"a":[` + strings.Join(items, ",") + `]}`))
		e, ok := errors.AsType[*record.UnreadableError](err)
		if !ok || e.Findings[0].Rule != "RECORD_TOO_LARGE" || len(e.Record) > 2*record.MaxBytes {
			t.Errorf("%s: %v", c[0], err)
		}
	}
}

func TestReadChangeCutsDownOnlyADelete(t *testing.T) {
	r := reader(t, "k:long a:string b:long d:boolean o:long key(k) cdc(d,o)", "k:long a:long b:long d:boolean o:long key(k) cdc(d,o)")
	for rec, want := range map[string]string{
		`{"k":1,"a":"2","b":3,"d":true,"o":1}`:  `{"k":1,"a":"2","b":3,"d":true,"o":1}`,
		`{"k":1,"a":"x","b":3,"d":true,"o":1}`:  `{"k":1,"d":true,"o":1}`,
		`{"k":1,"a":"2","d":true,"o":1}`:        `{"k":1,"d":true,"o":1}`,
		`{"k":1,"b":"x","d":true,"o":1}`:        ``,
		`{"k":1,"a":"x","b":3,"d":false,"o":1}`: ``,
	} {
		if got, err := r.ReadChange([]byte(rec)); string(got) != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %s, %v", rec, got, err)
		}
	}
}

// renameAll gives every field a new name, which lists the old one, and reverses the fields' order.
func renameAll(t *rapid.T, dataType schema.Type, rename func(string) string) schema.Type {
	switch d := dataType.(type) {
	case schema.Struct:
		var fields []schema.Field
		for _, f := range slices.Backward(d.Fields) {
			metadata := must.Get(json.Marshal(map[string][]string{"streamschema.renamedFrom": {f.Name}}))(t)
			f.Metadata = must.Get(schema.ParseMetadata(string(metadata)))(t)
			f.Name = rename(f.Name)
			f.Type = renameAll(t, f.Type, rename)
			fields = append(fields, f)
		}
		return schema.Struct{Fields: fields}
	case schema.Array:
		d.Items.Type = renameAll(t, d.Items.Type, rename)
		return d
	case schema.Map:
		d.Key.Type = renameAll(t, d.Key.Type, rename)
		d.Value.Type = renameAll(t, d.Value.Type, rename)
		return d
	}
	return dataType
}

func TestRenamingThereAndBackKeepsEveryValue(t *testing.T) {
	schematest.Check(t, func(t *rapid.T) {
		renamed := func(s *schema.Schema, rename func(string) string) *schema.Schema {
			root, _ := renameAll(t, schema.Struct{Fields: s.Fields}, rename).(schema.Struct)
			return &schema.Schema{Fields: root.Fields}
		}
		first := schematest.Schemas().Draw(t, "schema")
		second := renamed(first, func(name string) string { return "new " + name })
		third := renamed(second, func(name string) string { return strings.TrimPrefix(name, "new ") })
		rec := []byte(schematest.Record(t, first).JSON)
		there := must.Get(must.Get(record.NewReader(first, second))(t).Read(rec))(t)
		back := must.Get(must.Get(record.NewReader(second, third))(t).Read(there))(t)
		if diff := cmp.Diff(decode(t, rec), decode(t, back)); diff != "" {
			t.Fatal(diff)
		}
	})
}

// decode reads JSON with its numbers as they were written.
func decode(t *rapid.T, text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	must.Do(t, decoder.Decode(&value))
	return value
}

func TestAnyChangeGivesWellFormedRecords(t *testing.T) {
	schematest.Check(t, func(t *rapid.T) {
		from := schematest.Schemas().Draw(t, "schema")
		to := schematest.Edit(t, schematest.Edit(t, from))
		got, err := must.Get(record.NewReader(from, to))(t).Read([]byte(schematest.Record(t, from).JSON))
		if e, ok := errors.AsType[*record.UnreadableError](err); ok {
			got = e.Record
		}
		if !json.Valid(got) {
			t.Fatalf("got %s, %v", got, err)
		}
	})
}

func ExampleReader() {
	writer := schematest.Of("id:integer name:string fax:string?")
	head := schematest.Of(`id:long title:string'{"streamschema.renamedFrom":["name"]}' gift:boolean'{"streamschema.default":false}'`)
	r, err := record.NewReader(writer, head)
	if err != nil {
		panic(err)
	}
	row, err := r.Read([]byte(`{"name": "lamp", "fax": "555", "id": 7}`))
	fmt.Println(string(row), err)
	// Output: {"id":7,"title":"lamp","gift":false} <nil>
}

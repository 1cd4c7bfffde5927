package record_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/record"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

func validator(t must.T, notation string) *record.Validator {
	return must.Get(record.NewValidator(schematest.Of(notation)))(t)
}

func TestValues(t *testing.T) {
	for _, c := range []struct{ dataType, good, bad string }{
		{"boolean", `true false`, `1 "true" null`},
		{"byte", `127 -128 "-128" "007" 1.0 1e2 -0`, `128 -129 1.5 "1.0" "" "+1" true`},
		{"short", `32767 -32768`, `32768`},
		{"integer", `2147483647`, `2147483648 1e10`},
		{"long", `9223372036854775807 "-9223372036854775808" 9007199254740993`, `9223372036854775808 9007199254740993.5 1e19 1e9999 []`},
		{"float", `3.4e38 1e-60 "NaN" "Infinity" "-Infinity"`, `3.5e38 "1.5" "nan" "Inf" 340282366920938463463374607431768211456000`},
		{"double", `1e308 0`, `1e309`},
		{"decimal(5,2)", `999.99 "-999.99" 1.500 0.01 1e2 "012" 0e9`, `1000 0.001 1e3 "1,5" "" ".5" "NaN"`},
		{"decimal(2,2)", `0.99 0`, `1`},
		{"decimal", `99999999999999999999.999999999999999999`, `100000000000000000000`},
		{"string", `"" "é\u0000"`, `1 {}`},
		{"binary", `"" "AQ==" "+/8="`, `"AQ" "-_8=" "QR==" "QQ\n==" 1`},
		{"date", `"2024-02-29" "0000-01-01"`, `"2026-02-29" "2026-13-01" "2026-1-31" "2026-01-00" 20260131 "2026-01-31T00:00:00Z"`},
		{
			"timestamp", `-1 1769851800250 "2026-01-31T09:30:00Z" "2026-01-31t09:30:00.250000z" "2026-01-31T09:30:00.25-05:30"`,
			`1.5 "1769851800250" "2026-01-31T09:30:00" "2026-01-31T09:30:00.2501Z" "2026-01-31T09:30:00.0000000001Z" "2026-01-31T9:30:00Z" ` +
				`"2026-01-31T09:30:00,25Z" "2026-01-31T09:30:00+24:00"`,
		},
		{"struct<x:long?>", `{} {"x":null}`, `[] {"y":1} {"x":1,"x":1}`},
		{"array<long>", `[] [1,"2"]`, `[null] {} 1`},
		{"map<long,date?>", `{} [] {"1":null,"-2":"2026-01-31"} [{"key":1}]`, `{"x":null} {"1":null,"01":null} [{"key":1},{"key":"1"}] [1] [{"value":null}]`},
		{"map<boolean,long>", `{"true":1,"false":2}`, `{"yes":1} {"1":1}`},
		{"map<string,long>", `{"1":1,"01":1}`, `{"a":1,"\u0061":2}`},
		{"map<double?,long>", `{"1.5":1,"NaN":2} [{"key":null,"value":1}]`, `{"1":1,"1.0":2}`},
		{"map<array<long>,long>", `[{"key":[1],"value":1}]`, `{"[1]":1}`},
	} {
		v := validator(t, "a:"+c.dataType)
		for want, values := range map[bool]string{true: c.good, false: c.bad} {
			for value := range strings.FieldsSeq(values) {
				if faults := v.Validate([]byte(`{"a":` + value + `}`)); (faults == nil) != want || !want && faults[0].Rule == "RECORD_MALFORMED" {
					t.Errorf("%s %s: %v", c.dataType, value, faults)
				}
			}
		}
	}
}

func TestFaults(t *testing.T) {
	v := validator(t, "at:timestamp name:string lines:array<struct<sku:byte>> attrs:map<string,long>? key(at)")
	var got []string
	for _, f := range v.Validate([]byte(`{"at": "1970-01-01T00:00:01Z", "nam": "x", "lines": [{"sku": 1}, {"sku": 300}], "attrs": {"k": [1, 2]}}`)) {
		got = append(got, f.String())
	}
	if diff := cmp.Diff([]string{
		`RECORD_VALUE_INVALID at at: expected a whole number of epoch milliseconds, found "1970-01-01T00:00:01Z"; in a key, use epoch milliseconds: 1000`,
		`RECORD_MEMBER_UNKNOWN at nam: expected no such member, found "x"; did you mean "name"?`,
		`RECORD_VALUE_INVALID at lines[1].sku: expected a whole number from -128 to 127, found 300`,
		`RECORD_VALUE_INVALID at attrs{"k"}: expected a whole number from -9223372036854775808 to 9223372036854775807, found [1, 2]`,
		`RECORD_VALUE_MISSING at name: expected a string, found nothing; give it a value`,
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestExcerptsAreCutByCharacters(t *testing.T) {
	v := validator(t, "n:long? s:string? m:map<long,long>?")
	for _, letter := range []string{"x", "é", "語", "😀"} {
		some := func(n int) string { return strings.Repeat(letter, n) }
		for rec, want := range map[string]string{
			`{"n":"` + some(58) + `"}`:       `found "` + some(58) + `"`,
			`{"n":"` + some(59) + `"}`:       `found "` + some(58) + `…`,
			`{"m":{"` + some(81) + `":1}}`:   `found "` + some(79) + `…"`,
			`{"s":"` + some(100) + `" oops}`: `at character 109, near ` + some(27) + `" oops}`,
		} {
			if got := v.Validate([]byte(rec))[0].Message; !strings.HasSuffix(got, want) {
				t.Errorf("%s\ndoes not end in %s", got, want)
			}
		}
	}
}

func TestTheSizeLimit(t *testing.T) {
	v, largest := validator(t, "a:string"), `{"a":"`+strings.Repeat("x", record.MaxBytes-8)+`"}`
	if at, past := v.Validate([]byte(largest)), v.Validate([]byte(largest+" ")); at != nil || len(past) != 1 || past[0].Rule != "RECORD_TOO_LARGE" {
		t.Errorf("at the limit: %v; past it: %v", at, past)
	}
}

func TestGeneratedRecordsAreValid(t *testing.T) {
	schematest.Check(t, func(t *rapid.T) {
		s := schematest.Schemas().Draw(t, "schema")
		rec := schematest.Record(t, s).JSON
		if faults := must.Get(record.NewValidator(s))(t).Validate([]byte(rec)); faults != nil {
			t.Fatalf("%s: %v", rec, faults)
		}
	})
}

// FuzzSyntax holds the package's own scanner to the JSON library.
func FuzzSyntax(f *testing.F) {
	for seed := range strings.FieldsSeq(`{"s":"\ud83d\ude00","n":[-0.5e+1,null],"m":{"1":true},"t":"2026-01-31T09:30:00.25Z","d":1.5} {"n":[01]} {"n":[1,]} {,} {"s":"a"}x
		{"s":"\ud83d"} {"s":"\x"} {"n":[1.]} {"n":[-]} {"s"} {"m":[{"key":1,"value":tru}]} {"x":{"y":[}} {"s":"a", {"n":[1e]} {"m":[1,` + " {\"s\":\"\xff\"} {}\x00") {
		f.Add([]byte(seed))
	}
	v := validator(f, "s:string? n:array<double?>? m:map<decimal(3,1),boolean>? t:timestamp? d:decimal(4,2)? key(s,d)")
	f.Fuzz(func(t *testing.T, text []byte) {
		faults := v.Validate(text)
		wellFormed := jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true))
		if len(faults) < 100 && wellFormed == (len(faults) > 0 && faults[0].Rule == "RECORD_MALFORMED") {
			t.Fatalf("well formed is %v, and the faults are %v", wellFormed, faults)
		}
		if _, err := v.Key(text); (err == nil) != (faults == nil) {
			t.Fatalf("%v, but the key: %v", faults, err)
		}
	})
}

// thirtyFields returns a schema with a usual mix of types, and a record of it.
func thirtyFields() (notation string, rec []byte) {
	var fields, members []string
	for i := range 30 {
		kind := [][2]string{
			{"long", "1234567890"},
			{"string", `"the quick brown fox"`},
			{"double?", "1234.5678"},
			{"boolean", "true"},
			{"string?", `"someone@example.com"`},
			{"integer", "42"},
			{"decimal(12,2)", "1999.95"},
			{"timestamp", `"2026-01-31T09:30:00.250Z"`},
			{"date?", `"2026-01-31"`},
			{"array<string>", `["a","b"]`},
		}[i%10]
		fields, members = append(fields, fmt.Sprintf("column_%d:%s", i, kind[0])), append(members, fmt.Sprintf(`"column_%d":%s`, i, kind[1]))
	}
	return strings.Join(fields, " "), []byte("{" + strings.Join(members, ",") + "}")
}

func BenchmarkThirtyFields(b *testing.B) {
	notation, rec := thirtyFields()
	v := validator(b, notation)
	b.Run("validate", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if faults := v.Validate(rec); faults != nil {
				b.Fatal(faults)
			}
		}
	})
	b.Run("encoding-json", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			var decoded map[string]any
			must.Do(b, json.Unmarshal(rec, &decoded))
		}
	})
}

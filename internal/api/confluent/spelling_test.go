package confluent_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/testkit/dbtest"
)

func TestLookUpsMatchOtherSpellings(t *testing.T) {
	const notation = `id:string tags:map<string,string>? cost:decimal(5,0) n:long'{"streamschema.default":"9007199254740993"}' ` +
		`rate:double'{"streamschema.default":2}' to:struct<zip:string>?'{"streamschema.renamedFrom":["at","by"]}' key(id)`
	f := start(t, dbtest.SQLite(t))
	f.register("orders", notation)
	ours := avroOf(t, notation)
	const found, absent = `200 {"subject":"orders-value","id":1,"version":1,`, `404 {"error_code":40403,`
	for _, c := range []struct{ name, pattern, replacement, want string }{
		{"a primitive as an object", `:"(string|double)"`, `:{"type":"$1"}`, found},
		{"null as an object", `\["null"`, `[{"type":"null"}`, found},
		{"Java's strings", `:"string"`, `:{"type":"string","avro.java.string":"String"}`, found},
		{"Java's map keys", `"type":"map"`, `$0,"avro.java.string":"String"`, found},
		{"the root's full name", `"Record","namespace":"streamschema"`, `"streamschema.Record"`, found},
		{"a full name, which overrules a namespace", `"Record","namespace":"streamschema"`, `"streamschema.Record","namespace":"x"`, found},
		{"full names and aliases inside", `"((to|at|by)_\w{16})"`, `"streamschema.$1"`, found},
		{"a repeated namespace", `"to_\w{16}"`, `$0,"namespace":"streamschema"`, found},
		{"aliases in another order", `"aliases":\[("\w+"),("\w+")\]`, `"aliases":[$2,$1]`, found},
		{"what Avro assumes", `"name":"id"`, `$0,"order":"ascending","aliases":[],"doc":""`, found},
		{"no scale for 0", `,"scale":0`, ``, found},
		{"fastavro's notes", `^\{`, `{"__fastavro_parsed":true,"__named_schemas":{"a":{}},`, found},
		{"JavaScript's rounding", `"default":9007199254740993`, `"default":9007199254740992`, found},
		{"Java's doubles", `"default":2\b`, `"default":2.0`, found},

		// Each of these converts to the same schema, but a reader of our Avro would not agree with it.
		{"null last", `\["null",(\{"type":"map","values":"string"\})\]`, `[$1,"null"]`, absent},
		{"no namespace", `,"namespace":"streamschema"`, ``, absent},
		{"another namespace inside", `"(to_\w{16})"`, `"other.$1"`, absent},
		{"an alias in another namespace", `"(at_\w{16})"`, `"other.$1"`, absent},
		{"another default", `"default":2\b`, `"default":3`, absent},
		{"another order", `"name":"id"`, `$0,"order":"descending"`, absent},
		{"a property", `:"double"`, `:{"type":"double","unit":"m"}`, absent},
	} {
		t.Run(c.name, func(t *testing.T) {
			posted := regexp.MustCompile(c.pattern).ReplaceAllString(ours, c.replacement)
			if posted == ours {
				t.Fatalf("nothing matches in %s", ours)
			}
			f := fixture{f.Client, t, f.url}
			f.expect("POST /subjects/orders-value "+body(t, posted), c.want)
		})
	}
	key := strings.Replace(avroOf(t, "id:string"), `"string"`, `{"type":"string","avro.java.string":"String"}`, 1)
	f.expect("POST /subjects/orders-key/versions "+body(t, key), `200 {"subject":"orders-key","id":2,`)
}

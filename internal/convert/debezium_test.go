package convert_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/testkit/schematest"
)

// A connectType is one of Kafka Connect's, as its JSON converter and its Avro converter write it: the
// members of its JSON object, its Avro type, and a default in each.
type connectType struct{ json, avro, jsonDefault, avroDefault string }

func named(base connectType, name string) connectType {
	base.json += `, "name": "` + name + `"`
	base.avro = `{"type": ` + base.avro + `, "connect.version": 1, "connect.name": "` + name + `"}`
	return base
}

func scalarConnectTypes() []connectType {
	const decimal, connect = "org.apache.kafka.connect.data.Decimal", "org.apache.kafka.connect.data."
	integer, long := connectType{`"type": "int32"`, `"int"`, "3", "3"}, connectType{`"type": "int64"`, `"long"`, "4000000", "4000000"}
	text := connectType{`"type": "string"`, `"string"`, `"2026-01-31T09:30:00.250000Z"`, `"2026-01-31T09:30:00.250000Z"`}
	logical := func(base connectType, name, logicalType string) connectType {
		base = named(base, name)
		base.avro = strings.TrimSuffix(base.avro, "}") + `, "logicalType": "` + logicalType + `"}`
		return base
	}
	decimalOf := func(parameters string, precision, scale int) connectType {
		return connectType{
			`"type": "bytes", "name": "` + decimal + `", "parameters": ` + parameters,
			fmt.Sprintf(`{"type": "bytes", "scale": %d, "precision": %d, "connect.parameters": %s, "connect.name": %q, "logicalType": "decimal"}`, scale, precision, parameters, decimal),
			`"/w=="`, `"\u00ff"`,
		}
	}
	return []connectType{
		integer, long, text,
		{`"type": "int8"`, `{"type": "int", "connect.type": "int8"}`, "1", "1"},
		{`"type": "int16"`, `{"type": "int", "connect.type": "int16"}`, "1", "1"},
		{`"type": "float"`, `"float"`, "0.5", "0.5"},
		{`"type": "double"`, `"double"`, "0.0", "0"},
		{`"type": "boolean"`, `"boolean"`, "false", "false"},
		{`"type": "bytes"`, `"bytes"`, `"QQ=="`, `"A"`},
		named(integer, "io.debezium.time.Date"), named(integer, "io.debezium.time.Time"), named(long, "io.debezium.time.MicroTime"),
		named(long, "io.debezium.time.Timestamp"), named(long, "io.debezium.time.MicroTimestamp"), named(long, "io.debezium.time.NanoTimestamp"),
		named(text, "io.debezium.time.ZonedTimestamp"), named(text, "io.debezium.data.Uuid"), named(text, "io.debezium.data.Enum"),
		logical(integer, connect+"Date", "date"), logical(integer, connect+"Time", "time-millis"), logical(long, connect+"Timestamp", "timestamp-millis"),
		decimalOf(`{"scale": "2", "connect.decimal.precision": "10"}`, 10, 2),
		decimalOf(`{"scale": "2"}`, 64, 2),
		decimalOf(`{"scale": "2", "connect.decimal.precision": "64"}`, 64, 2),
		decimalOf(`{"scale": "-2", "connect.decimal.precision": "5"}`, 5, -2),
	}
}

// A connectTable draws types. Avro defines a named type once, and then refers to it.
type connectTable struct {
	*rapid.T
	records         int
	variableDefined bool
}

func (c *connectTable) dataType(depth int) connectType {
	const variable = "io.debezium.data.VariableScaleDecimal"
	switch kind := rapid.IntRange(0, 8).Draw(c.T, "kind"); {
	case kind == 1:
		t := connectType{json: `"type": "struct", "name": "` + variable + `", "fields": [{"field": "scale", "type": "int32"}]`, avro: `"` + variable + `"`}
		if !c.variableDefined {
			t.avro = `{"type": "record", "name": "` + variable + `", "connect.name": "` + variable + `", "fields": [{"name": "scale", "type": "int"}]}`
		}
		c.variableDefined = true
		return t
	case kind == 2 && depth > 0:
		items := c.dataType(depth - 1)
		return connectType{`"type": "array", "items": {"optional": true, ` + items.json + `}`, `{"type": "array", "items": ["null", ` + items.avro + `]}`, "[]", "[]"}
	case kind == 3 && depth > 0:
		value := c.dataType(depth - 1)
		c.records++
		return connectType{
			`"type": "map", "keys": {"type": "int32"}, "values": {` + value.json + `}`,
			fmt.Sprintf(`{"type": "array", "items": {"type": "record", "name": "Entry%d", "connect.internal.type": "MapEntry",
				"fields": [{"name": "key", "type": "int"}, {"name": "value", "type": %s}]}}`, c.records, value.avro), "[]", "[]",
		}
	case kind == 4 && depth > 0:
		c.records++
		return c.row(fmt.Sprint("Part", c.records), depth-1)
	}
	return rapid.SampledFrom(scalarConnectTypes()).Draw(c.T, "scalar")
}

func (c *connectTable) row(name string, depth int) connectType {
	asJSON, asAvro := []string{`{"field": "id", "type": "int32"}`}, []string{`{"name": "id", "type": "int"}`}
	for i := range rapid.IntRange(1, 5).Draw(c.T, "columns") {
		t := c.dataType(depth)
		switch rapid.IntRange(0, 3).Draw(c.T, "trait") {
		case 1:
			t.json, t.avro = t.json+`, "optional": true`, `["null", `+t.avro+`], "default": null`
		case 2:
			t.json, t.avro = t.json+`, "doc": "Note"`, t.avro+`, "doc": "Note"`
		case 3:
			if t.jsonDefault != "" {
				t.json, t.avro = t.json+`, "default": `+t.jsonDefault, t.avro+`, "default": `+t.avroDefault
			}
		}
		asJSON = append(asJSON, fmt.Sprintf(`{"field": "c%d", %s}`, i, t.json))
		asAvro = append(asAvro, fmt.Sprintf(`{"name": "c%d", "type": %s}`, i, t.avro))
	}
	return connectType{
		json: `"type": "struct", "name": "db.t.` + name + `", "fields": [` + strings.Join(asJSON, ", ") + `]`,
		avro: `{"type": "record", "name": "` + name + `", "connect.name": "db.t.` + name + `", "fields": [` + strings.Join(asAvro, ", ") + `]}`,
	}
}

func TestATableGivesOneSchemaAsJSONAndAsAvro(t *testing.T) {
	defaults := 0
	schematest.Check(t, func(t *rapid.T) {
		row := (&connectTable{T: t}).row("Value", 2)
		asJSON, asAvro := "{"+row.json+"}", row.avro
		options := convert.Options{Opaque: true, Key: []string{"id"}}
		if rapid.Bool().Draw(t, "enveloped") {
			options.DeletionField, options.OrderingField = "__deleted", "__change_lsn"
			asJSON = `{"schema": {"type": "struct", "fields": [{"field": "before", "optional": true, ` + row.json + `}, {"field": "after", "optional": true, ` + row.json + `},
				{"field": "source", "type": "struct", "fields": [{"field": "change_lsn", "type": "string", "optional": true}]}, {"field": "op", "type": "string"}]}}`
			asAvro = `{"type": "record", "name": "Envelope", "namespace": "db.t", "fields": [{"name": "before", "type": ["null", ` + row.avro + `]},
				{"name": "after", "type": ["null", "Value"]}, {"name": "op", "type": "string"},
				{"name": "source", "type": {"type": "record", "name": "Source", "fields": [{"name": "change_lsn", "type": ["null", "string"]}]}}]}`
		}
		fromJSON, fromAvro := converted(t, asJSON, options), converted(t, asAvro, options)
		if !fromJSON.Equal(fromAvro) {
			t.Fatalf("from JSON\n%s\nand from Avro\n%s", fromJSON.Canonical(), fromAvro.Canonical())
		}
		defaults += strings.Count(string(fromJSON.Canonical()), "streamschema.default")
	})
	if defaults == 0 {
		t.Error("no default was carried")
	}
}

func TestNoMemberOfConnectsIsPassedOver(t *testing.T) {
	const vector = `"io.debezium.data.FloatVector"`
	runFormatCases(t, map[string]formatCase{
		"a misspelling":                   {text: structOf(`{"field": "a", "type": "int32", "version": 1, "optionl": true}`), want: "a:integer", says: []string{`"optionl" is dropped`}},
		"Spark's nullable":                {text: structOf(`{"field": "a", "type": "array", "items": {"type": "int32", "nullable": true}}`), says: []string{`"nullable" belongs`}},
		"a key":                           {text: `{"type": "struct", "optional": false, "fields": [], "primaryKey": ["a"]}`, says: []string{`"primaryKey" belongs`}},
		"a misspelled type is not opaque": {text: structOf(`{"field": "a", "type": "INT32"}`), opaque: true, says: []string{`"INT32"`}},
		"a date that is no count": {
			text: structOf(`{"field": "a", "type": "boolean", "name": "io.debezium.time.Date"}`), want: "a:boolean", says: []string{"meaning is dropped"},
		},
		"a vector": {
			text: structOf(`{"field": "a", "type": "array", "items": {"type": "float"}, "name": ` + vector + `}`), want: "a:array<float>", says: []string{vector},
		},
		"a vector as Avro": {text: avroRecord(`a {"type": "array", "items": "float", "connect.name": ` + vector + `}`), want: "a:array<float>", says: []string{vector}},
	})
}

func TestAnEnvelopeIsKnownAlikeInJSONAndAvro(t *testing.T) {
	for _, c := range []struct{ name, other, want string }{
		{"db.t.Envelope", "note", "id:integer"},
		{"db.t.Change", "before", "id:integer"},
		{"db.t.Audit", "source", "after:struct<id:integer> op:string source:string"},
	} {
		asJSON := fmt.Sprintf(`{"type": "struct", "name": %q, "fields": [{"field": "after", "type": "struct", "fields": [{"field": "id", "type": "int32"}]},
			{"field": "op", "type": "string"}, {"field": %q, "type": "string"}]}`, c.name, c.other)
		asAvro := fmt.Sprintf(`{"type": "record", "name": %[1]q, "connect.name": %[1]q, "fields": [
			{"name": "after", "type": {"type": "record", "name": "Value", "fields": [{"name": "id", "type": "int"}]}},
			{"name": "op", "type": "string"}, {"name": %q, "type": "string"}]}`, c.name, c.other)
		for _, source := range []string{asJSON, asAvro} {
			if s := converted(t, source, convert.Options{}); !s.Equal(schematest.Of(c.want)) {
				t.Errorf("%s: got %s", source, s.Canonical())
			}
		}
	}
}

func TestAKeyFileDoesNotMakeEveryColumnTheKeyByMistake(t *testing.T) {
	const fields = `"fields": [{"field": "a", "type": "int32"}, {"field": "b", "type": "int32"}]`
	table := structOf(icebergField(1, "a", `"int"`), icebergField(2, "b", `"int"`))
	for keyFile, want := range map[string]string{
		`{"schema": {"type": "struct", ` + fields + `}, "payload": {"a": 1, "b": 2}}`: "",
		`{"type": "struct", "name": "db.t.Key", ` + fields + `}`:                      "a,b",
		`{"identifier-field-ids": [2], ` + table[1:]:                                  "b",
	} {
		got := ""
		s, findings := convert.Import([]byte(`{"type": "struct", `+fields+`}`), convert.Options{KeyFile: []byte(keyFile)})
		if s != nil {
			got = strings.Join(s.KeyFieldNames, ",")
		}
		if got != want {
			t.Errorf("%s: got the key %q, with %v", keyFile, got, findings)
		}
	}
}

func TestWhatDebeziumMakesUpIsNotKept(t *testing.T) {
	const row = `{"type": "struct", "name": "%s", "fields": [
		{"field": "n", "type": "int32", "default": 0},
		{"field": "day", "type": "int32", "name": "io.debezium.time.Date", "default": 0},
		{"field": "token", "type": "string", "name": "io.debezium.data.Uuid", "default": "00000000-0000-0000-0000-000000000000"},
		{"field": "at", "type": "struct", "name": "io.debezium.data.geometry.Point", "doc": "Geometry (POINT)", "fields": [{"field": "x", "type": "double"}]}]}`
	const zero, point = `n:integer'{"streamschema.default":0}' `, " at:struct<x:double>"
	for name, want := range map[string]string{
		"shop.public.t.Value": zero + "day:date token:string" + point,
		"Other":               zero + `day:date'{"streamschema.default":"1970-01-01"}' token:string'{"streamschema.default":"00000000-0000-0000-0000-000000000000"}'` + point,
	} {
		if got, findings := convert.Import(fmt.Appendf(nil, row, name), convert.Options{}); got == nil || !got.Equal(schematest.Of(want)) {
			t.Errorf("%s: got %v, with %v", name, got, findings)
		}
	}
}

package schematest

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/schema"
)

// Check is [rapid.Check] with a fixed seed, so that a run is repeatable. To explore, pass
// -rapid.seed and -rapid.checks.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("20261225"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// Schemas generates valid schemas with every type, awkward names and awkward metadata. Most have
// a key, and many have CDC.
func Schemas() *rapid.Generator[*schema.Schema] {
	return rapid.Custom(func(t *rapid.T) *schema.Schema {
		s := &schema.Schema{Fields: fields(t, 3)}
		add := func(name string, dataType schema.Type) string {
			s.Fields = append(s.Fields, schema.Field{Name: name, FieldSchema: schema.FieldSchema{
				Type: dataType, Nullable: oneIn(t, 4), Metadata: metadata(t),
			}})
			return name
		}
		for _, name := range []string{"key1", "key 2"}[:rapid.SampledFrom([]int{1, 2, 1, 0}).Draw(t, "keys")] {
			keyType := orderingType(t)
			if oneIn(t, 9) {
				keyType = schema.Boolean
			}
			s.KeyFieldNames = append(s.KeyFieldNames, add(name, keyType))
		}
		if len(s.KeyFieldNames) > 0 && !oneIn(t, 3) {
			s.CDC = &schema.CDC{DeletionFieldName: add("deleted", schema.Boolean), OrderingFieldName: add("ordering", orderingType(t))}
		}
		if len(s.Fields) > 1 {
			s.Fields = rapid.Permutation(s.Fields).Draw(t, "order")
		}
		return s
	})
}

func oneIn(t *rapid.T, n int) bool { return rapid.IntRange(1, n).Draw(t, "chance") == n }

// name draws mostly from a few names, so that edits and merges meet each other.
func name(t *rapid.T) string {
	if oneIn(t, 6) {
		return "~" + rapid.StringN(0, 4, -1).Draw(t, "name")
	}
	return rapid.SampledFrom([]string{"a", "b", "c", "d", "A", "a.b", "a_b", "größe", "007", "`", "\x00\"\\\n", "<b>", "😀"}).Draw(t, "name")
}

func fields(t *rapid.T, depth int) []schema.Field {
	var fields []schema.Field
	for range rapid.IntRange(0, depth+2).Draw(t, "fields") {
		fields = addField(t, fields, depth)
	}
	return fields
}

func addField(t *rapid.T, fields []schema.Field, depth int) []schema.Field {
	field := schema.Field{Name: name(t), FieldSchema: fieldSchema(t, depth)}
	if slices.ContainsFunc(fields, func(f schema.Field) bool { return f.Name == field.Name }) {
		return fields
	}
	return append(slices.Clip(fields), field)
}

func fieldSchema(t *rapid.T, depth int) schema.FieldSchema {
	return schema.FieldSchema{Type: dataType(t, depth), Nullable: !oneIn(t, 3), Metadata: metadata(t)}
}

func dataType(t *rapid.T, depth int) schema.Type {
	if depth > 0 {
		switch rapid.IntRange(0, 7).Draw(t, "nested") {
		case 1, 2:
			return schema.Struct{Fields: fields(t, depth-1)}
		case 3:
			return schema.Array{Items: fieldSchema(t, depth-1)}
		case 4:
			return schema.Map{Key: fieldSchema(t, (depth-1)/2), Value: fieldSchema(t, depth-1)}
		}
	}
	if oneIn(t, 6) {
		return decimal(t)
	}
	return schema.Primitive(rapid.Uint8Range(uint8(schema.Boolean), uint8(schema.Timestamp)).Draw(t, "primitive"))
}

func orderingType(t *rapid.T) schema.Type {
	return rapid.SampledFrom([]schema.Type{
		schema.Integer, schema.Long, decimal(t), schema.String, schema.Byte, schema.Short, schema.Date, schema.Timestamp,
	}).Draw(t, "type")
}

func decimal(t *rapid.T) schema.Decimal {
	precision := rapid.IntRange(1, 38).Draw(t, "precision")
	d := schema.NewDecimal(precision, rapid.IntRange(0, precision).Draw(t, "scale"))
	if oneIn(t, 5) {
		d.Precision = nil
	}
	if oneIn(t, 5) {
		d.Scale = nil
	}
	return d
}

func metadata(t *rapid.T) schema.Metadata {
	if !oneIn(t, 4) {
		return schema.Metadata{}
	}
	return must.Get(schema.ParseMetadata(object(t, 2)))(t)
}

func object(t *rapid.T, depth int) string {
	var members []string
	for _, key := range rapid.SliceOfNDistinct(rapid.Custom(name), 0, 3, rapid.ID).Draw(t, "members") {
		members = append(members, quote(key)+":"+value(t, depth))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func value(t *rapid.T, depth int) string {
	switch kind := rapid.IntRange(0, 4).Draw(t, "kind"); {
	case kind == 0:
		return quote(rapid.String().Draw(t, "text"))
	case kind == 1:
		return rapid.StringMatching(`-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,20})?([eE][-+]?[0-9]{1,2})?`).Draw(t, "number")
	case kind == 2 && depth > 0:
		return object(t, depth-1)
	case kind == 3 && depth > 0:
		return "[" + value(t, depth-1) + "," + value(t, depth-1) + "]"
	}
	return rapid.SampledFrom([]string{"null", "true", "false", "[]", "{}", "0.1", "9007199254740993", "1e999"}).Draw(t, "literal")
}

func quote(s string) string {
	quoted, _ := jsontext.AppendQuote(nil, s) // it mends invalid UTF-8
	return string(quoted)
}

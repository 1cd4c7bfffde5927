package convert_test

import (
	"math/big"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/avro"
	"pgregory.net/rapid"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

func avroOf(t must.T, s *schema.Schema) *avro.Schema {
	text, _, err := convert.Export(s, document.Avro)
	return must.Get(avro.Parse(string(must.Get(text, err)(t))))(t)
}

// asAvro returns a value as an Avro library has it under a type: with Avro's field names, with
// only that type's fields, and with numbers as wide as that type's.
func asAvro(test must.T, value any, t schema.Type) any {
	switch v := value.(type) {
	case int32:
		if t == schema.Long {
			return int64(v)
		}
	case float32:
		if t == schema.Double {
			return float64(v)
		}
	case []any:
		array, ok := t.(schema.Array)
		if m, isMap := t.(schema.Map); !ok && isMap {
			array.Items.Type = schema.Struct{Fields: []schema.Field{{Name: "key", FieldSchema: m.Key}, {Name: "value", FieldSchema: m.Value}}}
		}
		items := []any{}
		for _, item := range v {
			items = append(items, asAvro(test, item, array.Items.Type))
		}
		return items
	case map[string]any:
		members := map[string]any{}
		if m, ok := t.(schema.Map); ok {
			for key, item := range v {
				members[key] = asAvro(test, item, m.Value.Type)
			}
		} else if s, ok := t.(schema.Struct); ok {
			for i, field := range avroOf(test, &schema.Schema{Fields: s.Fields}).Root().Fields {
				members[field.Name] = asAvro(test, v[s.Fields[i].Name], s.Fields[i].Type)
			}
		}
		return members
	}
	return value
}

func TestAnAvroLibraryReadsOldRecordsAfterAnyAllowedChange(t *testing.T) {
	checked := 0
	schematest.Check(t, func(t *rapid.T) {
		old := schematest.Schemas().Draw(t, "schema")
		for range 8 {
			next := schematest.Edit(t, old)
			findings, changes := compat.Check(next, compat.HistoryOf(old), compat.Policy{Mode: compat.Backward, AllowRemoval: true})
			widerDecimal := slices.ContainsFunc(changes, func(c compat.Change) bool {
				return c.Kind == compat.TypeChanged && c.After[:min(7, len(c.After))] == "decimal"
			})
			if !findings.Allowed() || len(changes) == 0 || widerDecimal {
				continue
			}
			value := schematest.Record(t, old).Go
			written := must.Get(avroOf(t, old).Encode(asAvro(t, value, schema.Struct{Fields: old.Fields})))(t)
			var got any
			must.Get(must.Get(avro.Resolve(avroOf(t, old), avroOf(t, next)))(t).Decode(written, &got))(t)
			sameNumber := cmp.Comparer(func(a, b *big.Rat) bool { return a.Cmp(b) == 0 })
			if diff := cmp.Diff(asAvro(t, value, schema.Struct{Fields: next.Fields}), got, sameNumber, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("after %v: %s", changes, diff)
			}
			old, checked = next, checked+1
		}
	})
	if checked < 100 {
		t.Errorf("only %d changes were allowed", checked)
	}
}

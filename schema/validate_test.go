package schema_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

func TestWarnings(t *testing.T) {
	for notation, want := range map[string][]string{
		schematest.Orders: nil,
		"Id:long ID:long id:long s:struct<x:long X:long>": {"FIELD_NAME_CASE_CLASH /fields/1/name", "FIELD_NAME_CASE_CLASH /fields/2/name", "FIELD_NAME_CASE_CLASH /fields/3/schema/dataType/subFields/1/name"},
		"a:array<decimal(5)>":                             {"DECIMAL_UNSPECIFIED /fields/0/schema/dataType/itemsSchema/dataType"},
		"k:long d:boolean? o:date key(k) cdc(d,o)":        {"CDC_FIELD_NULLABLE /changeDataCapture/deletionFieldName", "CDC_ORDERING_WEAK /changeDataCapture/orderingFieldName"},
		"k:string d:boolean key(k) cdc(d,k)":              {"CDC_ORDERING_WEAK /changeDataCapture/orderingFieldName", "CDC_FIELD_IS_KEY /changeDataCapture/orderingFieldName"},
	} {
		if diff := cmp.Diff(want, schematest.Brief(schematest.Of(notation).Validate())); diff != "" {
			t.Errorf("%s: %s", notation, diff)
		}
	}
}

func TestValidateCatchesWhatOnlyGoCanBuild(t *testing.T) {
	loop := make([]schema.Field, 1)
	loop[0] = schema.Field{Name: "a", FieldSchema: schema.FieldSchema{Type: schema.Struct{Fields: loop}}}
	for want, field := range map[string]schema.Field{
		"REQUIRED_MISSING": {Name: "a"},
		"UNKNOWN_TYPE":     {Name: "a", FieldSchema: schema.FieldSchema{Type: &schema.Struct{}}},
		"MALFORMED":        {Name: "\xff", FieldSchema: schema.FieldSchema{Type: schema.Long}},
		"FIELD_NAME_EMPTY": {FieldSchema: schema.FieldSchema{Type: schema.Long}},
		"LIMIT_EXCEEDED":   loop[0],
	} {
		s := schema.Schema{Fields: []schema.Field{field}}
		if diff := cmp.Diff([]string{want}, s.Validate().Rules(schema.Invalid)); diff != "" {
			t.Error(diff)
		}
		if _, err := s.MarshalJSON(); err == nil {
			t.Errorf("%s: MarshalJSON took it", want)
		}
	}
}

package record

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/schema"
)

// wideFields returns nullable fields named Field0, Field1 and so on.
func wideFields() []schema.Field {
	fields := make([]schema.Field, 19_000)
	for i := range fields {
		fields[i] = schema.Field{Name: fmt.Sprint("Field", i), FieldSchema: schema.FieldSchema{Type: schema.Long, Nullable: true}}
	}
	return fields
}

// Each comparison with a field's name allocates that name in lower case, so allocations count them.
func TestSuggestionsCostLittleInAWideSchema(t *testing.T) {
	v := must.Get(NewValidator(&schema.Schema{Fields: wideFields()}))(t)
	record := []byte(`{"Field15000":1,"Feild15001":1,"x":1,"y":1}`)
	if hint := v.Validate(record)[0].Hint; !strings.Contains(hint, `"Field15001"`) {
		t.Errorf("hint = %s", hint)
	}
	if allocations := testing.AllocsPerRun(5, func() { v.Validate(record) }); allocations > 1000 {
		t.Errorf("%v allocations", allocations)
	}
}

// The test removes the fields that the record has no need of, so a walk that visits them panics.
func TestAWalkVisitsOnlyGivenAndRequiredFields(t *testing.T) {
	fields := wideFields()
	fields[len(fields)-1].Nullable = false
	items := schema.FieldSchema{Type: schema.Struct{Fields: fields}}
	v := must.Get(NewValidator(&schema.Schema{Fields: []schema.Field{{Name: "a", FieldSchema: schema.FieldSchema{Type: schema.Array{Items: items}}}}}))(t)
	clear(v.root.fields[0].items.fields[1 : len(fields)-1])
	findings := v.Validate([]byte(`{"a":[{"Field18999":1},{},{"Field18999":1}]}`))
	if len(findings) != 1 || findings[0].Path != "a[1].Field18999" {
		t.Errorf("findings = %v", findings)
	}
}

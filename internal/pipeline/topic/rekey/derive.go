package rekey

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/schema"
)

type avroField struct {
	Name string         `json:"name"`
	Type jsontext.Value `json:"type"`
}

// deriveKey returns the Avro of a schema's key, named as the old key is. Each field has a type that the topic has for it, or else a plain one.
func deriveKey(next *schema.Schema, old *codec.Form, forms []*codec.Form) (*codec.Form, error) {
	var fields []avroField
	for _, name := range next.KeyFieldNames {
		field, _ := next.Field(name)
		alone := &schema.Schema{Fields: []schema.Field{field}, KeyFieldNames: []string{name}}
		candidates := typesFor(field, forms)
		i := slices.IndexFunc(candidates, func(candidate avroField) bool {
			key := convert.ImportKey([]byte(avroKey(old, candidate)), nil)
			return key != nil && key.Fits(alone)
		})
		if i < 0 {
			return nil, fmt.Errorf("%w: no record has %s as a %s", errUnderivable, name, field.Type)
		}
		fields = append(fields, candidates[i])
	}
	return codec.AvroForm(avroKey(old, fields...))
}

func typesFor(field schema.Field, forms []*codec.Form) (candidates []avroField) {
	var types []string
	for _, form := range slices.Backward(forms) {
		if column := form.Find(field.Name); column >= 0 && form.Format == codec.Avro {
			types = append(types, form.Columns[column].AvroType())
		}
	}
	types = append(types, `"int"`, `"long"`, `"string"`)
	if d, ok := field.Type.(schema.Decimal); ok {
		types = append(types, fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}`, d.Precision, d.Scale))
	}
	for _, t := range types {
		if field.Nullable {
			t = `["null",` + t + `]`
		}
		candidates = append(candidates, avroField{field.Name, jsontext.Value(t)})
	}
	return candidates
}

// avroKey returns "" if a type is not valid.
func avroKey(old *codec.Form, fields ...avroField) string {
	record := struct {
		Type        string      `json:"type"`
		Name        string      `json:"name"`
		Namespace   string      `json:"namespace,omitzero"`
		Fields      []avroField `json:"fields"`
		ConnectName string      `json:"connect.name,omitzero"`
	}{Type: "record", Name: old.RecordName, Fields: fields}
	// Java's converter looks a schema up as it prints it, and some registries compare texts.
	if dot := strings.LastIndexByte(old.RecordName, '.'); dot >= 0 {
		record.Namespace, record.Name = old.RecordName[:dot], old.RecordName[dot+1:]
	}
	if strings.Contains(old.Schema.Text, `"connect.name"`) {
		record.ConnectName = old.RecordName
	}
	text, _ := json.Marshal(record)
	return string(text)
}

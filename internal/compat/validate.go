package compat

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/record"
	"github.com/streamschema/registry/schema"
)

// Validate returns the faults of a valid schema's defaults and former names. Parsing does not look
// for them, since a schema that an earlier release stored must open whatever its metadata holds.
func Validate(s *schema.Schema) schema.Findings {
	var v validator
	v.fields(s.Fields)
	return v.findings
}

type validator struct {
	trail    fieldpath.Trail
	findings schema.Findings
}

func (v *validator) report(r rule, member, message, hint string) {
	pointer := v.trail.Pointer() + "/customMetadata/" + member
	v.findings = append(v.findings, schema.Finding{
		Rule: r.id, Severity: r.severity, Path: pointer, Pointer: pointer, Message: v.trail.Path() + " " + message, Hint: hint,
	})
}

func (v *validator) fields(fields []schema.Field) {
	faults := fieldmeta.NamesOf(fields).Faults
	for i, field := range fields {
		v.trail.EnterField(field.Name, i)
		if err := faults[i]; err != nil {
			v.report(renameInvalid, fieldmeta.RenamedFrom, "cannot have these former names: "+err.Error(),
				`list the names that this field alone has had, as in ["old_name"]`)
		}
		v.fieldDefault(field.FieldSchema)
		v.contents(field.Type)
		v.trail.Leave()
	}
}

func (v *validator) fieldDefault(f schema.FieldSchema) {
	switch value := fieldmeta.Get(f.Metadata, fieldmeta.Default); {
	case value == nil:
	case f.Nullable:
		v.report(defaultInvalid, fieldmeta.Default, "is nullable, so its default is null", "remove the default, or make the field required")
	default:
		if faults := valueFaults(f.Type, value); len(faults) > 0 {
			v.report(defaultInvalid, fieldmeta.Default, "has a default that is not of its type: "+faults[0].Path+": "+faults[0].Message,
				"write the value as a record would have it")
		}
	}
}

func (v *validator) contents(t schema.Type) {
	switch t := t.(type) {
	case schema.Struct:
		v.fields(t.Fields)
	case schema.Array:
		v.inner(fieldpath.Items, t.Items)
	case schema.Map:
		v.inner(fieldpath.Key, t.Key)
		v.inner(fieldpath.Value, t.Value)
	}
}

func (v *validator) inner(suffix string, f schema.FieldSchema) {
	const hint = "remove it, or move it to the field that holds the array or map"
	v.trail.Enter(suffix)
	if fieldmeta.Get(f.Metadata, fieldmeta.Default) != nil {
		v.report(defaultInvalid, fieldmeta.Default, "is not a field, and so has no default", hint)
	}
	if fieldmeta.Get(f.Metadata, fieldmeta.RenamedFrom) != nil {
		v.report(renameInvalid, fieldmeta.RenamedFrom, "is not a field, and so has no name", hint)
	}
	v.contents(f.Type)
	v.trail.Leave()
}

// valueFaults returns what keeps some JSON from being a value of a type.
func valueFaults(t schema.Type, value jsontext.Value) schema.Findings {
	holder, err := record.NewValidator(&schema.Schema{Fields: []schema.Field{{Name: "default", FieldSchema: schema.FieldSchema{Type: t}}}})
	if err != nil {
		return schema.Findings{{Path: "default", Message: err.Error()}}
	}
	return holder.Validate([]byte(`{"default":` + string(value) + `}`))
}

// DefaultOf returns a required field's default as a record would have it, or nil if it has no valid one.
func DefaultOf(f schema.FieldSchema) jsontext.Value {
	value := fieldmeta.Get(f.Metadata, fieldmeta.Default)
	if value == nil || f.Nullable || len(valueFaults(f.Type, value)) > 0 {
		return nil
	}
	return value
}

// needsValue reports whether a reader cannot do without a field.
func needsValue(f schema.FieldSchema) bool { return !f.Nullable && DefaultOf(f) == nil }

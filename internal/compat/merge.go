package compat

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// Draft returns what [Merge] makes, with the target's side of each conflict. It need not be valid.
func Draft(base, source, target *schema.Schema) *schema.Schema {
	return new(merger).schema(base, source, target)
}

// Merge applies to target what source has changed since base. The target's field order wins, and
// the source's additions are appended. It returns a valid schema and its warnings or, if the two
// have changed one thing in different ways, nil and the conflicts.
func Merge(base, source, target *schema.Schema) (*schema.Schema, schema.Findings) {
	var m merger
	merged := m.schema(base, source, target)
	if len(m.conflicts) > 0 {
		return nil, m.conflicts
	}
	findings := merged.Validate()
	if findings.Allowed() {
		findings = append(findings, newFaults(merged, source, target)...)
	}
	if findings.Allowed() {
		return merged, findings
	}
	// Each side is valid, so it is their changes that do not fit together.
	for _, f := range findings {
		if f.Severity == schema.Invalid {
			m.report(f.Path, fmt.Sprintf("together the changes are invalid (%s): %s", f.Rule, f.Message))
		}
	}
	return nil, m.conflicts
}

// newFaults returns what [Validate] finds in a merged schema and in neither side. An earlier release
// may have stored a side with such faults, and a merge that leaves them alone is no worse.
func newFaults(merged, source, target *schema.Schema) schema.Findings {
	faults := Validate(merged)
	if len(faults) == 0 {
		return nil
	}
	inherited := map[string]bool{}
	for _, f := range slices.Concat(Validate(source), Validate(target)) {
		inherited[f.Message] = true
	}
	return slices.DeleteFunc(faults, func(f schema.Finding) bool { return inherited[f.Message] })
}

// LeftOut returns a warning for each field that a source has gained since a base, and that someone's
// resolution of the merge lacks. The next merge would not bring it again.
func LeftOut(base, source, resolution *schema.Schema) schema.Findings {
	gained := map[string]bool{}
	for _, c := range Diff(base, source) {
		gained[c.Path] = gained[c.Path] || c.Kind == FieldAdded
	}
	var findings schema.Findings
	for _, c := range Diff(source, resolution) {
		if c.Kind == FieldRemoved && gained[c.Path] {
			findings = append(findings, leftOutOfMerge.found(c, 0, "the source has added this field, and the resolution lacks it"))
		}
	}
	return findings
}

// pick is the three-way rule: take the side that has changed. It fails if both have, differently.
// A nil base means that both sides have added the thing.
func pick[T any](base *T, source, target T, equal func(a, b T) bool) (_ T, ok bool) {
	switch {
	case equal(source, target), base != nil && equal(*base, source):
		return target, true
	case base != nil && equal(*base, target):
		return source, true
	}
	return target, false
}

func same[T comparable](a, b T) bool { return a == b }

type merger struct {
	trail     fieldpath.Trail
	conflicts schema.Findings
}

func (m *merger) report(path, message string) {
	m.conflicts = append(m.conflicts, schema.Finding{
		Rule: mergeConflict.id, Severity: mergeConflict.severity, Path: path, Message: message, Hint: mergeConflict.hint,
	})
}

func (m *merger) conflictAt(path, what, source, target string) {
	const longest = 200
	m.report(path, fmt.Sprintf("both branches changed %s: the source has %s, and the target %s",
		what, text.Shorten(source, longest), text.Shorten(target, longest)))
}

func (m *merger) conflict(what, source, target string) {
	m.conflictAt(m.trail.Path(), what, source, target)
}

func (m *merger) schema(base, source, target *schema.Schema) *schema.Schema {
	merged := &schema.Schema{Fields: m.fields(base.Fields, source.Fields, target.Fields), CDC: m.cdc(base.CDC, source.CDC, target.CDC)}
	var ok bool
	if merged.KeyFieldNames, ok = pick(&base.KeyFieldNames, source.KeyFieldNames, target.KeyFieldNames, slices.Equal); !ok {
		m.conflictAt(keyPath, "the key", describeKey(source.KeyFieldNames), describeKey(target.KeyFieldNames))
	}
	return merged
}

func (m *merger) cdc(base, source, target *schema.CDC) *schema.CDC {
	merged, ok := pick(&base, source, target, equalPointees)
	if !ok && base != nil && source != nil && target != nil {
		deletion, deletionOK := pick(&base.DeletionFieldName, source.DeletionFieldName, target.DeletionFieldName, same)
		ordering, orderingOK := pick(&base.OrderingFieldName, source.OrderingFieldName, target.OrderingFieldName, same)
		merged = &schema.CDC{DeletionFieldName: deletion, OrderingFieldName: ordering}
		ok = deletionOK && orderingOK
	}
	if !ok {
		m.conflictAt(cdcPath, "CDC", describeCDC(source), describeCDC(target))
	}
	return merged
}

// fields merges one struct's fields. A field is followed from the base through each side's renames.
func (m *merger) fields(base, source, target []schema.Field) []schema.Field {
	sourceOrigins, targetOrigins := match(base, source).origins, match(base, target).origins
	partners := pairSides(source, target, sourceOrigins, targetOrigins)
	originAt := func(i int) *schema.Field {
		if i < 0 {
			return nil
		}
		return &base[i]
	}
	var merged []schema.Field
	// onOneSide handles a field that only one side has. Either that side added it, or the other removed it.
	onOneSide := func(field schema.Field, original *schema.Field, keeper, remover string) {
		if original == nil {
			merged = append(merged, field)
		} else if !sameField(original.FieldSchema, field.FieldSchema) {
			m.report(m.trail.Path(), fmt.Sprintf("the %s removed the field, and the %s changed it", remover, keeper))
			if keeper == "target" {
				merged = append(merged, field)
			}
		}
	}
	paired := make([]bool, len(source))
	for i, field := range target {
		m.trail.EnterField(field.Name, -1)
		if partner := partners[i]; partner >= 0 {
			paired[partner] = true
			merged = append(merged, m.field(originAt(targetOrigins[i]), source[partner], field))
		} else {
			onOneSide(field, originAt(targetOrigins[i]), "target", "source")
		}
		m.trail.Leave()
	}
	for i, field := range source {
		if !paired[i] {
			m.trail.EnterField(field.Name, -1)
			onOneSide(field, originAt(sourceOrigins[i]), "source", "target")
			m.trail.Leave()
		}
	}
	return merged
}

// pairSides returns, for each of the target's fields, the index of the same field in the source, or -1.
// Two are the same if they have one origin in the base, or if both sides added them under one name.
func pairSides(source, target []schema.Field, sourceOrigins, targetOrigins []int) []int {
	byOrigin := make(map[int]int, len(source))
	for i, origin := range sourceOrigins {
		byOrigin[origin] = i
	}
	partners := match(source, target).origins
	for i, origin := range targetOrigins {
		heir, kept := byOrigin[origin]
		bothAdded := origin < 0 && partners[i] >= 0 && sourceOrigins[partners[i]] < 0
		if origin >= 0 && kept {
			partners[i] = heir
		} else if !bothAdded {
			partners[i] = -1
		}
	}
	return partners
}

// field merges a field that both sides have. The base is nil if both have added it.
func (m *merger) field(base *schema.Field, source, target schema.Field) schema.Field {
	var (
		baseName   *string
		baseSchema *schema.FieldSchema
	)
	if base != nil {
		baseName, baseSchema = &base.Name, &base.FieldSchema
	}
	name, ok := pick(baseName, source.Name, target.Name, same)
	if !ok {
		m.conflict("the name", fieldpath.Name(source.Name), fieldpath.Name(target.Name))
	}
	return schema.Field{Name: name, FieldSchema: m.fieldSchema(baseSchema, source.FieldSchema, target.FieldSchema)}
}

func (m *merger) fieldSchema(base *schema.FieldSchema, source, target schema.FieldSchema) (merged schema.FieldSchema) {
	var (
		original     schema.FieldSchema
		baseType     *schema.Type
		baseNullable *bool
		ok           bool
	)
	if base != nil {
		original, baseType, baseNullable = *base, &base.Type, &base.Nullable
	}
	if sameShell(source.Type, target.Type) {
		merged.Type = m.contents(original, source, target)
	} else if merged.Type, ok = pick(baseType, source.Type, target.Type, sameType); !ok {
		m.conflict("the type", source.Type.String(), target.Type.String())
	}
	if merged.Nullable, ok = pick(baseNullable, source.Nullable, target.Nullable, same); !ok {
		m.conflict("the nullability", describeNullable(source.Nullable), describeNullable(target.Nullable))
	}
	merged.Metadata = m.metadata(original.Metadata, source.Metadata, target.Metadata)
	return merged
}

// contents merges what two types of one kind hold. The base may be of another kind, or empty.
func (m *merger) contents(base, source, target schema.FieldSchema) schema.Type {
	inner := func(suffix string, base, source, target schema.FieldSchema) schema.FieldSchema {
		m.trail.Enter(suffix)
		defer m.trail.Leave()
		if base.Type == nil {
			return m.fieldSchema(nil, source, target)
		}
		return m.fieldSchema(&base, source, target)
	}
	switch t := target.Type.(type) {
	case schema.Struct:
		return schema.Struct{Fields: m.fields(as[schema.Struct](base).Fields, as[schema.Struct](source).Fields, t.Fields)}
	case schema.Array:
		return schema.Array{Items: inner(fieldpath.Items, as[schema.Array](base).Items, as[schema.Array](source).Items, t.Items)}
	case schema.Map:
		b, s := as[schema.Map](base), as[schema.Map](source)
		return schema.Map{Key: inner(fieldpath.Key, b.Key, s.Key, t.Key), Value: inner(fieldpath.Value, b.Value, s.Value, t.Value)}
	}
	return target.Type
}

// sameField reports whether two field schemas are equal apart from the order of nested fields, which
// a merge does not carry over.
func sameField(a, b schema.FieldSchema) bool {
	var d differ
	d.fieldSchema("", a, b)
	return !slices.ContainsFunc(d.changes, func(c Change) bool { return c.Kind != FieldMoved })
}

func sameType(a, b schema.Type) bool {
	return sameField(schema.FieldSchema{Type: a}, schema.FieldSchema{Type: b})
}

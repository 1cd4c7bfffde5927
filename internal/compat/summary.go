package compat

import (
	"slices"
	"strings"

	"github.com/streamschema/registry/schema"
)

// Summary combines many versions, so that a schema can be checked against all of them in one pass.
// It says only whether anything breaks. To learn what and where, use [Check] on the versions.
// The zero value stands for no versions.
type Summary struct {
	root  usage
	paths int
}

// A usage is every way in which one path has been used.
type usage struct {
	// shells are the distinct types, without what they hold.
	shells             []schema.Type
	nullable, required bool
	// versions counts those that have the path. Only a path that has always been a struct, array
	// or map is ever looked into, so its fields may be counted against this.
	versions int32
	// requiredFields counts the fields that have ever been required.
	requiredFields int32
	fields         map[string]*usage
	// inner is an array's items, or a map's key and value.
	inner []usage
}

// Paths returns how many distinct paths the summary holds, which its memory grows with.
func (s *Summary) Paths() int { return s.paths }

// Add takes in one more version.
func (s *Summary) Add(version *schema.Schema) {
	s.add(&s.root, schema.FieldSchema{Type: schema.Struct{Fields: version.Fields}})
}

func (s *Summary) add(u *usage, f schema.FieldSchema) {
	u.versions++
	if u.versions == 1 {
		s.paths++
	}
	u.nullable = u.nullable || f.Nullable
	u.required = u.required || !f.Nullable
	shell := f.Type
	switch t := f.Type.(type) {
	case schema.Struct:
		shell = schema.Struct{}
		if u.fields == nil {
			u.fields = make(map[string]*usage, len(t.Fields))
		}
		for _, field := range t.Fields {
			known := u.fields[field.Name]
			if known == nil {
				known = new(usage)
				u.fields[strings.Clone(field.Name)] = known // a parsed name is a slice of its version's whole text
			}
			if !known.required && !field.Nullable {
				u.requiredFields++
			}
			s.add(known, field.FieldSchema)
		}
	case schema.Array:
		shell = schema.Array{}
		s.addInner(u, t.Items)
	case schema.Map:
		shell = schema.Map{}
		s.addInner(u, t.Key, t.Value)
	}
	if !slices.ContainsFunc(u.shells, func(seen schema.Type) bool { return sameShell(seen, shell) }) {
		u.shells = append(u.shells, shell)
	}
}

func (s *Summary) addInner(u *usage, inner ...schema.FieldSchema) {
	if u.inner == nil {
		u.inner = make([]usage, 2)
	}
	for i, f := range inner {
		s.add(&u.inner[i], f)
	}
}

// Admits reports whether a schema breaks none of the versions, in the mode's directions.
func (s *Summary) Admits(candidate *schema.Schema, mode Mode) bool {
	d := directions{backward: mode.backward(), forward: mode.forward()}
	if d == (directions{}) || s.root.versions == 0 {
		return true
	}
	return d.admit(&s.root, schema.FieldSchema{Type: schema.Struct{Fields: candidate.Fields}})
}

// directions says which ways a schema must be compatible. With exact, which is for a map's key, not
// even a nullable field may be added or removed.
type directions struct{ backward, forward, exact bool }

func (d directions) admit(u *usage, f schema.FieldSchema) bool {
	if d.backward && u.nullable && !f.Nullable || d.forward && u.required && f.Nullable {
		return false
	}
	for _, seen := range u.shells {
		if !sameShell(seen, f.Type) && !d.readable(seen, f.Type) {
			return false
		}
	}
	switch t := f.Type.(type) {
	case schema.Struct:
		return d.admitFields(u, t.Fields)
	case schema.Array:
		return d.admit(&u.inner[0], t.Items)
	case schema.Map:
		exact := directions{backward: true, forward: true, exact: true}
		return exact.admit(&u.inner[0], t.Key) && d.admit(&u.inner[1], t.Value)
	}
	return true
}

// readable reports whether a change of type leaves values readable in these directions.
func (d directions) readable(before, after schema.Type) bool {
	return (!d.backward || widens(before, after)) && (!d.forward || widens(after, before))
}

func (d directions) admitFields(u *usage, fields []schema.Field) bool {
	var requiredKept int32
	for _, field := range fields {
		known := u.fields[field.Name]
		everLacked := known == nil || known.versions < u.versions
		if everLacked && (d.exact || d.backward && !field.Nullable) {
			return false
		}
		if known == nil {
			continue
		}
		if known.required {
			requiredKept++
		}
		if !d.admit(known, field.FieldSchema) {
			return false
		}
	}
	if d.forward && requiredKept != u.requiredFields {
		return false
	}
	return !d.exact || len(fields) == len(u.fields)
}

package compat

import (
	"maps"
	"slices"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/schema"
)

// Suspects returns the numbers of the versions that [Check] must look at, newest first. For each rule
// and path, the newest version that the candidate breaks is among them, so the findings are those of
// a walk over all. A harmless change has few suspects or none. head is the last version that was added.
func (s *Summary) Suspects(candidate, head *schema.Schema, mode Mode) []int32 {
	search := search{suspects: map[turn]bool{}, dropped: map[string]bool{}}
	if s.renames {
		for _, dropped := range compare(head, candidate).droppedNames {
			search.dropped[dropped.name] = true
		}
	}
	search.visit(&s.root, schema.FieldSchema{Type: schema.Struct{Fields: candidate.Fields}}, demands{directions: mode.beyondHead().directions()})

	var numbers []int32
	if search.tangled {
		numbers = slices.Clone(s.numbers)
	} else {
		for _, t := range slices.Sorted(maps.Keys(search.suspects)) {
			numbers = append(numbers, s.numbers[t-1])
		}
	}
	slices.Reverse(numbers)
	return numbers
}

// A search walks a candidate and a summary side by side.
type search struct {
	suspects map[turn]bool
	// dropped has the former names that the head lists and the candidate does not.
	dropped map[string]bool
	// tangled is set where it differs from version to version which field a name stands for. A summary
	// cannot say more, so all are suspects.
	tangled bool
}

// demands are what a part of the candidate must meet.
type demands struct {
	directions
	// exact is for a map's key, where not even a nullable field may be added or removed.
	exact bool
}

func (s *search) suspect(t turn, when bool) {
	if when && t != 0 {
		s.suspects[t] = true
	}
}

func (s *search) visit(u *usage, f schema.FieldSchema, d demands) {
	s.suspect(u.nullable, d.backward && !f.Nullable)
	s.suspect(u.required, d.forward && f.Nullable)
	for _, seen := range u.shells {
		s.suspect(seen.last, !sameShell(seen.shell, f.Type) && !d.readable(seen.shell, f.Type))
	}
	switch t := f.Type.(type) {
	case schema.Struct:
		if u.asStruct != nil {
			s.visitFields(u.asStruct, t.Fields, d)
		}
	case schema.Array:
		if u.inner != nil {
			s.visit(&u.inner.items, t.Items, d)
		}
	case schema.Map:
		if u.inner != nil {
			s.visit(&u.inner.key, t.Key, d.inKey())
			s.visit(&u.inner.value, t.Value, d)
		}
	}
}

func (d demands) inKey() demands {
	if d.directions == (directions{}) {
		return d
	}
	return demands{directions{backward: true, forward: true}, true}
}

func (s *search) visitFields(u *structUsage, fields []schema.Field, d demands) {
	former := fieldmeta.NamesOf(fields).Former
	for i, field := range fields {
		s.visitField(u, field, former[i], d)
	}
	if !d.forward && len(s.dropped) == 0 {
		return
	}
	kept := owners(fields, nil) // old readers know no former names
	for name, known := range u.fields {
		if _, ok := kept[name]; !ok {
			s.suspect(known.needed, d.forward)
			s.suspect(known.turns.last(), d.exact || s.dropped[name])
		}
	}
}

func (s *search) visitField(u *structUsage, field schema.Field, former []string, d demands) {
	var present turns
	if known := u.fields[field.Name]; known != nil {
		present = known.turns
		s.visit(known, field.FieldSchema, d)
	}
	renamed := d
	renamed.forward = d.exact // old readers do not find the field, so its type is nothing to them
	for _, name := range former {
		if known := u.fields[name]; known != nil {
			var overlap bool
			present, overlap = union(present, known.turns)
			s.tangled = s.tangled || overlap
			s.visit(known, field.FieldSchema, renamed)
		}
	}
	if lacking := u.turns.lastWithout(present); lacking != 0 {
		s.suspect(lacking, d.exact || d.backward && needsValue(field.FieldSchema))
	}
	if len(u.heirs) > 0 {
		s.visitNames(u, append([]string{field.Name}, former...), d)
	}
}

// visitNames looks for versions that list one of a field's names, of which the first is its present one.
func (s *search) visitNames(u *structUsage, names []string, d demands) {
	own := setOf(names)
	for _, name := range names {
		comesBack := slices.ContainsFunc(u.heirs[name], func(heir string) bool { return !own[heir] })
		s.tangled = s.tangled || comesBack
	}
	renamedBack := len(u.heirs[names[0]]) > 0
	s.tangled = s.tangled || renamedBack && d.forward
}

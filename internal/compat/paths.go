package compat

import (
	"fmt"
	"maps"
	"slices"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// A nameTree has the parts of a type, under each step of a path that has ever led to them.
type nameTree map[string]namedPart

type namedPart struct {
	// step leads to the part now.
	step  string
	inner nameTree
}

func namesIn(t schema.Type) nameTree {
	inner := func(suffix string, f schema.FieldSchema) namedPart { return namedPart{suffix, namesIn(f.Type)} }
	switch t := t.(type) {
	case schema.Struct:
		tree := make(nameTree, len(t.Fields))
		former := fieldmeta.NamesOf(t.Fields).Former
		for i, field := range t.Fields {
			part := inner(fieldpath.Name(field.Name), field.FieldSchema)
			tree[part.step] = part
			for _, name := range former[i] {
				tree[fieldpath.Name(name)] = part
			}
		}
		return tree
	case schema.Array:
		return nameTree{fieldpath.Items: inner(fieldpath.Items, t.Items)}
	case schema.Map:
		return nameTree{fieldpath.Key: inner(fieldpath.Key, t.Key), fieldpath.Value: inner(fieldpath.Value, t.Value)}
	}
	return nil
}

// find returns the part that a step leads to. A name that people have typed may lack its backticks.
func (t nameTree) find(step string) (namedPart, bool) {
	part, ok := t[step]
	if !ok {
		part, ok = t[fieldpath.Name(step)]
	}
	return part, ok
}

// Paths are the paths of a schema's parts, by their present and their former names.
type Paths struct{ tree nameTree }

// PathsOf returns a schema's paths.
func PathsOf(s *schema.Schema) Paths { return Paths{namesIn(schema.Struct{Fields: s.Fields})} }

// Has reports whether a path is among them.
func (p Paths) Has(path string) bool {
	_, err := p.steps(path)
	return err == nil
}

// steps returns the steps of a path, by the present names.
func (p Paths) steps(path string) ([]string, error) {
	steps := fieldpath.Split(path)
	tree := p.tree
	for i, step := range steps {
		part, ok := tree.find(step)
		if !ok {
			return nil, noSuchPathError{path, step, tree}
		}
		steps[i] = part.step
		tree = part.inner
	}
	return steps, nil
}

type noSuchPathError struct {
	path, step string
	among      nameTree
}

func (e noSuchPathError) Error() string {
	const form = "write a path as in address.city, tags[] or attrs{value}"
	return fmt.Sprintf("there is no field %s; %s", text.Quote(e.path), text.DidYouMean(e.step, slices.Values(slices.Sorted(maps.Keys(e.among))), form))
}

// Select returns a reader schema with only the parts of s at some paths, and what leads to them. With
// no paths it has all fields. It has no key or CDC.
func Select(s *schema.Schema, paths []string) (*schema.Schema, error) {
	all, chosen := PathsOf(s), &selection{whole: len(paths) == 0}
	for _, path := range paths {
		steps, err := all.steps(path)
		if err != nil {
			return nil, err
		}
		chosen.add(steps)
	}
	root := chosen.of(schema.FieldSchema{Type: schema.Struct{Fields: s.Fields}})
	return &schema.Schema{Fields: as[schema.Struct](root).Fields}, nil
}

// A selection is all of a type, or some of its parts by their steps.
type selection struct {
	whole bool
	parts map[string]*selection
}

func (s *selection) add(steps []string) {
	for _, step := range steps {
		if s.parts == nil {
			s.parts = map[string]*selection{}
		}
		if s.parts[step] == nil {
			s.parts[step] = new(selection)
		}
		s = s.parts[step]
	}
	s.whole = true
}

// of returns the selected parts of f. A map's key is always read whole, and so is its value unless
// parts of that are selected.
func (s *selection) of(f schema.FieldSchema) schema.FieldSchema {
	if s == nil || s.whole {
		return f
	}
	switch t := f.Type.(type) {
	case schema.Struct:
		var fields []schema.Field
		for _, field := range t.Fields {
			if part := s.parts[fieldpath.Name(field.Name)]; part != nil {
				fields = append(fields, schema.Field{Name: field.Name, FieldSchema: part.of(field.FieldSchema)})
			}
		}
		f.Type = schema.Struct{Fields: fields}
	case schema.Array:
		f.Type = schema.Array{Items: s.parts[fieldpath.Items].of(t.Items)}
	case schema.Map:
		f.Type = schema.Map{Key: t.Key, Value: s.parts[fieldpath.Value].of(t.Value)}
	}
	// A default would have members that the narrower type lacks.
	f.Metadata = fieldmeta.Without(f.Metadata, fieldmeta.Default)
	return f
}

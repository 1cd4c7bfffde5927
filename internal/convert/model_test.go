package convert_test

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/schema"
)

// This file is a model of which field is which across the versions of an epoch. It uses nothing of
// the gate or the converter.

// A node is a version's root, a field, an array's items, or a map's key or value.
type node struct {
	schema.FieldSchema
	name         string
	formerNames  []string
	defaultValue jsontext.Value
	children     []*node
	// was holds the same node in each version that has it, by the version's index.
	was map[int]*node
}

func nodeOf(t must.T, name string, f schema.FieldSchema) *node {
	var metadata struct {
		Default     jsontext.Value `json:"streamschema.default"`
		RenamedFrom []string       `json:"streamschema.renamedFrom"`
	}
	must.Do(t, json.Unmarshal([]byte(f.Metadata.String()), &metadata))
	n := &node{FieldSchema: f, name: name, formerNames: metadata.RenamedFrom, defaultValue: metadata.Default, was: map[int]*node{}}
	switch dataType := f.Type.(type) {
	case schema.Struct:
		for _, field := range dataType.Fields {
			n.children = append(n.children, nodeOf(t, field.Name, field.FieldSchema))
		}
	case schema.Array:
		n.children = []*node{nodeOf(t, "items", dataType.Items)}
	case schema.Map:
		n.children = []*node{nodeOf(t, "key", dataType.Key), nodeOf(t, "value", dataType.Value)}
	}
	return n
}

func rootOf(t must.T, s *schema.Schema) *node {
	return nodeOf(t, "", schema.FieldSchema{Type: schema.Struct{Fields: s.Fields}})
}

func (n *node) answersTo(name string) bool {
	return name == n.name || slices.Contains(n.formerNames, name)
}

// child returns the first child that matches, or nil. n may be nil.
func (n *node) child(matches func(*node) bool) *node {
	if n == nil {
		return nil
	}
	if i := slices.IndexFunc(n.children, matches); i >= 0 {
		return n.children[i]
	}
	return nil
}

// trace works out the past of everything below n, whose own past is known. A field that continues
// one of the head's has all of that field's past, whichever names it still lists. A field that has
// left the schema comes back when its name does, unless another field has its past.
func (n *node) trace(head int) {
	taken := map[*node]bool{}
	for _, c := range n.children {
		if before := n.was[head].child(func(old *node) bool { return c.answersTo(old.name) }); before != nil && !taken[before] {
			maps.Copy(c.was, before.was)
			c.was[head] = before
		}
		for _, old := range c.was {
			taken[old] = true
		}
	}
	for _, c := range n.children {
		for version, parent := range n.was {
			if gone := parent.child(func(old *node) bool { return c.answersTo(old.name) && !taken[old] }); gone != nil && c.was[version] == nil {
				c.was[version] = gone
			}
		}
		c.trace(head)
	}
}

// walk calls visit for everything below n.
func (n *node) walk(visit func(*node)) {
	for _, c := range n.children {
		visit(c)
		c.walk(visit)
	}
}

// A reading says what a reader must get from a writer's record.
type reading struct {
	t must.T
	// sameField reports whether a reader's field takes its values from a writer's.
	sameField func(reader, writer *node) bool
	// covered counts what has happened to the values that were read.
	covered map[string]int
}

// read takes and returns values as [schematest.Value] has them.
func (r reading) read(reader, writer *node, value any, depth int) any {
	switch v := value.(type) {
	case int32:
		if reader.Type == schema.Long {
			return int64(v)
		}
	case float32:
		if reader.Type == schema.Double {
			return float64(v)
		}
	case []any:
		if _, isArray := reader.Type.(schema.Array); isArray {
			return mapItems(v, func(item any) any { return r.read(reader.children[0], writer.children[0], item, depth) })
		}
		return mapItems(v, func(entry any) any { return r.readFields(reader, writer, entry, depth) })
	case map[string]any:
		if _, isMap := reader.Type.(schema.Map); isMap {
			return mapValues(v, func(item any) any { return r.read(reader.children[1], writer.children[1], item, depth) })
		}
		return r.readFields(reader, writer, v, depth)
	}
	return value
}

func (r reading) readFields(reader, writer *node, value any, depth int) map[string]any {
	written, _ := value.(map[string]any)
	members := map[string]any{}
	for _, field := range reader.children {
		source := writer.child(func(c *node) bool { return r.sameField(field, c) })
		switch {
		case source != nil:
			members[field.name] = r.read(field, source, written[source.name], depth+1)
			if source.name != field.name && written[source.name] != nil {
				r.countRename(field, depth)
			}
		case field.Nullable:
			members[field.name] = nil
		default:
			members[field.name] = defaultValue(r.t, field)
			r.covered["defaults"]++
		}
	}
	return members
}

func (r reading) countRename(field *node, depth int) {
	r.covered["renames"]++
	if depth > 0 {
		r.covered["nested renames"]++
	}
	if _, ok := field.Type.(schema.Struct); ok {
		r.covered["renamed structs"]++
	}
}

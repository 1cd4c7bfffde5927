package record

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/schema"
)

// A plan says how a value of the writer's type becomes one of the reader's.
type plan struct {
	from, to *node
	// members has the fields of a struct, or of a map's entry, that the reader keeps, by the writer's
	// names. defaults has those that it fills in.
	members  map[string]*member
	defaults []*member
	// items is for an array's items or a map's values.
	items *plan
}

// A member is a field of the reader's.
type member struct {
	// place is the field's index among the reader's.
	place int
	// label is the field's name as JSON, and a colon.
	label []byte
	// A member has a plan if the writer has the field, and else a default value.
	plan  *plan
	value []byte
}

func newMember(to *node, place int) *member {
	name, _ := jsontext.AppendQuote(nil, to.fields[place].name) // a valid schema's names are UTF-8
	return &member{place: place, label: append(name, ':')}
}

// A planner makes the plans for one reader's schema.
type planner struct{ reader *Validator }

// plan returns the plan from one node to another. toType is the type that to was compiled from.
func (pl planner) plan(from, to *node, toType schema.Type) *plan {
	p := &plan{from: from, to: to}
	if from.kind != to.kind {
		return p
	}
	switch t := toType.(type) {
	case schema.Struct:
		pl.matchFields(p, t.Fields)
	case schema.Array:
		p.items = pl.plan(from.items, to.items, t.Items.Type)
	case schema.Map:
		pl.matchFields(p, []schema.Field{
			{Name: "key", FieldSchema: schema.FieldSchema{Type: t.Key.Type}},
			{Name: "value", FieldSchema: schema.FieldSchema{Type: t.Value.Type}},
		})
		p.items = p.members["value"].plan
	}
	return p
}

// matchFields finds a field of the writer's, or else a default, for each of the reader's fields.
func (pl planner) matchFields(p *plan, fields []schema.Field) {
	p.members = make(map[string]*member, len(fields))
	former := fieldmeta.NamesOf(fields).Former
	for i, field := range fields {
		m := newMember(p.to, i)
		if source := p.from.fieldCalled(field.Name, former[i]); source != nil {
			m.plan = pl.plan(source, p.to.fields[i], field.Type)
			p.members[source.name] = m
			continue
		}
		m.value = pl.defaultOf(field, p.to.fields[i])
		if m.value != nil {
			p.defaults = append(p.defaults, m)
		}
	}
}

// fieldCalled returns the field with the present name, or else with the first former one that n has, or nil.
func (n *node) fieldCalled(present string, former []string) *node {
	for _, name := range append([]string{present}, former...) {
		if i, ok := n.byName[name]; ok {
			return n.fields[i]
		}
	}
	return nil
}

// defaultOf returns a required field's default, or nil if it has none that is a value of its type.
func (pl planner) defaultOf(field schema.Field, n *node) []byte {
	value := fieldmeta.Get(field.Metadata, fieldmeta.Default)
	if value == nil || field.Nullable {
		return nil
	}
	w, _ := pl.reader.walkers.Get().(*walker)
	defer pl.reader.walkers.Put(w)
	if w.record(n, value, options{}) != nil {
		return nil
	}
	return pl.plan(n, n, field.Type).rewrite(value) // which puts its members in order
}

// forDelete returns a record's plan without the fields that a delete does not need.
func (p *plan) forDelete() *plan {
	optional := func(m *member) bool { return p.to.fields[m.place].optionalInDelete }
	essential := &plan{from: p.from, to: p.to, members: map[string]*member{}, defaults: slices.DeleteFunc(slices.Clone(p.defaults), optional)}
	for name, m := range p.members {
		if !optional(m) {
			essential.members[name] = m
		}
	}
	return essential
}

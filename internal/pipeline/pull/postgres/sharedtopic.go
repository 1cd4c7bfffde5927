package postgres

import (
	"errors"
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/schema"
)

// A sharedTopic is the tables, often just one, that go to one topic. The first stands for all of them in the file.
type sharedTopic []*Table

// byTopic makes one item of the tables that share a topic.
func byTopic(tables []*Table) (items []pull.Item) {
	topics := map[string]sharedTopic{}
	for _, t := range tables {
		topics[t.String()] = append(topics[t.String()], t)
	}
	for _, t := range tables {
		if shared := topics[t.String()]; shared[0] == t {
			items = append(items, shared)
		}
	}
	return items
}

func (s sharedTopic) String() string { return s[0].String() }

// Pull implements [pull.Item].
func (s sharedTopic) Pull(earlier *schema.Schema, cdc *schema.CDC) (pull.Result, error) {
	first, err := s[0].Pull(earlier, cdc)
	if err != nil {
		return first, err
	}
	for _, t := range s[1:] {
		other, err := t.Pull(earlier, cdc)
		if err != nil {
			return other, err
		}
		if !compat.ReadAlike(first.Schema, other.Schema) || !slices.EqualFunc(first.Schema.Fields, other.Schema.Fields, holdAlike) {
			return other, fmt.Errorf("the tables %s and %s share the topic %s, and differ in their columns or their key", s[0].name(), t.name(), s)
		}
		if !slices.Equal(s[0].root.Dropped, t.root.Dropped) { // so the file's numbers are not this table's
			other.Findings = slices.DeleteFunc(other.Findings, func(f pull.Finding) bool { return f.IsAboutChange })
		}
		first.Findings = append(first.Findings, other.Findings...)
		if len(t.connector.Route(t.name()).KeyFields) == 0 {
			first.Findings = append(first.Findings, t.advise(noKey, "it shares its topic with "+s[0].name().String(),
				"route them with Debezium's ToLogicalTopicRouter, which adds the table's name to the key"))
		}
	}
	return first, s.markRoutersFields(first.Schema)
}

// holdAlike reports whether two fields have one name, and their columns hold the same values alike.
func holdAlike(a, b schema.Field) bool {
	first, _ := fieldmeta.ColumnOf(a.Metadata)
	second, _ := fieldmeta.ColumnOf(b.Metadata)
	return a.Name == b.Name && first.KeepsValuesIn(second) && second.KeepsValuesIn(first)
}

// markRoutersFields records the values that routers put into the key, as if they were an enum's labels. So
// the gate lets a table join the topic, and sees one that leaves it or gets another name.
func (s sharedTopic) markRoutersFields(pulled *schema.Schema) (err error) {
	fields := mapping.ByName(pulled.Fields)
	labels := map[string][]string{}
	for _, t := range s {
		for _, added := range t.connector.Route(t.name()).KeyFields {
			labels[added.Name] = append(labels[added.Name], added.Value)
		}
	}
	for name, values := range labels {
		if field := fields[name]; field != nil { // which a table with no key lacks
			err = errors.Join(err, mark(field, fieldmeta.SourceColumn, fieldmeta.Column{Type: "enum", Labels: slices.Compact(slices.Sorted(slices.Values(values)))}))
		}
	}
	return err
}

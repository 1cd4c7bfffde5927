package postgres

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/schema"
)

// A sharedTopic is the tables that routers send to one topic. The first stands for all of them in the file.
type sharedTopic []*Table

// byTopic makes one item of the tables that share a topic.
func byTopic(tables []*Table) (items []pull.Item) {
	topics := map[string]sharedTopic{}
	for _, t := range tables {
		topics[t.String()] = append(topics[t.String()], t)
	}
	for _, t := range tables {
		if shared := topics[t.String()]; len(shared) == 1 {
			items = append(items, t)
		} else if shared[0] == t {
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
		other, err := t.Pull(first.Schema, cdc)
		if err != nil {
			return other, err
		}
		if !compat.ReadAlike(first.Schema, other.Schema) {
			return other, fmt.Errorf("the tables %s and %s share the topic %s, and differ in their columns or their key", s[0].name(), t.name(), s)
		}
		// What differs from the first table is no change to this one.
		first.Findings = append(first.Findings, slices.DeleteFunc(other.Findings, func(f pull.Finding) bool { return f.IsAboutChange })...)
		if len(t.connector.Route(t.name()).KeyFields) == 0 {
			first.Findings = append(first.Findings, t.advise(noKey, "it shares its topic with "+s[0].name().String(),
				"route them with Debezium's ToLogicalTopicRouter, which adds the table's name to the key"))
		}
	}
	return first, nil
}

package compat

import (
	"bytes"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// metadata merges member by member, in nested objects too. A list is one value.
func (m *merger) metadata(base, source, target schema.Metadata) schema.Metadata {
	merged, ok := pick(&base, source, target, same)
	if ok {
		return merged
	}
	value := m.metadataValue("", jsontext.Value(base.String()), jsontext.Value(source.String()), jsontext.Value(target.String()))
	merged, err := schema.ParseMetadata(string(value))
	if err != nil {
		m.report(m.trail.Path(), "together the changes to the metadata make an "+err.Error())
	}
	return merged
}

// metadataValue merges JSON values. They are canonical, so they can be compared as bytes. Nil stands
// for a member that is absent.
func (m *merger) metadataValue(path string, base, source, target jsontext.Value) jsontext.Value {
	merged, ok := pick(&base, source, target, func(a, b jsontext.Value) bool { return bytes.Equal(a, b) })
	if ok {
		return merged
	}
	if source.Kind() != '{' || target.Kind() != '{' {
		m.conflict("the metadata "+path, describeValue(source), describeValue(target))
		return merged
	}
	inBase, inSource, inTarget := membersOf(base), membersOf(source), membersOf(target)
	members := maps.Clone(inTarget)
	maps.Copy(members, inSource)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		members[name] = m.metadataValue(fieldpath.Join(path, name), inBase[name], inSource[name], inTarget[name])
		if members[name] == nil {
			delete(members, name)
		}
	}
	merged, _ = json.Marshal(members) // valid values make a valid object
	return merged
}

// membersOf returns no members unless the value is an object.
func membersOf(value jsontext.Value) map[string]jsontext.Value {
	members := map[string]jsontext.Value{}
	if value.Kind() == '{' {
		_ = json.Unmarshal(value, &members) // it is canonical, and so valid
	}
	return members
}

func describeValue(value jsontext.Value) string {
	if value == nil {
		return "none"
	}
	return string(value)
}

package convert_test

import (
	"encoding/base64"
	"math/big"
	"strconv"
	"time"

	"github.com/twmb/avro"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// This file moves values between the forms that the soundness property compares.

func avroOf(t must.T, s *schema.Schema) *avro.Schema {
	text, _, err := convert.Export(s, document.Avro)
	return must.Get(avro.Parse(string(must.Get(text, err)(t))))(t)
}

func mapItems(items []any, change func(any) any) []any {
	changed := make([]any, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

func mapValues(members map[string]any, change func(any) any) map[string]any {
	changed := make(map[string]any, len(members))
	for name, value := range members {
		changed[name] = change(value)
	}
	return changed
}

// withAvroNames returns a value with the names that its Avro type gives the fields, by their order.
func withAvroNames(value any, n *node, avroType avro.SchemaNode) any {
	if n.Nullable {
		avroType = avroType.Branches[1]
	}
	return renameMembers(value, n, avroType)
}

func renameMembers(value any, n *node, avroType avro.SchemaNode) any {
	switch v := value.(type) {
	case []any:
		if _, isArray := n.Type.(schema.Array); isArray {
			return mapItems(v, func(item any) any { return withAvroNames(item, n.children[0], *avroType.Items) })
		}
		return mapItems(v, func(entry any) any { return renameMembers(entry, n, *avroType.Items) })
	case map[string]any:
		if avroType.Values != nil {
			return mapValues(v, func(item any) any { return withAvroNames(item, n.children[1], *avroType.Values) })
		}
		members := map[string]any{}
		for i, field := range avroType.Fields {
			members[field.Name] = withAvroNames(v[n.children[i].name], n.children[i], field.Type)
		}
		return members
	}
	return value
}

// defaultValue returns a field's default as [schematest.Value] would have it.
func defaultValue(t must.T, field *node) any {
	root, err := document.ReadJSON(field.defaultValue)
	if err != nil {
		t.Fatal("a record lacks a required field that has no default: ", field.name)
	}
	return valueOf(t, field, root)
}

func valueOf(t must.T, n *node, given *document.Node) any {
	if given == nil || given.Kind == document.Null {
		return nil
	}
	switch n.Type.(type) {
	case schema.Struct:
		members := map[string]any{}
		for _, field := range n.children {
			members[field.name] = valueOf(t, field, given.Member(field.name))
		}
		return members
	case schema.Array:
		items := []any{}
		for i := range given.Children {
			items = append(items, valueOf(t, n.children[0], &given.Children[i]))
		}
		return items
	case schema.Map:
		return mapOf(t, n.children[0], n.children[1], given)
	}
	return scalarOf(t, n.Type, given.Text)
}

func mapOf(t must.T, keys, values *node, given *document.Node) any {
	entries, members := []any{}, map[string]any{}
	for _, entry := range given.Children {
		key, value := &document.Node{Kind: document.String, Text: entry.Name}, &entry
		if given.Kind == document.Array {
			key, value = entry.Member("key"), entry.Member("value")
		}
		if keys.Type == schema.String && !keys.Nullable {
			members[key.Text] = valueOf(t, values, value)
		} else {
			entries = append(entries, map[string]any{"key": valueOf(t, keys, key), "value": valueOf(t, values, value)})
		}
	}
	if keys.Type == schema.String && !keys.Nullable {
		return members
	}
	return entries
}

func scalarOf(t must.T, dataType schema.Type, text string) any {
	switch dataType {
	case schema.Boolean:
		return text == "true"
	case schema.String:
		return text
	case schema.Binary:
		return must.Get(base64.StdEncoding.DecodeString(text))(t)
	case schema.Float:
		return float32(must.Get(strconv.ParseFloat(text, 32))(t))
	case schema.Double:
		return must.Get(strconv.ParseFloat(text, 64))(t)
	case schema.Date:
		return must.Get(time.Parse(time.DateOnly, text))(t)
	}
	number, isNumber := new(big.Rat).SetString(text)
	if !isNumber {
		return must.Get(time.Parse(time.RFC3339, text))(t)
	}
	switch dataType {
	case schema.Byte, schema.Short, schema.Integer:
		return int32(number.Num().Int64())
	case schema.Long:
		return number.Num().Int64()
	case schema.Timestamp:
		return time.UnixMilli(number.Num().Int64())
	}
	return number
}

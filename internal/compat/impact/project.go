package impact

import (
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// A projection rewrites a JSON value. Nil leaves it as it is.
type projection func(jsontext.Value) jsontext.Value

// Projector returns a function that shows a valid record of one schema as a reader of another sees
// it: without the members that the other lacks, at any depth, and with one spelling for each value
// whose type has changed.
func Projector(from, to *schema.Schema) func(record []byte) []byte {
	project := projectFields(from.Fields, to.Fields)
	return func(record []byte) []byte {
		if project == nil {
			return record
		}
		return project(record)
	}
}

func projectType(from, to schema.Type) projection {
	switch from := from.(type) {
	case schema.Struct:
		if to, ok := to.(schema.Struct); ok {
			return projectFields(from.Fields, to.Fields)
		}
	case schema.Array:
		if to, ok := to.(schema.Array); ok {
			return eachItem(projectType(from.Items.Type, to.Items.Type))
		}
	case schema.Map:
		if to, ok := to.(schema.Map); ok {
			return projectMap(projectType(from.Key.Type, to.Key.Type), projectType(from.Value.Type, to.Value.Type))
		}
	default:
		if from.String() != to.String() {
			return respell(from)
		}
	}
	return nil
}

// respell gives each value of a scalar type one spelling. Another type would otherwise take "1" and
// refuse 1, though they are the same long.
func respell(t schema.Type) projection {
	_, isDecimal := t.(schema.Decimal)
	isNumber := isDecimal || t == schema.Byte || t == schema.Short || t == schema.Integer || t == schema.Long
	return func(v jsontext.Value) jsontext.Value {
		if v.Kind() == 'n' || !isNumber && t != schema.Timestamp {
			return v
		}
		written := string(v)
		if v.Kind() == '"' && json.Unmarshal(v, &written) != nil {
			return v
		}
		if instant, err := time.Parse(time.RFC3339, strings.ToUpper(written)); err == nil {
			written = strconv.FormatInt(instant.UnixMilli(), 10)
		}
		if number, err := document.CanonicalNumber(written); err == nil {
			return jsontext.Value(number)
		}
		return v
	}
}

func drop(jsontext.Value) jsontext.Value { return nil }

func projectFields(from, to []schema.Field) projection {
	types, edits := map[string]schema.Type{}, map[string]projection{}
	for _, field := range to {
		types[field.Name] = field.Type
	}
	for _, field := range from {
		if kept, ok := types[field.Name]; !ok {
			edits[field.Name] = drop
		} else if edit := projectType(field.Type, kept); edit != nil {
			edits[field.Name] = edit
		}
	}
	if len(edits) == 0 {
		return nil
	}
	return eachMember(func(name string) projection { return edits[name] })
}

func projectMap(key, value projection) projection {
	if key == nil && value == nil {
		return nil
	}
	asObject := eachMember(func(string) projection { return value })
	asList := eachItem(eachMember(func(name string) projection {
		if name == "key" {
			return key
		}
		return value
	}))
	return func(v jsontext.Value) jsontext.Value { return asList(asObject(v)) }
}

// eachMember edits an object's members, and leaves any other value alone.
func eachMember(editOf func(name string) projection) projection {
	return func(v jsontext.Value) jsontext.Value {
		var members map[string]jsontext.Value
		if v.Kind() != '{' || json.Unmarshal(v, &members) != nil {
			return v
		}
		for name, member := range members {
			if edit := editOf(name); edit != nil {
				members[name] = edit(member)
				if members[name] == nil {
					delete(members, name)
				}
			}
		}
		v, _ = json.Marshal(members, json.Deterministic(true)) // valid values make a valid object
		return v
	}
}

// eachItem edits a list's items, and leaves any other value alone.
func eachItem(edit projection) projection {
	if edit == nil {
		return nil
	}
	return func(v jsontext.Value) jsontext.Value {
		var items []jsontext.Value
		if v.Kind() != '[' || json.Unmarshal(v, &items) != nil {
			return v
		}
		for i, item := range items {
			items[i] = edit(item)
		}
		v, _ = json.Marshal(items) // valid values make a valid list
		return v
	}
}

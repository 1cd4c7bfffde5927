package codec

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/convert/connect"
)

// A connectSchema is a type as Kafka Connect's JSON describes it.
type connectSchema struct {
	Type       string            `json:"type"`
	Name       string            `json:"name"`
	Field      string            `json:"field"`
	Optional   bool              `json:"optional"`
	Fields     []connectSchema   `json:"fields"`
	Parameters map[string]string `json:"parameters"`
	Default    jsontext.Value    `json:"default"`
}

// field returns the zero value if there is none.
func (s connectSchema) field(name string) connectSchema {
	if i := slices.IndexFunc(s.Fields, func(f connectSchema) bool { return f.Field == name }); i >= 0 {
		return s.Fields[i]
	}
	return connectSchema{}
}

func (s connectSchema) valueType() Type {
	switch {
	case s.Name == connect.DecimalName:
		scale, _ := strconv.ParseInt(s.Parameters["scale"], 10, 32)
		return Type{Decimal, int32(scale)}
	case s.Type == "bytes":
		return Type{Kind: Binary}
	case s.Type == "float":
		return Type{Kind: Float32}
	case s.Type == "double":
		return Type{Kind: Float64}
	case s.Type == "int32" || s.Type == "int64":
		return wholeType(s.Name)
	}
	return Type{}
}

// jsonKinds has the kinds of JSON that each of Connect's types may be. A float may be "NaN", and a decimal a number.
var jsonKinds = map[string]string{
	"boolean": "tf", "int8": "0", "int16": "0", "int32": "0", "int64": "0", "float": `0"`, "double": `0"`,
	"string": `"`, "bytes": `"0`, "array": "[", "map": "{[", "struct": "{",
}

// kinds is empty if any will do.
func (s connectSchema) kinds() string {
	if kinds := jsonKinds[s.Type]; kinds == "" || !s.Optional && s.Default == nil {
		return kinds
	}
	return jsonKinds[s.Type] + "n"
}

func (c Column) allows(value jsontext.Value) bool {
	return c.jsonKinds == "" || strings.ContainsRune(c.jsonKinds, rune(value.Kind()))
}

func jsonForm(schema []byte, members []member, isEnvelope bool) *Form {
	form := &Form{Format: JSON, Name: "JSON", IsEnvelope: isEnvelope}
	var root connectSchema
	if schema != nil && json.Unmarshal(schema, &root) == nil {
		form.Format, form.Name, form.RecordName, form.Schema.Text = JSONWithSchema, "JSON with a schema", root.Name, string(schema)
	}
	holders := map[string]connectSchema{"": root, envelopePrefix: root, sourcePrefix: root.field("source")}
	if isEnvelope {
		holders[""] = root.field("after")
	}
	for _, m := range members {
		described := holders[m.prefix].field(string(m.name))
		if m.name == nil {
			described = root
		}
		form.Columns = append(form.Columns, Column{
			Name: m.prefix + string(m.name), TypeName: described.Type, Type: described.valueType(), Default: JSONValue(described.Default, described.valueType()),
			jsonKinds: described.kinds(),
		})
	}
	return form
}

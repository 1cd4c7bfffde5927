package convert

import (
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
)

// avroMeanings are the members that change a result, and that Avro does not miss when they are
// misspelled or misplaced.
var avroMeanings = []string{"logicalType", "default", "aliases"}

// avroTypeMembers returns the members that are read, or are harmless, on a type of this kind.
func (r *reader) avroTypeMembers(n *document.Node, kind string) []string {
	switch kind {
	case "enum":
		return []string{"aliases", "default"}
	case "fixed", "boolean", "int", "long", "float", "double", "bytes", "string":
		if r.member(n, "logicalType") != nil || r.member(n, "connect.name") != nil {
			return []string{"aliases", "logicalType", "precision", "scale"}
		}
	}
	return []string{"aliases"}
}

// reportAvroProperties warns of the members of a field or a type that look as if they meant something,
// but that are not among those read there. Avro allows any property, so the rest pass, and none is refused.
func (r *reader) reportAvroProperties(n *document.Node, read ...string) {
	if n.Kind != document.Object || r.checked[n] {
		return
	}
	hasProperties := false
	for i := range n.Children {
		m := &n.Children[i]
		if m.Name == "type" || m.Name == "name" {
			continue
		}
		hasProperties = true
		if m.Kind == document.Null || slices.Contains(read, m.Name) || strings.Contains(m.Name, ".") || r.losses > maxListed {
			continue
		}
		if hint := avroPropertyHint(m.Name); hint != "" {
			r.report(loss, m, "the member "+text.Quote(m.Name)+" means nothing to Avro in this place, and is dropped", hint)
		}
	}
	if hasProperties {
		r.checked[n] = true
	}
}

// avroPropertyHint says what to do about a property that looks as if it meant something. It returns ""
// for any other.
func avroPropertyHint(name string) string {
	switch name {
	case "logicalType":
		return "put it beside the name of the primitive or fixed type that it describes"
	case "default":
		return "put it on the field, beside its name"
	case "precision", "scale":
		return `a decimal has it in its type, beside "logicalType": "decimal"`
	case "primaryKey", "identifier-field-ids":
		return "give --key"
	}
	if _, decisive := decisiveMembers[name]; decisive {
		return `a type is nullable only if it is a union with "null"`
	}
	return text.DidYouMean(name, slices.Values(avroMeanings), "")
}

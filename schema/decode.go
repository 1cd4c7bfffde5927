package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
)

// A decoder builds a schema from a document.
type decoder struct{ checker }

var schemaMembers = [...]string{"fields", "keyFieldNames", "changeDataCapture"}

// unwrap returns the schema in a document: the document itself, or the schema inside a Foundry
// request or reply. It returns nil if there is none.
func (d *decoder) unwrap(root *document.Node) *document.Node {
	if inner := d.enveloped(root); inner != nil {
		root = inner
	}
	if format := document.Identify(root); format != document.Foundry {
		d.reportAt(root.At, unknownMember, fmt.Sprintf("this is %s, not %s", format.Describe(), document.Foundry.Describe()),
			"'registry convert' translates it")
		return nil
	}
	if !d.expect(root, document.Object) {
		return nil
	}
	return root
}

// enveloped returns the "schema" member of a Foundry request or reply, or nil if root is not one.
func (d *decoder) enveloped(root *document.Node) (inner *document.Node) {
	for i := range root.Children {
		switch member := &root.Children[i]; {
		case indexFolded(schemaMembers[:], member.Name) >= 0:
			return nil
		case isSpellingOf(member.Name, "schema"):
			if inner != nil {
				return nil
			}
			inner = member
		}
	}
	if inner == nil {
		return nil
	}
	// An envelope's other members are ignored, unless they look as if they belong in the schema.
	for _, member := range root.Children {
		if d.stopped {
			break
		}
		if meant, ok := meantForSchema(member.Name); ok {
			d.enter(member.Name)
			d.reportAt(member.At, unknownMember, text.Quote(member.Name)+" stands beside the schema, where it means nothing",
				"did you mean "+text.Quote(meant)+", inside the schema?")
			d.leave()
		}
	}
	return inner
}

// meantForSchema returns the member of a schema that an envelope's member seems to be.
func meantForSchema(name string) (string, bool) {
	switch lower := strings.ToLower(name); {
	case strings.Contains(lower, "key"):
		return "keyFieldNames", true
	case strings.Contains(lower, "cdc"):
		return "changeDataCapture", true
	}
	return text.Nearest(name, slices.Values(schemaMembers[:]))
}

func (d *decoder) schema(n *document.Node) *Schema {
	d.members(n, "a schema", schemaMembers[:]...)
	s := &Schema{Fields: d.fieldList(n, "fields")}
	if key := n.Member("keyFieldNames"); key != nil && key.Kind == document.Array && !d.keyFits(len(key.Children)) {
		return nil
	}
	d.items(n, "keyFieldNames", func(item *document.Node) {
		s.KeyFieldNames = append(s.KeyFieldNames, d.text(item))
	})
	if cdc := n.Member("changeDataCapture"); cdc != nil {
		d.enter(cdc.Name)
		s.CDC = d.cdc(cdc)
		d.leave()
	}
	return s
}

func (d *decoder) cdc(n *document.Node) *CDC {
	if !d.expect(n, document.Object) {
		return nil
	}
	if kind, ok := d.tag(n); ok && !isSpellingOf(kind, "fullRow") {
		d.reportOn("type", unknownType, text.Quote(kind)+" is not a kind of CDC", `the only kind is "fullRow"`)
		return nil
	}
	d.members(n, "changeDataCapture", "type", "deletionFieldName", "orderingFieldName")
	return &CDC{DeletionFieldName: d.requiredText(n, "deletionFieldName"), OrderingFieldName: d.requiredText(n, "orderingFieldName")}
}

func (d *decoder) fieldList(parent *document.Node, member string) []Field {
	var fields []Field
	if list := parent.Member(member); list != nil && list.Kind == document.Array && len(list.Children) > 0 {
		if !d.countFields(len(list.Children)) {
			return nil
		}
		fields = make([]Field, 0, len(list.Children))
	}
	d.items(parent, member, func(n *document.Node) {
		var field Field
		if d.expect(n, document.Object) {
			d.members(n, "a field", "name", "schema")
			field = Field{d.requiredText(n, "name"), d.fieldSchema(n, "schema")}
		}
		fields = append(fields, field)
	})
	return fields
}

func (d *decoder) fieldSchema(parent *document.Node, member string) (f FieldSchema) {
	n := d.required(parent, member, document.Object)
	if n == nil {
		return f
	}
	d.enter(member)
	defer d.leave()
	d.members(n, "a field's schema", "nullable", "dataType", "customMetadata")
	f.Nullable = d.required(n, "nullable", document.Bool).IsTrue()
	if dataType := d.required(n, "dataType", document.Object); dataType != nil {
		d.enter("dataType")
		f.Type = d.dataType(dataType)
		if f.Type == nil {
			d.markHole()
		}
		d.leave()
	}
	if metadata := n.Member("customMetadata"); metadata != nil {
		d.enter("customMetadata")
		f.Metadata = d.metadata(metadata)
		d.leave()
	}
	return f
}

func (d *decoder) dataType(n *document.Node) Type {
	written, ok := d.tag(n)
	if !ok {
		d.members(n, "a data type", "type", "precision", "scale", "subFields", "itemsSchema", "keySchema", "valueSchema")
		return nil
	}
	i := indexFolded(typeNames[:], written)
	if i < 0 {
		d.reportOn("type", unknownType, text.Quote(written)+" is not a type", d.typeHint(written))
		return nil
	}
	name := typeNames[i]
	if primitive := Boolean + Primitive(i); primitive.known() {
		d.members(n, name, "type")
		return primitive
	}
	if name == "decimal" {
		d.members(n, name, "type", "precision", "scale")
		precision, precisionOK := d.digits(n, "precision")
		scale, scaleOK := d.digits(n, "scale")
		if !precisionOK || !scaleOK {
			return nil
		}
		return Decimal{precision, scale}
	}
	if !d.descend() {
		return nil
	}
	defer d.ascend()
	switch name {
	case "struct":
		d.members(n, name, "type", "subFields")
		return Struct{d.fieldList(n, "subFields")}
	case "array":
		d.members(n, name, "type", "itemsSchema")
		return Array{d.fieldSchema(n, "itemsSchema")}
	default:
		d.members(n, name, "type", "keySchema", "valueSchema")
		return Map{d.fieldSchema(n, "keySchema"), d.fieldSchema(n, "valueSchema")}
	}
}

// typeHint suggests a type for an unknown name, which may be what another system calls it.
func (d *decoder) typeHint(written string) string {
	for _, names := range [][]string{
		{"byte", "tinyint", "int8"},
		{"short", "smallint", "int16"},
		{"integer", "int", "int32"},
		{"long", "bigint", "int64"},
		{"float", "real", "float32"},
		{"double", "float64"},
		{"decimal", "numeric", "number"},
		{"string", "text", "varchar", "char", "uuid", "enum"},
		{"binary", "bytes", "blob", "bytea"},
		{"timestamp", "datetime", "timestamptz"},
		{"struct", "record", "object"},
		{"array", "list"},
	} {
		if indexFolded(names, written) > 0 {
			written = names[0]
		}
	}
	return d.didYouMean(written, slices.Values(typeNames[:]), "the types are "+strings.Join(typeNames[:], ", "))
}

// digits reads an optional precision or scale. 1e1 and 10.0 are ways to spell 10.
func (d *decoder) digits(parent *document.Node, member string) (digits *int, ok bool) {
	n := parent.Member(member)
	if n == nil {
		return nil, true
	}
	d.enter(member)
	defer d.leave()
	if !d.expect(n, document.Number) {
		return nil, false
	}
	exact, err := document.ParseExact(n.Text)
	if err != nil {
		d.report(limitExceeded, err.Error(), "write a whole number up to 38")
		return nil, false
	}
	if exact.Exponent < 0 {
		d.report(malformed, member+" must be a whole number, not "+n.Text, "write a whole number up to 38")
		return nil, false
	}
	value, err := strconv.ParseInt(exact.String(), 10, 32)
	if err != nil {
		d.report(decimalRange, member+" "+n.Text+" is out of range", "write a whole number up to 38")
		return nil, false
	}
	return new(int(value)), true
}

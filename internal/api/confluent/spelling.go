package confluent

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/streamschema/registry/internal/text/document"
)

// Avro libraries parse a schema and print it again before they post it, each in its own way. So texts
// are compared in a normal form. It only ever shortens a name, so that a hostile text cannot grow.

// normalForm returns the text that all the spellings of an Avro schema share, with its docs and
// properties. It returns nil if the text is not JSON.
func normalForm(avro []byte) []byte {
	root, err := document.ReadJSON(avro)
	if err != nil {
		return nil
	}
	normalizeType(root, "")
	normalizeJSON(root)
	return root.AppendJSON(nil)
}

func isNormalFormOf(normal []byte, avro string) bool {
	return bytes.Equal(normal, normalForm([]byte(avro)))
}

// normalizeType rewrites a type that stands within a namespace. Of the named types, our Avro has only
// records, and never refers to one by its name.
func normalizeType(n *document.Node, namespace string) {
	if n.Kind == document.Array {
		for i := range n.Children {
			normalizeType(&n.Children[i], namespace)
		}
	}
	if n.Kind != document.Object {
		return
	}
	n.Children = slices.DeleteFunc(n.Children, saysNothing)
	if n.Member("fields") != nil {
		namespace = normalizeName(n, namespace)
		fields := n.Member("fields") // which may just have moved
		for i := range fields.Children {
			normalizeField(&fields.Children[i], namespace)
		}
	}
	for _, name := range []string{"items", "values"} {
		if inner := n.Member(name); inner != nil {
			normalizeType(inner, namespace)
		}
	}
	if primitive, ok := n.Member("type").AsString(); ok && len(n.Children) == 1 {
		*n = document.Node{Kind: document.String, Name: n.Name, Text: primitive}
	}
}

func normalizeField(field *document.Node, namespace string) {
	field.Children = slices.DeleteFunc(field.Children, saysNothing)
	if aliases := field.Member("aliases"); aliases != nil {
		sortTexts(aliases)
	}
	if dataType := field.Member("type"); dataType != nil {
		normalizeType(dataType, namespace)
	}
}

// saysNothing reports whether a member of a type or a field is a library's note to itself, or has the
// value that Avro assumes without it.
func saysNothing(member document.Node) bool {
	switch member.Name {
	case "avro.java.string", "__fastavro_parsed", "__named_schemas":
		return true
	case "aliases":
		return member.Kind == document.Array && len(member.Children) == 0
	case "doc":
		return member.Kind == document.Null || member.Kind == document.String && member.Text == ""
	case "order":
		return member.Text == "ascending"
	case "scale":
		return member.Kind == document.Number && member.Text == "0"
	}
	return false
}

// normalizeName gives a record its short name and aliases, and a namespace only if that is not the one
// around it. It returns the record's namespace.
func normalizeName(record *document.Node, outer string) string {
	namespace := outer
	if own, ok := record.Member("namespace").AsString(); ok {
		namespace = own
	}
	if name := record.Member("name"); name != nil {
		if own, short, isFull := splitName(name.Text); isFull {
			namespace = own
			name.Text = short
		}
	}
	if aliases := record.Member("aliases"); aliases != nil {
		for i := range aliases.Children {
			alias := &aliases.Children[i]
			if own, short, isFull := splitName(alias.Text); isFull && own == namespace {
				alias.Text = short
			}
		}
		sortTexts(aliases)
	}
	record.Children = slices.DeleteFunc(record.Children, func(member document.Node) bool { return member.Name == "namespace" })
	if namespace != outer {
		record.Children = append(record.Children, document.Node{Kind: document.String, Name: "namespace", Text: namespace})
	}
	return namespace
}

func splitName(name string) (namespace, short string, isFull bool) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(dot, 0)], name[dot+1:], dot >= 0
}

func sortTexts(list *document.Node) {
	slices.SortFunc(list.Children, func(a, b document.Node) int { return strings.Compare(a.Text, b.Text) })
}

// normalizeJSON sorts the members of objects, and rounds numbers to doubles as JavaScript does. A
// default's exact value is still compared, as it is also in the field's metadata, which is a string.
func normalizeJSON(n *document.Node) {
	if n.Kind == document.Number {
		if value, err := strconv.ParseFloat(n.Text, 64); err == nil && value == 0 {
			n.Text = "0" // of either sign
		} else if err == nil {
			n.Text = strconv.FormatFloat(value, 'g', -1, 64)
		}
	}
	if n.Kind == document.Object {
		slices.SortFunc(n.Children, func(a, b document.Node) int { return strings.Compare(a.Name, b.Name) })
	}
	for i := range n.Children {
		normalizeJSON(&n.Children[i])
	}
}

package convert

import (
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// A writer builds a document, and warns of what it cannot hold.
type writer struct{ reporter }

func (w *writer) fields(fields []schema.Field, write func(schema.Field) document.Node) document.Node {
	nodes := make([]document.Node, len(fields))
	for i, field := range fields {
		w.trail.EnterField(field.Name, i)
		nodes[i] = write(field)
		w.trail.Leave()
	}
	return list(nodes...)
}

func (w *writer) inner(suffix string, f schema.FieldSchema, write func(schema.FieldSchema) document.Node) document.Node {
	w.trail.Enter(suffix)
	defer w.trail.Leave()
	return write(f)
}

// digits spells a decimal out, since other systems have other defaults.
func (w *writer) digits(d schema.Decimal) (precision, scale int) {
	precision, scale = d.Digits()
	if d.Precision == nil || d.Scale == nil {
		w.report(loss, nil, fmt.Sprintf("%v is spelled out as decimal(%d,%d)", d, precision, scale), "")
	}
	return precision, scale
}

func object(members ...document.Node) document.Node {
	return document.Node{Kind: document.Object, Children: members}
}

func list(items ...document.Node) document.Node {
	return document.Node{Kind: document.Array, Children: items}
}

func member(name string, value document.Node) document.Node {
	value.Name = name
	return value
}

func str(s string) document.Node { return document.Node{Kind: document.String, Text: s} }

func pair(name, value string) document.Node { return member(name, str(value)) }

func strs(values []string) document.Node {
	items := make([]document.Node, len(values))
	for i, value := range values {
		items[i] = str(value)
	}
	return list(items...)
}

func boolean(b bool) document.Node {
	return document.Node{Kind: document.Bool, Text: strconv.FormatBool(b)}
}

func integer(n int) document.Node { return document.Node{Kind: document.Number, Text: strconv.Itoa(n)} }

// metadataNode returns metadata as a value that can only be written. It is not parsed, since a tree
// takes up to 36 times the memory of its text.
func metadataNode(m schema.Metadata) document.Node { return document.Verbatim(m.String()) }

// docOf returns the metadata's "doc" member, if that is a string.
func docOf(m schema.Metadata) (string, bool) {
	doc, err := jsontext.AppendUnquote(nil, fieldmeta.Get(m, "doc"))
	return string(doc), err == nil
}

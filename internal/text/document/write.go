package document

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Verbatim returns a value that [Node.AppendJSON] writes as the given JSON, which is not parsed. The
// value is good for nothing else.
func Verbatim(json string) Node {
	return Node{Kind: Number, Text: json} // a number is written as its text
}

// AppendJSON appends the value as compact JSON, with members in their order.
func (n *Node) AppendJSON(out []byte) []byte {
	brackets := "[]"
	switch n.Kind {
	case Null:
		return append(out, "null"...)
	case Bool:
		return strconv.AppendBool(out, n.IsTrue())
	case Number:
		return append(out, n.Text...)
	case String:
		out, _ = jsontext.AppendQuote(out, n.Text) // it mends invalid UTF-8
		return out
	case Object:
		brackets = "{}"
	case Array:
	}
	out = append(out, brackets[0])
	for i := range n.Children {
		if i > 0 {
			out = append(out, ',')
		}
		if n.Kind == Object {
			out, _ = jsontext.AppendQuote(out, n.Children[i].Name)
			out = append(out, ':')
		}
		out = n.Children[i].AppendJSON(out)
	}
	return append(out, brackets[1])
}

package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamschema/registry/internal/text/document"
)

// Metadata is a field's customMetadata: a JSON object whose numbers keep their exact value. It is
// immutable, and equal objects compare equal with ==. The zero value is the empty object.
type Metadata struct{ canonical string }

// ParseMetadata reads a JSON object. An error is an [*InvalidError].
func ParseMetadata(json string) (Metadata, error) {
	var c checker
	m := c.metadataJSON(json)
	if len(c.findings) > 0 {
		return Metadata{}, &InvalidError{c.findings}
	}
	return m, nil
}

// IsZero reports whether the object is empty.
func (m Metadata) IsZero() bool { return m.canonical == "" }

// String returns the object as canonical JSON.
func (m Metadata) String() string {
	if m.IsZero() {
		return "{}"
	}
	return m.canonical
}

func (c *checker) metadataJSON(json string) Metadata {
	if c.stopped {
		return Metadata{}
	}
	before := len(c.findings)
	var m Metadata
	if root, err := document.ReadJSON([]byte(json)); err != nil {
		c.unreadable(err)
	} else if root.Kind != document.Null {
		m = c.metadata(root)
	}
	// Places inside this string are not places in the schema's text.
	for i := before; i < len(c.findings); i++ {
		c.findings[i].Line, c.findings[i].Column = 0, 0
	}
	return m
}

// metadata reads n, the current part.
func (c *checker) metadata(n *document.Node) Metadata {
	if !c.expect(n, document.Object) || len(n.Children) == 0 {
		return Metadata{}
	}
	canonical := c.appendValue(nil, n, 1)
	c.metadataBytes += len(canonical)
	if c.metadataBytes > maxCanonicalBytes {
		c.stopForSize()
	}
	if c.faults > 0 || c.stopped {
		return Metadata{}
	}
	return Metadata{string(canonical)}
}

// appendValue appends n in canonical form. It sorts objects' members in place.
func (c *checker) appendValue(out []byte, n *document.Node, level int) []byte {
	switch n.Kind {
	case document.Null:
		return append(out, "null"...)
	case document.Bool:
		return strconv.AppendBool(out, n.IsTrue())
	case document.String:
		return appendString(out, n.Text)
	case document.Number:
		number, err := document.CanonicalNumber(n.Text)
		if err != nil {
			c.reportAt(n.At, limitExceeded, err.Error(), "write it as a string")
		}
		return append(out, number...)
	case document.Array, document.Object:
	}
	if level > maxMetadataDepth {
		c.tooDeepForMetadata(n.At)
		return out
	}
	brackets := "[]"
	if n.Kind == document.Object {
		if len(n.Children)*shortestMember > maxCanonicalBytes { // not worth sorting
			c.stopForSize()
			return out
		}
		brackets = "{}"
		slices.SortFunc(n.Children, func(a, b document.Node) int { return strings.Compare(a.Name, b.Name) })
	}
	out = append(out, brackets[0])
	for i := 0; i < len(n.Children) && len(out) <= maxCanonicalBytes && !c.stopped; i++ {
		child := &n.Children[i]
		if i > 0 {
			out = append(out, ',')
		}
		if n.Kind == document.Object {
			out = append(appendString(out, child.Name), ':')
			c.enter(child.Name)
		} else {
			c.enterItem(i)
		}
		out = c.appendValue(out, child, level+1)
		c.leave()
	}
	return append(out, brackets[1])
}

func (c *checker) tooDeepForMetadata(at document.Position) {
	c.reportAt(at, limitExceeded, fmt.Sprintf("metadata nests more than %d levels deep", maxMetadataDepth), "flatten it")
}

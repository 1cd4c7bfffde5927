package schema

import (
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/schematree"
)

func init() {
	schematree.Inspect = func(root *document.Node, err *document.Error) any { return inspect(root, err) }
	schematree.ParseMetadata = func(n *document.Node) (any, error) {
		var c checker
		m := c.metadata(n)
		if len(c.findings) > 0 {
			return Metadata{}, &InvalidError{c.findings}
		}
		return m, nil
	}
}

// Package schematree lets package convert give package schema a document that it has already read,
// which would otherwise be read twice. The functions cannot be exported from schema, whose API is
// public, so schema sets these variables when it is loaded. Their results are of type any because
// schema imports this package.
package schematree

import "github.com/streamschema/registry/internal/text/document"

var (
	// Inspect is schema.Inspect for the results of [document.Read]. It returns a *schema.Source, and
	// may change the document.
	Inspect func(root *document.Node, err *document.Error) any
	// ParseMetadata is schema.ParseMetadata for a part of a document. It returns a schema.Metadata, and
	// may reorder members.
	ParseMetadata func(n *document.Node) (any, error)
)

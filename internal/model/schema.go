package model

import (
	"crypto/sha256"

	"github.com/streamschema/registry/schema"
)

// Body is a schema as it is stored.
type Body struct {
	Fingerprint schema.Fingerprint
	Canonical   []byte
}

// NewBody returns the body that has a canonical form.
func NewBody(canonical []byte) Body {
	return Body{Fingerprint: sha256.Sum256(canonical), Canonical: canonical}
}

// Schema is a valid schema, both as it is stored and parsed.
type Schema struct {
	Body
	Parsed *schema.Schema
}

// NewSchema adds the stored form to a valid schema.
func NewSchema(parsed *schema.Schema) *Schema {
	return &Schema{Body: NewBody(parsed.Canonical()), Parsed: parsed}
}

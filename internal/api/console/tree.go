package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// A node is a row of the schema's tree.
type node struct {
	Name, Type string
	// Metadata is as much as fits in the row. If that is not all, WholeMetadata is.
	Metadata, WholeMetadata string
	// Roles are those of a key or CDC field.
	Roles []string
	// Suffix is what a part adds to its parent's path. It is empty for a field.
	Suffix         string
	Nullable, Open bool
	Readers        readers
	Children       []node
}

// Part reports whether the node is an array's items or a map's key or value, which have no name of their own.
func (n node) Part() bool { return n.Suffix != "" }

// pathUnder returns the node's path, given its parent's.
func (n node) pathUnder(parent string) string {
	if n.Part() {
		return parent + n.Suffix
	}
	return fieldpath.Join(parent, n.Name)
}

// treeOf returns a schema's fields, with those of the key and of CDC marked.
func treeOf(s *schema.Schema) []node {
	roles := map[string][]string{}
	for i, name := range s.KeyFieldNames {
		roles[name] = []string{"key"}
		if len(s.KeyFieldNames) > 1 {
			roles[name] = []string{fmt.Sprint("key ", i+1)}
		}
	}
	if s.CDC != nil {
		roles[s.CDC.DeletionFieldName] = append(roles[s.CDC.DeletionFieldName], "deletion")
		roles[s.CDC.OrderingFieldName] = append(roles[s.CDC.OrderingFieldName], "ordering")
	}
	tree := fieldNodes(s.Fields)
	for i := range tree {
		tree[i].Roles = roles[tree[i].Name]
	}
	return tree
}

func fieldNodes(fields []schema.Field) []node {
	nodes := make([]node, len(fields))
	for i, field := range fields {
		nodes[i] = nodeOf(field.Name, field.FieldSchema)
	}
	return nodes
}

func nodeOf(name string, f schema.FieldSchema) node {
	const fewChildren, shortMetadata = 12, 200
	n := node{Name: name, Type: text.Shorten(f.Type.String(), 60), Nullable: f.Nullable}
	if !f.Metadata.IsZero() {
		whole := f.Metadata.String()
		n.Metadata = text.Shorten(whole, shortMetadata)
		if n.Metadata != whole {
			n.WholeMetadata = whole
		}
	}
	part := func(name, suffix string, f schema.FieldSchema) node {
		child := nodeOf(name, f)
		child.Suffix = suffix
		return child
	}
	switch t := f.Type.(type) {
	case schema.Struct:
		n.Children = fieldNodes(t.Fields)
	case schema.Array:
		n.Children = []node{part("items", fieldpath.Items, t.Items)}
	case schema.Map:
		n.Children = []node{part("key", fieldpath.Key, t.Key), part("value", fieldpath.Value, t.Value)}
	}
	n.Open = len(n.Children) <= fewChildren
	return n
}

// setOpen folds or unfolds every row.
func setOpen(nodes []node, open bool) {
	for i := range nodes {
		nodes[i].Open = open
		setOpen(nodes[i].Children, open)
	}
}

// namesOnly drops a path's suffixes and backticks, so that lines.sku can stand for lines[].sku.
var namesOnly = strings.NewReplacer(fieldpath.Items, "", fieldpath.Key, "", fieldpath.Value, "", "`", "")

// matches reports whether a word, in lower case, is part of the node's name or of its path.
func (n node) matches(word, path string) bool {
	if !n.Part() && strings.Contains(strings.ToLower(n.Name), word) {
		return true
	}
	if !fieldpath.LooksLike(word) {
		return false
	}
	path = strings.ToLower(path)
	return strings.Contains(path, word) || strings.Contains(namesOnly.Replace(path), word)
}

// prune keeps the rows that match a word, with those above and below them.
func prune(nodes []node, word, parent string) []node {
	kept := nodes[:0]
	for _, n := range nodes {
		path := n.pathUnder(parent)
		if !n.matches(word, path) {
			n.Children = prune(n.Children, word, path)
			n.Open = true
			if len(n.Children) == 0 {
				continue
			}
		}
		kept = append(kept, n)
	}
	return kept
}

// hasNesting reports whether any row can be folded.
func hasNesting(nodes []node) bool {
	return slices.ContainsFunc(nodes, func(n node) bool { return len(n.Children) > 0 })
}

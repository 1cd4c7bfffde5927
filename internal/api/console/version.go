package console

import (
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

type versionPage struct {
	Version     registry.Version
	Ref, Filter string
	Tree        []node
	Downloads   []download
	// Readership is set only for a head.
	Readership readership
}

type download struct {
	Format string
	Losses int
}

// A node is a row of the schema's tree.
type node struct {
	Name, Type, Metadata string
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

func (c *site) version(w http.ResponseWriter, r request) error {
	found, err := c.find(r, "ref")
	if err != nil {
		return err
	}
	s := found.Schema.Parsed
	page := versionPage{Version: found, Ref: found.Ref().String(), Filter: r.query("q")}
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
	page.Tree = fieldNodes(s.Fields)
	for i := range page.Tree {
		page.Tree[i].Roles = roles[s.Fields[i].Name]
	}
	if page.Filter != "" {
		page.Tree = prune(page.Tree, strings.ToLower(page.Filter))
	}
	if found.Number == found.On.Head.Number && !found.On.Deleted() {
		if page.Readership, err = c.markReaders(r, found, page.Tree); err != nil {
			return err
		}
	}
	for _, format := range convert.Targets() {
		_, losses, err := convert.Export(s, format)
		if err != nil {
			return err
		}
		page.Downloads = append(page.Downloads, download{string(format), len(losses)})
	}
	show(c, w, r, http.StatusOK, "version", page.Ref, page)
	return nil
}

func fieldNodes(fields []schema.Field) []node {
	nodes := make([]node, len(fields))
	for i, field := range fields {
		nodes[i] = nodeOf(field.Name, field.FieldSchema)
	}
	return nodes
}

func nodeOf(name string, f schema.FieldSchema) node {
	const fewChildren = 12
	n := node{Name: name, Type: text.Shorten(f.Type.String(), 60), Nullable: f.Nullable}
	if !f.Metadata.IsZero() {
		n.Metadata = text.Shorten(f.Metadata.String(), 400)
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

// prune keeps the fields whose names hold a word, and those around them.
func prune(nodes []node, word string) []node {
	matches := func(n node) bool { return !n.Part() && strings.Contains(strings.ToLower(n.Name), word) }
	for i := range nodes {
		if !matches(nodes[i]) {
			nodes[i].Children, nodes[i].Open = prune(nodes[i].Children, word), true
		}
	}
	return slices.DeleteFunc(nodes, func(n node) bool { return !matches(n) && len(n.Children) == 0 })
}

func (c *site) download(w http.ResponseWriter, r request) error {
	found, err := c.find(r, "ref")
	if err != nil {
		return err
	}
	format := document.Format(r.query("format"))
	exported, _, err := c.Registry.Export(r.Context(), r.caller, found.SchemaID, format)
	if err != nil {
		return err
	}
	name := found.Stream + "." + string(format) + ".json"
	if short, ok := map[document.Format]string{document.Foundry: ".json", document.Avro: ".avsc"}[format]; ok {
		name = found.Stream + short
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = w.Write(append(document.Indent(exported), '\n')) // it fails only if the browser has gone
	return nil
}

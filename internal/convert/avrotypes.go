package convert

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/text/document"
)

// avroTypes is what a reader knows of an Avro file's types. A named type is read again at each use, so
// whatever costs more than it adds to the result is worked out once, and kept here.
type avroTypes struct {
	// named holds the record, enum and fixed types by their full names.
	named map[string]*namedType
	// references holds the two types that a name may stand for: inside its namespace, and outside any.
	references map[*document.Node][2]*namedType
	// unions holds the unions that have many branches.
	unions map[*document.Node]union
	// identities holds those of the types that have been carried as opaque.
	identities map[*document.Node]string
	// checked holds the fields and types whose properties have been reported.
	checked map[*document.Node]bool
}

// A namedType is the definition of a record, enum or fixed, with the namespace around it.
type namedType struct {
	fullName string
	// definition is nil if the name is used but not defined.
	definition *document.Node
	namespace  string
	// open is set while a record's fields are being read.
	open bool
	// disputed names the two included files that define it differently, if two do.
	disputed string
	// file is the included file that defines it, if one does.
	file string
}

// A union is what matters of a list of types.
type union struct {
	nullable bool
	// branches counts the types besides null, and last is the last of them.
	branches int
	last     *document.Node
}

// typeNamed returns the one entry for a full name, which it adds if there is none.
func (a *avroTypes) typeNamed(fullName string) *namedType {
	t := a.named[fullName]
	if t == nil {
		t = &namedType{fullName: fullName}
		a.named[fullName] = t
	}
	return t
}

func qualify(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

// define makes a named type known, and returns its full name and the namespace within it.
func (r *reader) define(n *document.Node, namespace string) (name, inner string) {
	name = r.fullNameOf(n, namespace)
	if name == "" {
		return "", namespace
	}
	t := r.typeNamed(name)
	if t.definition != n {
		r.noteRedefinition(t, n, namespace)
	}
	t.definition, t.namespace = n, namespace
	return name, namespaceOf(name)
}

// defineAll makes every named type known, even one inside a part that is refused or never read.
func (r *reader) defineAll(n *document.Node, namespace string) {
	if n == nil {
		return
	}
	if kind, _ := n.Member("type").AsString(); isNamedKind(kind) {
		_, namespace = r.define(n, namespace)
	}
	for i := range n.Children {
		if child := &n.Children[i]; n.Kind == document.Array || slices.Contains([]string{"type", "fields", "items", "values"}, child.Name) {
			r.defineAll(child, namespace)
		}
	}
}

// resolve returns the type that a name stands for, or nil.
func (r *reader) resolve(at *document.Node, name, namespace string) *namedType {
	candidates, ok := r.references[at]
	if !ok {
		candidates = [2]*namedType{r.typeNamed(qualify(name, namespace)), r.typeNamed(strings.TrimPrefix(name, "."))}
		r.references[at] = candidates
	}
	for _, known := range candidates {
		if known.definition != nil {
			return known
		}
	}
	return nil
}

// definitionOf returns the type that n comes down to, past a null in a union, a wrapper and a name.
func (r *reader) definitionOf(n *document.Node, namespace string) (*document.Node, string) {
	for n != nil {
		kind := r.member(n, "type")
		switch {
		case n.Kind == document.Array && r.unionOf(n).branches == 1:
			n = r.unionOf(n).last
		case kind != nil && (kind.Kind == document.Object || kind.Kind == document.Array):
			n = kind
		default:
			at := cmp.Or(kind, n)
			if name, ok := at.AsString(); ok && r.spend(at, len(namespace)) {
				if known := r.resolve(at, name, namespace); known != nil {
					return known.definition, known.namespace
				}
			}
			return n, namespace
		}
	}
	return nil, namespace
}

// fullNameOf returns the name of a record, enum or fixed, or "" for another type.
func (r *reader) fullNameOf(n *document.Node, namespace string) string {
	name, _ := r.member(n, "name").AsString()
	if own, ok := r.member(n, "namespace").AsString(); ok {
		namespace = own
	}
	if name == "" || !r.spend(n, len(namespace)+len(name)) {
		return ""
	}
	return qualify(name, namespace)
}

func namespaceOf(fullName string) string {
	return fullName[:max(strings.LastIndexByte(fullName, '.'), 0)]
}

func (r *reader) isNull(n *document.Node) bool {
	kind, _ := r.member(n, "type").AsString()
	return kind == "null" || n.Text == "null"
}

func (r *reader) unionOf(n *document.Node) union {
	u, ok := r.unions[n]
	if ok {
		return u
	}
	for i := range n.Children {
		branch := &n.Children[i]
		if r.isNull(branch) {
			u.nullable = true
		} else {
			u.branches++
			u.last = branch
		}
	}
	if len(n.Children) > 2 {
		r.unions[n] = u
	}
	return u
}

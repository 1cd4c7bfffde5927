package convert

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"github.com/streamschema/registry/internal/text/document"
)

// A shape spells out what decides how an Avro type's values are encoded. It leaves out docs, defaults,
// aliases and properties, so that editing those changes no digest.
type shape struct {
	*reader
	out strings.Builder
	// seen has the named types that have been spelled out already, and is nil to spell out only the first.
	seen  map[string]bool
	named int
	// bare leaves out records' names and what gives values a meaning, and so spells only the bytes.
	bare bool
}

// identityOf returns the shape of a type with all the types that it uses.
func (r *reader) identityOf(n *document.Node, namespace string) string {
	identity, ok := r.identities[n]
	if !ok && r.opaque { // nothing else looks at it
		s := shape{reader: r, seen: map[string]bool{}}
		s.write(n, namespace)
		digest := sha256.Sum256([]byte(s.out.String()))
		identity = string(digest[:])
		r.identities[n] = identity
	}
	return identity
}

// layoutOf returns a digest that two types share only if they write the same values as the same bytes.
func (r *reader) layoutOf(n *document.Node) [sha256.Size]byte {
	s := shape{reader: r, seen: map[string]bool{}, bare: true}
	s.write(n, "")
	return sha256.Sum256([]byte(s.out.String()))
}

// usedBy returns the full names of the types that a type is, holds or refers to.
func (r *reader) usedBy(n *document.Node) map[string]bool {
	s := shape{reader: r, seen: map[string]bool{}}
	s.write(n, "")
	return s.seen
}

// ownShape returns the shape of a named type, with only the names of those that it uses.
func (r *reader) ownShape(n *document.Node, namespace string) string {
	s := shape{reader: r}
	s.write(n, namespace)
	return s.out.String()
}

func (s *shape) word(at *document.Node, word string) {
	if s.spend(at, len(word)+1) {
		s.out.WriteString(strconv.Quote(word))
	}
}

func (s *shape) write(n *document.Node, namespace string) {
	if n == nil || !s.spend(n, 1+len(namespace)) {
		return
	}
	kind := s.member(n, "type")
	switch {
	case n.Kind == document.Array:
		s.out.WriteByte('[')
		for i := range n.Children {
			s.write(&n.Children[i], namespace)
		}
		s.out.WriteByte(']')
	case kind == nil:
		s.reference(n, namespace)
	case isNamedKind(kind.Text):
		s.definition(n, kind.Text, namespace)
	default:
		s.write(kind, namespace)
		s.write(s.member(n, "items"), namespace)
		s.write(s.member(n, "values"), namespace)
		s.parameters(n)
	}
}

func isNamedKind(kind string) bool {
	return slices.Contains([]string{"record", "error", "enum", "fixed"}, kind)
}

func (s *shape) reference(n *document.Node, namespace string) {
	builtIn := slices.Contains([]string{"null", "boolean", "int", "long", "float", "double", "bytes", "string", "array", "map"}, n.Text)
	if builtIn {
		s.word(n, n.Text)
	} else if known := s.resolve(n, n.Text, namespace); known != nil {
		s.write(known.definition, known.namespace)
	} else {
		s.word(n, qualify(n.Text, namespace))
	}
}

func (s *shape) definition(n *document.Node, kind, namespace string) {
	name := s.fullNameOf(n, namespace)
	if !s.bare || s.seen[name] {
		s.word(n, name)
	}
	s.named++
	if s.seen[name] || s.seen == nil && s.named > 1 {
		return
	}
	if s.seen != nil {
		s.seen[name] = true
	}
	s.word(n, kind)
	s.out.WriteByte('{')
	for _, symbol := range childrenOf(s.member(n, "symbols")) {
		s.word(n, symbol.Text)
	}
	fields := childrenOf(s.member(n, "fields"))
	for i := range fields {
		fieldName, _ := s.member(&fields[i], "name").AsString()
		s.word(n, fieldName)
		s.write(s.member(&fields[i], "type"), namespaceOf(name))
	}
	s.parameters(n)
	s.out.WriteByte('}')
}

func (s *shape) parameters(n *document.Node) {
	for _, name := range []string{"size", "logicalType", "precision", "scale", "connect.name"} {
		if value := s.member(n, name); value != nil && (!s.bare || name == "size") {
			s.word(n, name+"="+value.Text)
		}
	}
	// Kafka Connect's converter may give a decimal's scale only among its own parameters.
	if scale := s.member(s.member(n, "connect.parameters"), "scale"); scale != nil && s.member(n, "scale") == nil && !s.bare {
		s.word(n, "scale="+scale.Text)
	}
}

func childrenOf(n *document.Node) []document.Node {
	if n == nil {
		return nil
	}
	return n.Children
}

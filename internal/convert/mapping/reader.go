// Package mapping has what the formats share: a reader and a writer that report findings by path, and
// the rules for types and defaults that have no exact counterpart.
package mapping

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/streamschema/registry/internal/convert/node"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/schematree"
	"github.com/streamschema/registry/schema"
)

// Reader walks a source. Where it refuses a type it returns nil, and goes on to find the other faults.
type Reader struct {
	Reporter
	Settings
	Origin Origin
	// Encoding is that of the type which was just read, until its field takes it; see [Reader.Encoded].
	Encoding string
	// spent estimates the size of the result. Named types can make that far larger than the source.
	spent int
	// members holds the results of searches in wide objects.
	members map[memberOf]*document.Node
}

// Settings say how to read a source. The first four are as in convert.Options.
type Settings struct {
	Format               document.Format
	Opaque, NoReferences bool
	Include              []Included
	// KeyGiven is set if the user's key overrules the source's.
	KeyGiven bool
	// Nesting is the number of levels of Avro that are written out before the rest is carried as opaque.
	Nesting int
	// WantsLayout asks for [Origin.Layout].
	WantsLayout bool
}

// Included is another file of Avro, whose named types a schema may use.
type Included struct {
	Name string
	Text []byte
}

// Origin is what a format has learned of its source, besides the schema.
type Origin struct {
	// IsChangeLog is set if Debezium seems to have made the source.
	IsChangeLog bool
	// IsKey and IsValue are set if the source is known to describe that part of a Kafka message.
	IsKey, IsValue bool
	// IsEnvelope is set if the row was in Debezium's envelope. SourceFields are those of its member "source".
	IsEnvelope   bool
	SourceFields []schema.Field
	// ReusesTypes is set once an Avro type has been used by its name.
	ReusesTypes bool
	// Layout is a digest that two Avro schemas share only if they write the same values as the same bytes.
	Layout [sha256.Size]byte
}

// IsByDebezium reports whether the source is a key or a value as Debezium names them.
func (o Origin) IsByDebezium() bool { return o.IsChangeLog && (o.IsKey || o.IsValue) }

type memberOf struct {
	object *document.Node
	name   string
}

// Member is [document.Node.Member] for a part that may be read many times, as an Avro named type is
// at each use. It searches a wide object only once for each name.
func (r *Reader) Member(n *document.Node, name string) *document.Node {
	const wide = 32
	if n == nil || len(n.Children) < wide {
		return n.Member(name)
	}
	found, ok := r.members[memberOf{n, name}]
	if !ok {
		if r.members == nil {
			r.members = map[memberOf]*document.Node{}
		}
		found = n.Member(name)
		r.members[memberOf{n, name}] = found
	}
	return found
}

// Release drops the reader's pointers into the source's tree, so that the tree can be collected.
func (r *Reader) Release() { r.members = nil }

// Bounds on a walk, well past those of a valid schema.
const (
	maxSpent = 8 << 20
	maxDepth = 64
	// costOfType is less than any type takes in canonical form.
	costOfType = 48
)

// Spend adds to the estimated size of the result, and reports whether that is still within the limits.
func (r *Reader) Spend(at *document.Node, bytes int) bool {
	if r.spent > maxSpent || r.Faults > MaxListed {
		return false
	}
	r.spent += bytes
	if r.spent > maxSpent || len(r.Trail) > maxDepth {
		r.spent = maxSpent + 1
		r.Report(TooLarge, at, "the schema is too large or too deep, once its named types are written out", "split the stream")
	}
	return r.spent <= maxSpent
}

// Required returns a member, or reports that it is missing.
func (r *Reader) Required(n *document.Node, member string) *document.Node {
	found := r.Member(n, member)
	if found == nil && n != nil {
		r.Report(Malformed, n, fmt.Sprintf("%s needs the member %q here", r.Format.Describe(), member), "check the file, or name its format with --from")
	}
	return found
}

// Expect reports whether a node is there and of this kind. Only the wrong kind is a finding.
func (r *Reader) Expect(n *document.Node, kind document.Kind) bool {
	if n == nil {
		return false
	}
	_, isText := n.AsString()
	if n.Kind == kind || isText && kind == document.String {
		return true
	}
	r.Report(Malformed, n, fmt.Sprintf("expected %v, found %v", kind, n.Kind), "")
	return false
}

// Text reads an optional string.
func (r *Reader) Text(n *document.Node) string {
	if !r.Expect(n, document.String) {
		return ""
	}
	return n.Text
}

// Texts reads an optional list of strings.
func (r *Reader) Texts(list *document.Node) (texts []string) {
	if r.Expect(list, document.Array) {
		texts = slices.Grow(texts, len(list.Children))
		for i := 0; i < len(list.Children) && r.Faults <= MaxListed; i++ {
			texts = append(texts, r.Text(&list.Children[i]))
		}
	}
	return texts
}

// Flag reads an optional boolean.
func (r *Reader) Flag(n *document.Node, ifAbsent bool) bool {
	if !r.Expect(n, document.Bool) {
		return ifAbsent
	}
	return n.IsTrue()
}

// Number reads an optional whole number, which Kafka Connect writes as a string.
func (r *Reader) Number(n *document.Node) *int {
	if n == nil {
		return nil
	}
	value, err := parseWholeNumber(n.Text)
	if err != nil {
		r.Report(Malformed, n, "expected a whole number, found "+text.Quote(n.Text), "")
	}
	return new(int(value))
}

// IsWholeNumber reports whether n is there, and [Reader.Number] would take it.
func IsWholeNumber(n *document.Node) bool {
	_, err := parseWholeNumber(cmp.Or(n, new(document.Node)).Text)
	return err == nil
}

func parseWholeNumber(written string) (int64, error) {
	const longest = 100 // as for any number; a longer one is cut, and so fails to parse
	return strconv.ParseInt(text.Shorten(written, longest), 10, 32)
}

// ReadFunc reads one field, or what an array or a map holds.
type ReadFunc func(*Reader, *document.Node) schema.FieldSchema

// OriginalName is the member in which our Avro keeps a field's name, if Avro does not allow that name.
const OriginalName = "streamschema.name"

// Fields reads a list of fields, which have their names under the given member.
func (r *Reader) Fields(list *document.Node, nameMember string, read ReadFunc) (fields []schema.Field) {
	if !r.Expect(list, document.Array) {
		return nil
	}
	for i := range list.Children {
		n := &list.Children[i]
		if !r.Spend(n, costOfType) || !r.Expect(n, document.Object) {
			continue
		}
		name := r.Text(r.Required(n, nameMember))
		if original := r.Member(n, OriginalName); original != nil {
			name = r.Text(original)
		}
		r.Spend(n, len(name))
		r.Trail.EnterField(name, i)
		fields = append(fields, schema.Field{Name: name, FieldSchema: r.WithEncoding(read(r, n))})
		r.Trail.Leave()
	}
	return fields
}

// Inner reads an array's items, or a map's key or value. n is nil if [Reader.Required] has missed it.
func (r *Reader) Inner(suffix string, n *document.Node, read ReadFunc) schema.FieldSchema {
	r.Trail.Enter(suffix)
	defer r.Trail.Leave()
	if n == nil || !r.Spend(n, costOfType) {
		return schema.FieldSchema{}
	}
	return r.WithEncoding(read(r, n))
}

// Metadata reads an optional object, or a string that holds one.
func (r *Reader) Metadata(n *document.Node) schema.Metadata {
	if n == nil || !r.Spend(n, 0) {
		return schema.Metadata{}
	}
	size := len(n.Text)
	if n.Kind != document.String {
		size = len(n.AppendJSON(nil))
	}
	if !r.Spend(n, size) {
		return schema.Metadata{}
	}
	m, err := parseMetadata(n)
	if err != nil {
		r.Report(Unsupported, n, "the metadata would make an "+err.Error(), "")
	}
	return m
}

func parseMetadata(n *document.Node) (schema.Metadata, error) {
	if n.Kind == document.String {
		return schema.ParseMetadata(n.Text)
	}
	parsed, err := schematree.ParseMetadata(n)
	m, _ := parsed.(schema.Metadata)
	return m, err
}

// DocMetadata returns a doc, which may be nil, as metadata.
func (r *Reader) DocMetadata(doc *document.Node) schema.Metadata {
	if doc == nil {
		return schema.Metadata{}
	}
	return r.Metadata(new(node.Object(node.Member("doc", *doc))))
}

package convert

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/schematree"
	"github.com/streamschema/registry/schema"
)

// A reader walks a source. Where it refuses a type it returns nil, and goes on to find the rest.
type reader struct {
	reporter
	format               document.Format
	noReferences, opaque bool
	// keyGiven is set if the options overrule the source's key.
	keyGiven bool
	// nesting is the number of levels of Avro that are written out before the rest is carried as opaque.
	nesting int
	// reusesTypes is set once an Avro type has been used by its name.
	reusesTypes bool
	// encoding is that of the type which was just read, until its field takes it; see [reader.encoded].
	encoding string
	// cdc is as much as the source says of CDC, or nil if it has none.
	cdc *schema.CDC
	// enveloped is set for a Debezium schema whose row is under after. sourceFields are those of its source.
	enveloped    bool
	sourceFields []schema.Field
	// isValue is set for what Debezium sends as a message's value, and so is no key.
	isValue bool
	// isKey is set for a schema whose name says that it is a key's.
	isKey bool
	// layout is that of an Avro source, if wantsLayout is set; see [reader.layoutOf].
	wantsLayout bool
	layout      [sha256.Size]byte
	// ours is set for our own Avro.
	ours bool
	// included are the other files of Avro, and including is the name of the one that is being read.
	included  []Included
	including string
	// changeLog is set for a source that Debezium seems to have made.
	changeLog bool
	// spent estimates the size of the result. Named types can make that far larger than the source.
	spent int
	avroTypes
	// members holds the results of searches in wide objects.
	members map[memberOf]*document.Node
}

type memberOf struct {
	object *document.Node
	name   string
}

// member is [document.Node.Member] for a part that may be read many times, as an Avro named type is
// at each use. It searches a wide object only once for each name.
func (r *reader) member(n *document.Node, name string) *document.Node {
	const wide = 32
	if n == nil || len(n.Children) < wide {
		return n.Member(name)
	}
	found, ok := r.members[memberOf{n, name}]
	if !ok {
		found = n.Member(name)
		r.members[memberOf{n, name}] = found
	}
	return found
}

// Bounds on a walk, well past those of a valid schema.
const (
	maxSpent = 8 << 20
	maxDepth = 64
	// maxNesting is that of a valid schema.
	maxNesting = 20
	// costOfType is less than any type takes in canonical form.
	costOfType = 48
)

// spend adds to the estimated size of the result, and reports whether that is still within the limits.
func (r *reader) spend(at *document.Node, bytes int) bool {
	if r.spent > maxSpent || r.faults > maxListed {
		return false
	}
	r.spent += bytes
	if r.spent > maxSpent || len(r.trail) > maxDepth {
		r.spent = maxSpent + 1
		r.report(tooLarge, at, "the schema is too large or too deep, once its named types are written out", "split the stream")
	}
	return r.spent <= maxSpent
}

// lossy warns, and returns the type that is used instead.
func (r *reader) lossy(at *document.Node, what string, instead schema.Type, lost string) schema.Type {
	r.report(loss, at, fmt.Sprintf("%s becomes %v: %s", what, instead, lost), "")
	return instead
}

// Losses that several formats have.
const (
	lostMicros   = "digits past the millisecond are lost, and values must be rescaled"
	lostZone     = "it has no time zone, and is taken as UTC"
	lostTime     = "there is no type for a time of day, so it stays a plain count"
	lostDuration = "there is no type for a duration, so it stays a plain count"
	lostValues   = "its values are no longer restricted"
)

func (r *reader) refuse(at *document.Node, what, hint string) schema.Type {
	r.report(unsupported, at, what+" has no counterpart in a stream schema", hint)
	return nil
}

// required returns a member, or reports that it is missing.
func (r *reader) required(n *document.Node, member string) *document.Node {
	found := r.member(n, member)
	if found == nil && n != nil {
		r.report(malformed, n, fmt.Sprintf("%s needs the member %q here", r.format.Describe(), member), "check the file, or name its format with --from")
	}
	return found
}

// expect reports whether a node is there and of this kind. Only the wrong kind is a finding.
func (r *reader) expect(n *document.Node, kind document.Kind) bool {
	if n == nil {
		return false
	}
	_, isText := n.AsString()
	if n.Kind == kind || isText && kind == document.String {
		return true
	}
	r.report(malformed, n, fmt.Sprintf("expected %v, found %v", kind, n.Kind), "")
	return false
}

func (r *reader) text(n *document.Node) string {
	if !r.expect(n, document.String) {
		return ""
	}
	return n.Text
}

func (r *reader) texts(list *document.Node) (texts []string) {
	if r.expect(list, document.Array) {
		texts = slices.Grow(texts, len(list.Children))
		for i := 0; i < len(list.Children) && r.faults <= maxListed; i++ {
			texts = append(texts, r.text(&list.Children[i]))
		}
	}
	return texts
}

func (r *reader) flag(n *document.Node, ifAbsent bool) bool {
	if !r.expect(n, document.Bool) {
		return ifAbsent
	}
	return n.IsTrue()
}

// number reads an optional whole number, which Kafka Connect writes as a string.
func (r *reader) number(n *document.Node) *int {
	if n == nil {
		return nil
	}
	value, err := parseWholeNumber(n.Text)
	if err != nil {
		r.report(malformed, n, "expected a whole number, found "+text.Quote(n.Text), "")
	}
	return new(int(value))
}

func parseWholeNumber(written string) (int64, error) {
	const longest = 100 // as for any number; a longer one is cut, and so fails to parse
	return strconv.ParseInt(text.Shorten(written, longest), 10, 32)
}

func isWholeNumber(n *document.Node) bool {
	if n == nil {
		return false
	}
	_, err := parseWholeNumber(n.Text)
	return err == nil
}

func (r *reader) decimal(at *document.Node, d schema.Decimal) schema.Type {
	if precision, scale := d.Digits(); precision < 1 || precision > 38 || scale < 0 || scale > precision {
		return r.oddDecimal(at, precision, scale)
	}
	return d
}

// oddDecimal maps a decimal whose digits are out of our range. Postgres allows a scale below zero, or
// above the precision, and such values may still fit.
func (r *reader) oddDecimal(at *document.Node, precision, scale int) schema.Type {
	source := fmt.Sprintf("decimal(%d,%d)", precision, scale)
	digits := max(precision, scale, precision-scale)
	if precision < 1 || digits > 38 {
		return r.carry(at, source, source, "narrow it to at most 38 digits")
	}
	if scale > precision {
		return r.lossy(at, source, schema.NewDecimal(digits, scale), "its values are no longer restricted")
	}
	return r.encoded(r.lossy(at, source, schema.NewDecimal(digits, 0), "its values must be rescaled"), source)
}

// fields reads a list of fields, which have their names under the given member.
func (r *reader) fields(list *document.Node, nameMember string, read func(*document.Node) schema.FieldSchema) (fields []schema.Field) {
	if !r.expect(list, document.Array) {
		return nil
	}
	for i := range list.Children {
		n := &list.Children[i]
		if !r.spend(n, costOfType) || !r.expect(n, document.Object) {
			continue
		}
		name := r.text(r.required(n, nameMember))
		if original := r.member(n, avroProperty+"name"); original != nil {
			name = r.text(original)
		}
		r.spend(n, len(name))
		r.trail.EnterField(name, i)
		fields = append(fields, schema.Field{Name: name, FieldSchema: r.withEncoding(read(n))})
		r.trail.Leave()
	}
	return fields
}

// inner reads an array's items, or a map's key or value. A nil node has been reported.
func (r *reader) inner(suffix string, n *document.Node, read func(*document.Node) schema.FieldSchema) schema.FieldSchema {
	r.trail.Enter(suffix)
	defer r.trail.Leave()
	if n == nil || !r.spend(n, costOfType) {
		return schema.FieldSchema{}
	}
	return r.withEncoding(read(n))
}

// metadata reads an optional object, or a string that holds one.
func (r *reader) metadata(n *document.Node) schema.Metadata {
	if n == nil || !r.spend(n, 0) {
		return schema.Metadata{}
	}
	size := len(n.Text)
	if n.Kind != document.String {
		size = len(n.AppendJSON(nil))
	}
	if !r.spend(n, size) {
		return schema.Metadata{}
	}
	m, err := parseMetadata(n)
	if err != nil {
		r.report(unsupported, n, "the metadata would make an "+err.Error(), "")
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

// docMetadata returns a doc, which may be nil, as metadata.
func (r *reader) docMetadata(doc *document.Node) schema.Metadata {
	if doc == nil {
		return schema.Metadata{}
	}
	return r.metadata(new(object(member("doc", *doc))))
}

// primitiveNamed returns the primitive type with this name in a stream schema, or nil.
func primitiveNamed(name string) schema.Type {
	for p := schema.Boolean; p <= schema.Timestamp; p++ {
		if p.String() == name {
			return p
		}
	}
	return nil
}

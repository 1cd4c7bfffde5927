package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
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
}

// A namedType is the definition of a record, enum or fixed, with the namespace around it.
type namedType struct {
	fullName string
	// definition is nil if the name is used but not defined.
	definition *document.Node
	namespace  string
	// open is set while a record's fields are being read.
	open bool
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

func (r *reader) avro(root *document.Node) *schema.Schema {
	r.avroTypes = avroTypes{
		named:      map[string]*namedType{},
		references: map[*document.Node][2]*namedType{},
		unions:     map[*document.Node]union{},
	}
	r.defineAll(root, "")
	// A list at the top defines types for the last one, which is the stream's.
	for root.Kind == document.Array && len(root.Children) > 0 {
		if len(root.Children) > 1 {
			r.report(loss, root, fmt.Sprintf("the file has %d types at its top, and the last is taken for the stream's", len(root.Children)), "")
		}
		root = &root.Children[len(root.Children)-1]
	}
	for inner := root.Member("type"); inner != nil && inner.Kind == document.Object; inner = root.Member("type") {
		root = inner
	}
	top, ok := r.avroType(root, "").Type.(schema.Struct)
	if !ok {
		r.report(unsupported, root, "a stream's records have fields, so its Avro schema must be a record", "wrap the type in a record")
		return nil
	}
	deletion, ordering := root.Member(avroProperty+"deletionFieldName"), root.Member(avroProperty+"orderingFieldName")
	if deletion != nil || ordering != nil {
		r.cdc = &schema.CDC{DeletionFieldName: r.text(deletion), OrderingFieldName: r.text(ordering)}
	}
	r.changeLog = slices.ContainsFunc(top.Fields, func(f schema.Field) bool { return f.Name == "__deleted" }) ||
		strings.HasSuffix(r.text(root.Member("connect.name")), ".Envelope")
	return &schema.Schema{Fields: top.Fields, KeyFieldNames: r.texts(root.Member(avroProperty + "keyFieldNames"))}
}

func qualify(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

// define makes a named type known, and returns its full name and the namespace within it.
func (r *reader) define(n *document.Node, namespace string) (name, inner string) {
	name, ok := r.member(n, "name").AsString()
	if !ok {
		return "", namespace
	}
	if inner, ok = r.member(n, "namespace").AsString(); !ok {
		inner = namespace
	}
	if !r.spend(n, len(inner)+len(name)) {
		return "", namespace
	}
	name = qualify(name, inner)
	t := r.typeNamed(name)
	t.definition, t.namespace = n, namespace
	return name, name[:max(strings.LastIndexByte(name, '.'), 0)]
}

// defineAll makes every named type known, even one inside a part that is refused or never read.
func (r *reader) defineAll(n *document.Node, namespace string) {
	if n == nil {
		return
	}
	if kind, _ := n.Member("type").AsString(); slices.Contains([]string{"record", "error", "enum", "fixed"}, kind) {
		_, namespace = r.define(n, namespace)
	}
	for i := range n.Children {
		if child := &n.Children[i]; n.Kind == document.Array || slices.Contains([]string{"type", "fields", "items", "values"}, child.Name) {
			r.defineAll(child, namespace)
		}
	}
}

func (r *reader) avroType(n *document.Node, namespace string) schema.FieldSchema {
	if n == nil || !r.spend(n, 1+len(namespace)) {
		return schema.FieldSchema{}
	}
	if n.Kind == document.Array {
		return r.avroUnion(n, namespace)
	}
	kind := n
	if n.Kind == document.Object {
		kind = r.required(n, "type")
		if kind == nil || kind.Kind == document.Object || kind.Kind == document.Array {
			return r.avroType(kind, namespace)
		}
	}
	name := r.text(kind)
	inner := func(n *document.Node) schema.FieldSchema { return r.avroType(n, namespace) }
	var f schema.FieldSchema
	switch name {
	case "record", "error":
		f.Type = r.avroRecord(n, namespace)
	case "enum":
		f.Type = r.lossy(n, "an enum", schema.String, lostValues)
	case "array":
		f.Type = r.avroArray(n, r.inner(fieldpath.Items, r.required(n, "items"), inner))
	case "map":
		value := r.inner(fieldpath.Value, r.required(n, "values"), inner)
		value.Metadata = r.metadata(r.member(n, avroProperty+"valueMetadata"))
		f.Type = schema.Map{Key: schema.FieldSchema{Type: schema.String, Metadata: r.metadata(r.member(n, avroProperty+"keyMetadata"))}, Value: value}
	case "null":
		r.refuse(n, "the type null", "remove the field, which can hold no value")
	case "fixed", "boolean", "int", "long", "float", "double", "bytes", "string":
		f.Type = r.avroScalar(n, name)
	default:
		return r.avroReference(kind, name, namespace)
	}
	return f
}

func (r *reader) avroReference(at *document.Node, name, namespace string) schema.FieldSchema {
	if r.noReferences {
		r.report(unsupported, at, "the type "+text.Quote(name)+" is used by name", "write it out")
		return schema.FieldSchema{}
	}
	candidates, ok := r.references[at]
	if !ok {
		candidates = [2]*namedType{r.typeNamed(qualify(name, namespace)), r.typeNamed(name)}
		r.references[at] = candidates
	}
	for _, known := range candidates {
		if known.open {
			return schema.FieldSchema{Type: r.refuse(at, "the recursive record "+text.Quote(known.fullName), "unroll it to a fixed depth, or carry it as a string of JSON")}
		}
		if known.definition != nil {
			return r.avroType(known.definition, known.namespace)
		}
	}
	r.report(malformed, at, text.Quote(name)+" is neither an Avro type nor one that this file defines", "put the definition of a referenced type in the file")
	return schema.FieldSchema{}
}

func (r *reader) avroUnion(n *document.Node, namespace string) (f schema.FieldSchema) {
	u := r.unionOf(n)
	if u.branches != 1 {
		r.refuse(n, "a union of "+text.Count(u.branches, "type")+" besides null", "use a struct with a nullable field for each type")
		return f
	}
	f = r.avroType(u.last, namespace)
	f.Nullable = f.Nullable || u.nullable
	return f
}

func (r *reader) unionOf(n *document.Node) union {
	u, ok := r.unions[n]
	if ok {
		return u
	}
	for i := range n.Children {
		branch := &n.Children[i]
		if kind, _ := r.member(branch, "type").AsString(); kind == "null" || branch.Text == "null" {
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

func (r *reader) avroRecord(n *document.Node, namespace string) schema.Type {
	name, inner := r.define(n, namespace)
	t := r.typeNamed(name)
	t.open = true
	defer func() { t.open = false }()
	return schema.Struct{Fields: r.fields(r.required(n, "fields"), "name", func(field *document.Node) schema.FieldSchema {
		f := r.avroType(r.required(field, "type"), inner)
		if misplaced := r.member(field, "logicalType"); misplaced != nil {
			r.report(loss, misplaced, "a logicalType on a field means nothing to Avro, and is dropped", "move it into the field's type")
		}
		f.Metadata = r.docMetadata(field)
		if r.member(field, avroProperty+"metadata") != nil {
			f.Metadata = r.metadata(r.member(field, avroProperty+"metadata"))
		}
		r.reportDropped(field, f.Metadata)
		return f
	})}
}

func (r *reader) avroArray(n *document.Node, items schema.FieldSchema) schema.Type {
	ours, _ := r.member(n, avroProperty+"type").AsString()
	if entry, ok := items.Type.(schema.Struct); ok && ours == "map" && len(entry.Fields) == 2 {
		return schema.Map{Key: entry.Fields[0].FieldSchema, Value: entry.Fields[1].FieldSchema}
	}
	items.Metadata = r.metadata(r.member(n, avroProperty+"itemsMetadata"))
	return schema.Array{Items: items}
}

func (r *reader) avroScalar(n *document.Node, name string) schema.Type {
	base := primitiveNamed(name)
	switch narrow, _ := cmp.Or(r.member(n, avroProperty+"type"), r.member(n, "connect.type")).AsString(); {
	case name == "int" && (narrow == "byte" || narrow == "int8"):
		base = schema.Byte
	case name == "int" && (narrow == "short" || narrow == "int16"):
		base = schema.Short
	case name == "int":
		base = schema.Integer
	case name == "bytes", name == "fixed":
		base = schema.Binary
	}
	const longest = 200 // more than a message shows
	logical := text.Shorten(r.text(r.member(n, "logicalType")), longest)
	switch logical + " " + name {
	case " fixed":
		return r.lossy(n, "fixed", base, "its length is no longer fixed")
	case " " + name: // Kafka Connect's converter may have left a meaning of its own
		return r.connectSemantic(n, r.text(r.member(n, "connect.name")), base)
	case "date int":
		return schema.Date
	case "timestamp-millis long":
		return schema.Timestamp
	case "timestamp-micros long", "timestamp-nanos long":
		return r.lossy(n, logical, schema.Timestamp, lostMicros)
	case "local-timestamp-millis long":
		return r.lossy(n, logical, schema.Timestamp, lostZone)
	case "local-timestamp-micros long", "local-timestamp-nanos long":
		return r.lossy(n, logical, schema.Timestamp, lostZone+"; "+lostMicros)
	case "time-millis int", "time-micros long":
		return r.lossy(n, logical, base, lostTime)
	case "big-decimal bytes":
		return r.refuse(n, "big-decimal, which has no fixed scale,", "use a decimal with a precision and a scale, or a string")
	case "decimal bytes", "decimal fixed":
		d := schema.Decimal{Precision: r.number(r.required(n, "precision")), Scale: r.number(r.member(n, "scale"))}
		if d.Scale == nil {
			d.Scale = new(0)
		}
		if r.member(n, avroProperty+"precisionOmitted").IsTrue() {
			d.Precision = nil
		}
		if r.member(n, avroProperty+"scaleOmitted").IsTrue() {
			d.Scale = nil
		}
		return r.decimal(n, d)
	}
	return r.lossy(n, "the logical type "+text.Quote(logical), base, "its meaning is dropped")
}

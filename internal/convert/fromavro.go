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

// A namedType is the definition of a record, enum or fixed, with the namespace around it.
type namedType struct {
	definition *document.Node
	namespace  string
}

func (r *reader) avro(root *document.Node) *schema.Schema {
	r.named, r.open = map[string]namedType{}, map[string]bool{}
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
	name, ok := n.Member("name").AsString()
	if !ok {
		return "", namespace
	}
	if inner, ok = n.Member("namespace").AsString(); !ok {
		inner = namespace
	}
	r.spend(n, len(inner)+len(name))
	name = qualify(name, inner)
	r.named[name] = namedType{n, namespace}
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
		value.Metadata = r.metadata(n.Member(avroProperty + "valueMetadata"))
		f.Type = schema.Map{Key: schema.FieldSchema{Type: schema.String, Metadata: r.metadata(n.Member(avroProperty + "keyMetadata"))}, Value: value}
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
	for _, full := range []string{qualify(name, namespace), name} {
		if r.open[full] {
			return schema.FieldSchema{Type: r.refuse(at, "the recursive record "+text.Quote(full), "unroll it to a fixed depth, or carry it as a string of JSON")}
		}
		if known, ok := r.named[full]; ok {
			return r.avroType(known.definition, known.namespace)
		}
	}
	r.report(malformed, at, text.Quote(name)+" is neither an Avro type nor one that this file defines", "put the definition of a referenced type in the file")
	return schema.FieldSchema{}
}

func (r *reader) avroUnion(n *document.Node, namespace string) (f schema.FieldSchema) {
	var branches []*document.Node
	nullable := false
	for i := range n.Children {
		branch := &n.Children[i]
		if kind, _ := branch.Member("type").AsString(); kind == "null" || branch.Text == "null" {
			nullable = true
		} else {
			branches = append(branches, branch)
		}
	}
	if len(branches) != 1 {
		r.refuse(n, "a union of "+text.Count(len(branches), "type")+" besides null", "use a struct with a nullable field for each type")
		return f
	}
	f = r.avroType(branches[0], namespace)
	f.Nullable = f.Nullable || nullable
	return f
}

func (r *reader) avroRecord(n *document.Node, namespace string) schema.Type {
	name, inner := r.define(n, namespace)
	r.open[name] = true
	defer delete(r.open, name)
	return schema.Struct{Fields: r.fields(r.required(n, "fields"), "name", func(field *document.Node) schema.FieldSchema {
		f := r.avroType(r.required(field, "type"), inner)
		if misplaced := field.Member("logicalType"); misplaced != nil {
			r.report(loss, misplaced, "a logicalType on a field means nothing to Avro, and is dropped", "move it into the field's type")
		}
		f.Metadata = r.docMetadata(field)
		if field.Member(avroProperty+"metadata") != nil {
			f.Metadata = r.metadata(field.Member(avroProperty + "metadata"))
		}
		return f
	})}
}

func (r *reader) avroArray(n *document.Node, items schema.FieldSchema) schema.Type {
	ours, _ := n.Member(avroProperty + "type").AsString()
	if entry, ok := items.Type.(schema.Struct); ok && ours == "map" && len(entry.Fields) == 2 {
		return schema.Map{Key: entry.Fields[0].FieldSchema, Value: entry.Fields[1].FieldSchema}
	}
	items.Metadata = r.metadata(n.Member(avroProperty + "itemsMetadata"))
	return schema.Array{Items: items}
}

func (r *reader) avroScalar(n *document.Node, name string) schema.Type {
	base := primitiveNamed(name)
	switch narrow, _ := cmp.Or(n.Member(avroProperty+"type"), n.Member("connect.type")).AsString(); {
	case name == "int" && (narrow == "byte" || narrow == "int8"):
		base = schema.Byte
	case name == "int" && (narrow == "short" || narrow == "int16"):
		base = schema.Short
	case name == "int":
		base = schema.Integer
	case name == "bytes", name == "fixed":
		base = schema.Binary
	}
	logical := r.text(n.Member("logicalType"))
	switch logical + " " + name {
	case " fixed":
		return r.lossy(n, "fixed", base, "its length is no longer fixed")
	case " " + name: // Kafka Connect's converter may have left a meaning of its own
		return r.connectSemantic(n, r.text(n.Member("connect.name")), base)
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
		d := schema.Decimal{Precision: r.number(r.required(n, "precision")), Scale: r.number(n.Member("scale"))}
		if d.Scale == nil {
			d.Scale = new(0)
		}
		if n.Member(avroProperty + "precisionOmitted").IsTrue() {
			d.Precision = nil
		}
		if n.Member(avroProperty + "scaleOmitted").IsTrue() {
			d.Scale = nil
		}
		return r.decimal(n, d)
	}
	return r.lossy(n, "the logical type "+text.Quote(logical), base, "its meaning is dropped")
}

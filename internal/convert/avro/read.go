// Package avro reads any Avro schema, and writes ours.
package avro

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/convert/connect"
	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// A reader reads one Avro schema.
type reader struct {
	in    *mapping.Reader
	types types
	// isOurs is set for the Avro that [Write] makes.
	isOurs bool
	// checked holds the fields and types whose properties have been reported.
	checked map[*document.Node]bool
}

func newReader(in *mapping.Reader) *reader {
	known := types{
		in:         in,
		named:      map[string]*namedType{},
		references: map[*document.Node][2]*namedType{},
		unions:     map[*document.Node]union{},
		identities: map[*document.Node]string{},
	}
	return &reader{in: in, types: known, checked: map[*document.Node]bool{}}
}

// Read reads a record. Of Debezium's envelope, it returns the row.
func Read(in *mapping.Reader, root *document.Node) *schema.Schema {
	r := newReader(in)
	r.types.include(in.Include)
	r.types.defineAll(root, "")
	if in.WantsLayout {
		in.Origin.Layout = r.types.layoutOf(root)
	}
	if root = r.streamType(root); root == nil {
		return nil
	}
	name := r.types.fullNameOf(root, "")
	connectName := in.Text(root.Member("connect.name"))
	r.isOurs = name == "streamschema.Record"
	in.Origin.IsChangeLog = connectName != ""
	connect.NoteName(in, cmp.Or(connectName, name))
	if row, isEnvelope := r.envelope(root, name); isEnvelope {
		return row
	}

	top, ok := r.dataType(root, "").Type.(schema.Struct)
	if !ok {
		in.Report(mapping.Unsupported, root, "a stream's records have fields, so its Avro schema must be a record", "wrap the type in a record")
		return nil
	}
	s := &schema.Schema{Fields: top.Fields}
	deletion, ordering := root.Member(ourPrefix+"deletionFieldName"), root.Member(ourPrefix+"orderingFieldName")
	if deletion != nil || ordering != nil {
		s.CDC = &schema.CDC{DeletionFieldName: in.Text(deletion), OrderingFieldName: in.Text(ordering)}
	}
	in.Origin.IsChangeLog = in.Origin.IsChangeLog || connect.IsFlattened(top.Fields)
	s.KeyFieldNames = in.Texts(root.Member(ourPrefix + "keyFieldNames"))
	return s
}

// streamType returns the stream's type, or nil if it is refused. A list at the top may define types for its
// last one. If that does not use them all, the list is a union of several kinds of record.
func (r *reader) streamType(root *document.Node) *document.Node {
	for root.Kind == document.Array && len(root.Children) > 0 {
		u := r.types.unionOf(root)
		last := cmp.Or(u.last, &root.Children[0])
		if u.branches > 1 {
			used := r.types.usedBy(last)
			for i := range root.Children {
				n := &root.Children[i]
				if name := r.types.fullNameOf(n, ""); n != last && !r.types.isNull(n) && !used[name] {
					r.in.Report(mapping.Unsupported, n, fmt.Sprintf("the file is a union of %d types, and a stream has one: the last does not use %s",
						u.branches, text.Quote(cmp.Or(name, n.Text))), "convert each type by itself, or wrap them in a record with a nullable field for each")
					return nil
				}
			}
		}
		root = last
	}
	for inner := root.Member("type"); inner != nil && inner.Kind == document.Object; inner = root.Member("type") {
		root = inner
	}
	return root
}

// envelope returns the row of a Debezium envelope, or nil if that is refused. It reports whether root is one.
func (r *reader) envelope(root *document.Node, name string) (row *schema.Schema, isEnvelope bool) {
	typeOf := func(field string) *document.Node { return connect.FieldNamed(root, "name", field).Member("type") }
	namespace := namespaceOf(name)
	if r.isOurs || typeOf("after") == nil {
		return nil, false
	}
	source, _ := r.types.definitionOf(typeOf("source"), namespace)
	sourceKind, _ := source.Member("type").AsString()
	signs := connect.Signs{
		Name: name, ByConnect: root.Member("connect.name") != nil,
		HasOp: typeOf("op") != nil, HasBefore: typeOf("before") != nil, HasSourceStruct: sourceKind == "record",
	}
	if !signs.MeanEnvelope() {
		return nil, false
	}
	after, inner := r.types.definitionOf(typeOf("after"), namespace)
	if kind, _ := after.Member("type").AsString(); kind != "record" {
		semantic, _ := after.Member("connect.name").AsString()
		return nil, connect.RefuseDocuments(r.in, root, semantic)
	}
	connect.OpenEnvelope(r.in, root, func(in *mapping.Reader) schema.Type {
		aside := *r
		aside.in, aside.types.in = in, in
		return aside.dataType(typeOf("source"), namespace).Type
	})
	top, _ := r.dataType(after, inner).Type.(schema.Struct)
	return &schema.Schema{Fields: top.Fields}, true
}

func (r *reader) dataType(n *document.Node, namespace string) schema.FieldSchema {
	if n == nil || !r.in.Spend(n, 1+len(namespace)) {
		return schema.FieldSchema{}
	}
	if n.Kind == document.Array {
		return r.union(n, namespace)
	}
	kind := n
	if n.Kind == document.Object {
		kind = r.in.Required(n, "type")
		if kind == nil || kind.Kind == document.Object || kind.Kind == document.Array {
			r.reportProperties(n)
			return r.dataType(kind, namespace)
		}
	}
	name := r.in.Text(kind)
	if n == kind && (isNamedKind(name) || name == "array" || name == "map") { // a bare "record" or "array" can only be the name of a type
		return r.reference(n, name, namespace)
	}
	r.reportProperties(n, r.typeMembers(n, name)...)
	if name == "array" || name == "map" {
		semantic, _ := r.in.Member(n, "connect.name").AsString()
		connect.ReportCollectionName(r.in, n, semantic)
	}
	var f schema.FieldSchema
	switch isContainer := name == "record" || name == "error" || name == "array" || name == "map"; {
	case isContainer && r.in.Opaque && len(r.in.Trail) > r.in.Nesting:
		f.Type = r.in.Carry(n, "a type at this depth", r.types.identityOf(n, namespace), "")
	case name == "array":
		f.Type = r.array(n, namespace)
	case name == "map":
		f.Type = schema.Map{
			Key:   schema.FieldSchema{Type: schema.String, Metadata: r.in.Metadata(r.in.Member(n, ourPrefix+"keyMetadata"))},
			Value: r.inner(fieldpath.Value, n, "values", "valueMetadata", namespace),
		}
	case isContainer:
		f.Type = r.record(n, namespace)
	case name == "enum":
		symbols := strings.Join(r.in.Texts(r.in.Member(n, "symbols")), ",")
		f.Type = r.in.Encoded(r.in.Lossy(n, "an enum", schema.String, mapping.LostValues), "enum("+symbols+")")
	case name == "null":
		f.Type, f.Nullable = r.in.Carry(n, "the type null", "null", "remove the field, which can hold no value"), true
	case slices.Contains([]string{"fixed", "boolean", "int", "long", "float", "double", "bytes", "string"}, name):
		f.Type = r.scalar(n, name)
	default:
		return r.reference(kind, name, namespace)
	}
	return f
}

func (r *reader) reference(at *document.Node, name, namespace string) (f schema.FieldSchema) {
	if r.in.NoReferences {
		r.in.Report(mapping.Unsupported, at, "the type "+text.Quote(name)+" is used by name", "write it out")
		return f
	}
	switch known := r.types.resolve(at, name, namespace); {
	case known == nil:
		r.in.Report(mapping.Malformed, at, text.Quote(name)+" is neither an Avro type nor one that this file defines",
			"give the file that defines it, or its folder, with --include")
	case known.disputed != "":
		r.in.Report(mapping.Unsupported, at, fmt.Sprintf("the included files %s define %s differently", known.disputed, text.Quote(known.fullName)), "include only one of them")
	case known.open:
		f.Type = r.in.Carry(at, "the recursive record "+text.Quote(known.fullName), r.types.identityOf(known.definition, known.namespace), "unroll it to a fixed depth")
	default:
		r.in.Origin.ReusesTypes = true
		return r.dataType(known.definition, known.namespace)
	}
	return f
}

func (r *reader) union(n *document.Node, namespace string) (f schema.FieldSchema) {
	u := r.types.unionOf(n)
	if u.branches == 1 {
		f = r.dataType(u.last, namespace)
	} else {
		f.Type = r.in.Carry(n, "a union of "+text.Count(u.branches, "type")+" besides null", r.types.identityOf(n, namespace), "use a struct with a nullable field for each type")
	}
	f.Nullable = f.Nullable || u.nullable
	return f
}

func (r *reader) record(n *document.Node, namespace string) schema.Type {
	name, inner := r.types.define(n, namespace)
	semantic, _ := r.in.Member(n, "connect.name").AsString()
	return connect.Struct(r.in, n, cmp.Or(semantic, name), func() []schema.Field {
		t := r.types.typeNamed(name)
		t.open = true
		defer func() { t.open = false }()
		fields := r.in.Fields(r.in.Required(n, "fields"), "name", func(_ *mapping.Reader, field *document.Node) schema.FieldSchema { return r.field(field, inner) })
		if !r.isOurs {
			r.dropUnusableNames(fields)
		}
		return fields
	})
}

func (r *reader) field(field *document.Node, namespace string) schema.FieldSchema {
	dataType := r.in.Required(field, "type")
	f := r.dataType(dataType, namespace)
	r.reportProperties(field, easilyMissed...)
	if misplaced := r.in.Member(field, "logicalType"); misplaced != nil {
		r.in.Report(mapping.Loss, misplaced, "a logicalType on a field means nothing to Avro, and is dropped", "move it into the field's type")
	}
	if own := r.in.Member(field, ourPrefix+"metadata"); own != nil {
		f.Metadata = r.in.Metadata(own)
	} else {
		f.Metadata = r.in.DocMetadata(cmp.Or(r.in.Member(field, "doc"), r.connectDoc(dataType)))
	}
	f = r.in.WithEncoding(f)
	f = r.in.ReadDefault(f, r.in.Member(field, "default"), latin1Bytes)
	return r.withAliases(f, field)
}

// connectDoc returns the doc that Kafka Connect's converter has put on a type, or nil.
func (r *reader) connectDoc(n *document.Node) *document.Node {
	if n != nil && n.Kind == document.Array {
		n = r.types.unionOf(n).last
	}
	return connect.ColumnDoc(r.in.Member(n, "connect.name"), r.in.Member(n, "connect.doc"))
}

// inner reads an array's items or a map's values, whose metadata our own Avro has in a property.
func (r *reader) inner(suffix string, n *document.Node, member, property, namespace string) schema.FieldSchema {
	return r.in.Inner(suffix, r.in.Required(n, member), func(_ *mapping.Reader, inner *document.Node) schema.FieldSchema {
		f := r.dataType(inner, namespace)
		if own := r.in.Member(n, ourPrefix+property); own != nil {
			f.Metadata = r.in.Metadata(own)
		} else {
			f.Metadata = r.in.DocMetadata(r.connectDoc(inner))
		}
		return f
	})
}

// array also reads a map whose keys are not plain strings, which both we and Kafka Connect write as
// a list of entries.
func (r *reader) array(n *document.Node, namespace string) schema.Type {
	items := r.inner(fieldpath.Items, n, "items", "itemsMetadata", namespace)
	entry, ok := items.Type.(schema.Struct)
	if !ok || len(entry.Fields) != 2 {
		return schema.Array{Items: items}
	}
	ours, _ := r.in.Member(n, ourPrefix+"type").AsString()
	definition, inner := r.types.definitionOf(r.in.Member(n, "items"), namespace)
	internal, _ := r.in.Member(definition, "connect.internal.type").AsString()
	if ours == "map" || internal == "MapEntry" || r.types.fullNameOf(definition, inner) == "io.confluent.connect.avro.MapEntry" {
		return schema.Map{Key: entry.Fields[0].FieldSchema, Value: entry.Fields[1].FieldSchema}
	}
	return schema.Array{Items: items}
}

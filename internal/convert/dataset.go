package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// partitionMark is the member of a top-level field's metadata that puts it in the key.
const partitionMark = "includeInPartitioning"

// withMark returns metadata that has a true [partitionMark] if marked is set, and else has none.
// dropped reports whether the metadata had a mark of its own.
func withMark(m schema.Metadata, marked bool) (metadata document.Node, dropped bool) {
	if !marked && !strings.Contains(m.String(), partitionMark) {
		return metadataNode(m), false
	}
	out := []byte{'{'}
	add := func(name string, value []byte) {
		if len(out) > 1 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, name) // the name is valid UTF-8
		out = append(out, ':')
		out = append(out, value...)
	}
	for name, value := range fieldmeta.Members(m) {
		if name == partitionMark {
			dropped = true
		} else {
			add(name, value)
		}
	}
	if marked {
		add(partitionMark, []byte("true"))
	}
	return document.Verbatim(string(out) + "}"), dropped
}

func (r *reader) dataset(root *document.Node) *schema.Schema {
	r.reportOtherRootMembers(root, "fieldSchemaList", "primaryKey", "customMetadata", "dataFrameReaderClass")
	s := new(schema.Schema)
	s.Fields = r.fields(r.required(root, "fieldSchemaList"), "name", func(n *document.Node) schema.FieldSchema {
		if metadata := n.Member("customMetadata"); metadata != nil {
			marked := r.flag(metadata.Member(partitionMark), false)
			metadata.Children = slices.DeleteFunc(metadata.Children, func(n document.Node) bool { return n.Name == partitionMark })
			if marked {
				s.KeyFieldNames = append(s.KeyFieldNames, r.text(n.Member("name")))
			}
		}
		return r.datasetField(n)
	})
	if metadata := root.Member("customMetadata"); metadata != nil && len(metadata.Children) > 0 {
		r.report(loss, metadata, "the dataset's own metadata, such as its reader's settings, is dropped", "")
	}
	if primaryKey := root.Member("primaryKey"); r.expect(primaryKey, document.Object) {
		r.primaryKey(s, primaryKey)
	}
	return s
}

func (r *reader) primaryKey(s *schema.Schema, n *document.Node) {
	// Foundry's UI nests a union's members under its tag, and its public API does not.
	variant := func(union *document.Node) (string, *document.Node) {
		tag, _ := union.Member("type").AsString()
		return tag, cmp.Or(union.Member(tag), union)
	}
	r.reportOtherMembers(n, "columns", "resolution")
	columns := r.texts(r.required(n, "columns"))
	if len(columns) != len(s.KeyFieldNames) || !slices.Equal(slices.Sorted(slices.Values(columns)), slices.Sorted(slices.Values(s.KeyFieldNames))) {
		r.reportAtPath(loss, keyPath, "the primary key's columns become the partition key, which had other columns or none", "a stream has one key for both; to choose, give --key")
	}
	s.KeyFieldNames = columns
	kind, resolution := variant(n.Member("resolution"))
	if kind == "unique" {
		r.reportAtPath(loss, cdcPath, "the promise that keys are unique is dropped", "")
		return
	}
	r.reportOtherMembers(resolution, "type", "deletionColumn", "resolutionStrategy")
	r.cdc = &schema.CDC{DeletionFieldName: r.text(resolution.Member("deletionColumn"))}
	kind, strategy := variant(resolution.Member("resolutionStrategy"))
	if kind == "" {
		return
	}
	if ordering := r.texts(strategy.Member("columns")); kind == "latestWins" && len(ordering) == 1 {
		r.reportOtherMembers(strategy, "type", "columns")
		r.cdc.OrderingFieldName = ordering[0]
	} else {
		const mostShown = 10
		r.reportAtPath(loss, cdcPath, fmt.Sprintf("the strategy %s on the columns %.40q is dropped: here the largest value of one field wins",
			text.Quote(kind), ordering[:min(len(ordering), mostShown)]), "")
	}
}

// datasetTypeMembers holds the members that only a field of one type has.
var datasetTypeMembers = map[string][]string{
	"decimal": {"precision", "scale"},
	"struct":  {"subSchemas"},
	"array":   {"arraySubtype", "arraySubType"},
	"map":     {"mapKeyType", "mapValueType"},
}

func (r *reader) datasetField(n *document.Node) schema.FieldSchema {
	f := schema.FieldSchema{Nullable: r.flag(n.Member("nullable"), true), Metadata: r.metadata(n.Member("customMetadata"))}
	if class := n.Member("userDefinedTypeClass"); class != nil {
		r.report(loss, class, "the user-defined type "+text.Quote(class.Text)+" is dropped", "")
	}
	name := strings.ToLower(r.text(r.required(n, "type")))
	r.reportOtherMembers(n, append([]string{"type", "name", "nullable", "customMetadata", "userDefinedTypeClass"}, datasetTypeMembers[name]...)...)
	switch name {
	case "decimal":
		f.Type = r.decimal(n, schema.Decimal{Precision: r.number(n.Member("precision")), Scale: r.number(n.Member("scale"))})
	case "struct":
		f.Type = schema.Struct{Fields: r.fields(n.Member("subSchemas"), "name", r.datasetField)}
	case "array":
		items := n.Member("arraySubType")
		if items == nil {
			items = r.required(n, "arraySubtype")
		}
		f.Type = schema.Array{Items: r.inner(fieldpath.Items, items, r.datasetField)}
	case "map":
		f.Type = schema.Map{
			Key:   r.inner(fieldpath.Key, r.required(n, "mapKeyType"), r.datasetField),
			Value: r.inner(fieldpath.Value, r.required(n, "mapValueType"), r.datasetField),
		}
	default:
		f.Type = primitiveNamed(name)
		if f.Type == nil {
			r.refuse(n, "the type "+text.Quote(name), "")
		}
	}
	return f
}

func (w *writer) dataset(s *schema.Schema) document.Node {
	inKey := map[string]bool{}
	for _, name := range s.KeyFieldNames {
		inKey[name] = true
	}
	var marked []string
	fields := w.fields(s.Fields, func(f schema.Field) document.Node {
		metadata, dropped := withMark(f.Metadata, inKey[f.Name])
		if dropped {
			w.report(loss, nil, "the metadata's "+partitionMark+" is dropped, as a dataset marks its key with that", "")
		}
		if inKey[f.Name] {
			marked = append(marked, f.Name)
		}
		return w.datasetField(str(f.Name), f.FieldSchema, metadata)
	})
	root := object(member("fieldSchemaList", fields))
	if cdc := s.CDC; cdc != nil {
		union := func(tag string, members ...document.Node) document.Node {
			return object(pair("type", tag), member(tag, object(members...)))
		}
		strategy := union("latestWins", member("columns", list(str(cdc.OrderingFieldName))))
		primaryKey := object(member("columns", strs(s.KeyFieldNames)),
			member("resolution", union("duplicate", member("resolutionStrategy", strategy), pair("deletionColumn", cdc.DeletionFieldName))))
		root.Children = append(root.Children, member("primaryKey", primaryKey))
	} else if !slices.Equal(marked, s.KeyFieldNames) {
		w.reportAtPath(loss, keyPath, "the key's order is lost, as a dataset only marks its fields", "to convert back, give --key")
	}
	return root
}

func (w *writer) datasetField(name document.Node, f schema.FieldSchema, metadata document.Node) document.Node {
	inner := func(f schema.FieldSchema) document.Node {
		return w.datasetField(document.Node{}, f, metadataNode(f.Metadata))
	}
	var (
		kind string
		more []document.Node
	)
	switch t := f.Type.(type) {
	case schema.Decimal:
		precision, scale := w.digits(t)
		kind = "DECIMAL"
		more = append(more, member("precision", integer(precision)), member("scale", integer(scale)))
	case schema.Struct:
		kind = "STRUCT"
		more = append(more, member("subSchemas", w.fields(t.Fields, func(f schema.Field) document.Node {
			return w.datasetField(str(f.Name), f.FieldSchema, metadataNode(f.Metadata))
		})))
	case schema.Array:
		kind = "ARRAY"
		more = append(more, member("arraySubtype", w.inner(fieldpath.Items, t.Items, inner)))
	case schema.Map:
		kind = "MAP"
		more = append(more, member("mapKeyType", w.inner(fieldpath.Key, t.Key, inner)), member("mapValueType", w.inner(fieldpath.Value, t.Value, inner)))
	default:
		kind = strings.ToUpper(t.String())
	}
	members := []document.Node{pair("type", kind)}
	if name.Kind != document.Null { // Foundry's types allow no name, but not a null one
		members = append(members, member("name", name))
	}
	members = append(members, member("nullable", boolean(f.Nullable)), member("customMetadata", metadata))
	return object(append(members, more...)...)
}

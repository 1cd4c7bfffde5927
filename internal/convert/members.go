package convert

import (
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
)

// decisiveMembers are those by which a format says what may be null, or what the key is. A reader of
// another format that went on without one would return a wrong schema.
var decisiveMembers = map[string]document.Format{
	"nullable":             document.Spark,
	"containsNull":         document.Spark,
	"valueContainsNull":    document.Spark,
	"optional":             document.Debezium,
	"required":             document.Iceberg,
	"element-required":     document.Iceberg,
	"value-required":       document.Iceberg,
	"identifier-field-ids": document.Iceberg,
	"primaryKey":           document.FoundryDataset,
}

// reportOtherMembers reports each member of an object that is neither known nor null. It refuses one
// of the [decisiveMembers], and warns that any other is dropped.
func (r *reader) reportOtherMembers(n *document.Node, known ...string) {
	if n == nil || n.Kind != document.Object {
		return
	}
	for i := range n.Children {
		m := &n.Children[i]
		if m.Kind == document.Null || slices.Contains(known, m.Name) {
			continue
		}
		owner, decisive := decisiveMembers[m.Name]
		switch {
		case decisive && owner != r.format:
			r.report(unsupported, m, "the member "+text.Quote(m.Name)+" belongs to "+owner.Describe()+", but this is read as "+r.format.Describe(),
				"give --from "+string(owner)+", or remove the member")
		case decisive:
			r.report(unsupported, m, "the member "+text.Quote(m.Name)+" means nothing in this place", "move it, or remove it")
		case r.losses <= maxListed: // past that, the search for a hint would be wasted
			r.report(loss, m, "the member "+text.Quote(m.Name)+" is dropped, as "+r.format.Describe()+" has none here",
				text.DidYouMean(m.Name, slices.Values(known), ""))
		}
	}
}

// reportOtherRootMembers is [reader.reportOtherMembers] for a schema's root, where
// [reader.refuseMisplacedSettings] has already reported a key or CDC in our own form.
func (r *reader) reportOtherRootMembers(root *document.Node, known ...string) {
	r.reportOtherMembers(root, append(known, keyPath, cdcPath)...)
}

// expectStruct reports whether the root of a Spark, Iceberg or Kafka Connect schema is a struct, and else refuses it.
func (r *reader) expectStruct(root *document.Node) bool {
	kind := root.Member("type")
	if name, _ := kind.AsString(); kind != nil && name != "struct" {
		hint := "wrap the type in a struct or, if the file is in another format, name that with --from"
		if strings.EqualFold(name, "struct") {
			hint = "write the names of types in lower case"
		}
		r.report(malformed, kind, r.format.Describe()+` has the type "struct" at its root, not `+text.Quote(name), hint)
		return false
	}
	return r.expect(root, document.Object)
}

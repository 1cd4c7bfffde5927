package convert

import (
	"cmp"

	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/schematree"
	"github.com/streamschema/registry/schema"
)

// readAvroText reads a file that must be Avro, such as one that is included.
func readAvroText(text []byte) (*document.Node, *document.Error) { return document.Read(text) }

func (r *reader) read(text []byte, format document.Format) *schema.Schema {
	root, err := document.Read(text)
	outer, outerErr := root, err
	given := map[string]bool{keyPath: root.Member(keyPath) != nil, cdcPath: root.Member(cdcPath) != nil}
	inString := false
	if err == nil && root.Member("fields") == nil && root.Member("schema") != nil {
		// Debezium, Foundry and Confluent's API all wrap a schema in this member; Confluent as a string.
		root = root.Member("schema")
		inString = root.Kind == document.String
	}
	if inString {
		outer = nil // so that two trees are not kept at once
		root, err = document.ReadJSON([]byte(root.Text))
	}
	if err == nil {
		r.format = cmp.Or(format, document.Identify(root))
	}
	for _, path := range []string{keyPath, cdcPath} {
		if err == nil && r.format != document.Foundry && (given[path] || root.Member(path) != nil) {
			r.reportAtPath(unsupported, path, r.format.Describe()+" has no "+path, "remove it, and say the same with flags")
		}
	}
	switch r.format {
	case document.Avro:
		return r.avro(root)
	case document.Spark:
		return r.spark(root)
	case document.FoundryDataset:
		return r.dataset(root)
	case document.Debezium:
		return r.debezium(root)
	default: // a text that is no document gets the same findings as anywhere else
		if inString {
			outer, outerErr = document.Read(text)
		}
		source, _ := schematree.Inspect(outer, outerErr).(*schema.Source)
		if source.Schema == nil {
			r.findings = source.Findings
		} else {
			r.cdc = source.Schema.CDC
			source.Schema.CDC = nil
		}
		return source.Schema
	}
}

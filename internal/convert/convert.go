// Package convert translates schemas from and to Avro, Spark's StructType and Foundry's dataset
// schema, and from Debezium's. Whatever has no exact counterpart is reported by path: as a warning
// where it maps with a loss, and as a refusal where it does not map.
package convert

import (
	"cmp"
	"fmt"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/text/schematree"
	"github.com/streamschema/registry/schema"
)

// Sources returns the formats that can be read.
func Sources() []document.Format { return append(Targets(), document.Debezium) }

// Targets returns the formats that can be written.
func Targets() []document.Format {
	return []document.Format{document.Foundry, document.FoundryDataset, document.Avro, document.Spark}
}

// Options supply the key and CDC for a source that has none, or override those that it has.
type Options struct {
	// Format is detected if it is empty.
	Format document.Format
	Key    []string
	// KeyFile is a schema, such as Debezium's key schema, whose fields are the key.
	KeyFile                      []byte
	DeletionField, OrderingField string
	// NoCDC drops the source's CDC.
	NoCDC bool
	// NoReferences refuses Avro that uses a named type again, by which a short text can stand for a
	// huge schema. Our own Avro never does.
	NoReferences bool
}

// Import reads a schema in any format. It returns nil if a finding refuses it.
func Import(text []byte, options Options) (*schema.Schema, schema.Findings) {
	r := &reader{noReferences: options.NoReferences, members: map[memberOf]*document.Node{}}
	s := r.read(text, options.Format)
	// These point into the source's tree, which need not stay in memory while a key file is read.
	r.avroTypes, r.members = avroTypes{}, nil
	if s != nil {
		r.setKey(s, options)
		r.setCDC(s, options)
	}
	if r.findings.Allowed() {
		r.findings = append(r.findings, s.Validate()...)
	}
	r.findings.Sort()
	if !r.findings.Allowed() {
		return nil, r.findings
	}
	return s, r.findings
}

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

func (r *reader) setKey(s *schema.Schema, options Options) {
	if len(options.Key) > 0 {
		s.KeyFieldNames = options.Key
	}
	if options.KeyFile == nil {
		return
	}
	key, findings := Import(options.KeyFile, Options{NoCDC: true})
	if key == nil {
		r.reportAtPath(unsupported, keyPath, "the key file cannot be read: "+findings[0].String(), "")
	}
	if !r.findings.Allowed() {
		return
	}
	s.KeyFieldNames = nil
	if len(key.Fields) == 0 {
		r.reportAtPath(unsupported, keyPath, "the key file has no fields", "")
	}
	for _, c := range compat.Diff(key, s) {
		if c.Kind == compat.TypeChanged {
			r.reportAtPath(loss, c.Path, fmt.Sprintf("the key file has %s and the row %s, which is kept", c.Before, c.After), "check that the two files belong together")
		}
	}
	for _, field := range key.Fields {
		s.KeyFieldNames = append(s.KeyFieldNames, field.Name)
	}
}

// setCDC sets CDC from the options and the source. It reports a finding if the source has CDC or is a
// change log but the result would have no CDC, unless NoCDC asked for that.
func (r *reader) setCDC(s *schema.Schema, options Options) {
	const flags = "give --deletion-field and --ordering-field"
	cdc := *cmp.Or(r.cdc, &schema.CDC{})
	cdc.DeletionFieldName = cmp.Or(options.DeletionField, cdc.DeletionFieldName)
	cdc.OrderingFieldName = cmp.Or(options.OrderingField, cdc.OrderingFieldName)
	switch {
	case options.NoCDC:
	case r.cdc == nil && cdc == schema.CDC{}:
		if r.changeLog {
			r.reportAtPath(loss, cdcPath, "the source is a change log, but the result has no CDC, so every change will be a row of its own", flags+", or --no-cdc")
		}
	case cdc.DeletionFieldName == "":
		r.reportAtPath(unsupported, cdcPath, "CDC needs a deletion field, and none is named", "give --deletion-field, or --no-cdc to leave CDC behind")
	case cdc.OrderingFieldName == "":
		r.reportAtPath(unsupported, cdcPath, "CDC needs exactly one ordering field", "give --ordering-field, or --no-cdc to leave CDC behind")
	default:
		s.CDC = &cdc
		if r.changeLog {
			r.fitDebezium(s)
		}
	}
}

// Export writes a valid schema in one of the [Targets], as compact JSON, and warns of each loss.
func Export(s *schema.Schema, format document.Format) ([]byte, schema.Findings, error) {
	var (
		w    writer
		root document.Node
	)
	switch format {
	case document.Foundry:
		return s.Canonical(), nil, nil
	case document.Avro:
		root = w.avro(s)
	case document.Spark:
		root = w.spark(s)
	case document.FoundryDataset:
		root = w.dataset(s)
	default:
		return nil, nil, fmt.Errorf("%q is not one of %v", format, Targets())
	}
	return root.AppendJSON(nil), w.findings, nil
}

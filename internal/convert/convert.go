// Package convert translates schemas from and to Avro, Spark's StructType and Foundry's dataset
// schema, and from Debezium's and Iceberg's. Whatever has no exact counterpart is reported by path:
// as a warning where it maps with a loss, and as a refusal where it does not map.
package convert

import (
	"slices"

	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// Sources returns the formats that can be read.
func Sources() []document.Format { return append(Targets(), document.Debezium, document.Iceberg) }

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
	// Include has the files that define the named types which Avro refers to.
	Include []Included
	// Opaque carries a column that has no counterpart as a string, where it would be refused.
	Opaque bool
	// NoReferences refuses Avro that uses a named type again, by which a short text can stand for a
	// huge schema. Our own Avro never does.
	NoReferences bool

	wantsLayout bool
}

// Import reads a schema in any format. It returns nil if a finding refuses it.
func Import(text []byte, options Options) (*schema.Schema, schema.Findings) {
	s, r := importFitting(text, options)
	return s, r.findings
}

// importFitting is [Import], and also returns the reader that knows the rest of the source.
func importFitting(text []byte, options Options) (*schema.Schema, *reader) {
	s, r := importTo(maxNesting, text, options)
	// Records that use one another multiply when they are written out. Fewer levels of them may fit.
	for _, nesting := range []int{6, 3, 1, 0} {
		if !options.Opaque || !r.reusesTypes || !slices.ContainsFunc(r.findings, isTooLarge) {
			break
		}
		s, r = importTo(nesting, text, options)
	}
	return s, r
}

func isTooLarge(f schema.Finding) bool { return f.Rule == tooLarge.id }

// importTo is [Import] with a given [reader.nesting].
func importTo(nesting int, text []byte, options Options) (*schema.Schema, *reader) {
	s, r := readSource(nesting, text, options)
	if s != nil {
		r.setKey(s, options)
		r.setCDC(s, options)
	}
	if r.findings.Allowed() {
		r.findings = append(r.findings, s.Validate()...)
	}
	r.findings.Sort()
	if !r.findings.Allowed() {
		return nil, r
	}
	return s, r
}

// readSource returns a source's fields, and the reader that knows the rest of it.
func readSource(nesting int, text []byte, options Options) (*schema.Schema, *reader) {
	r := &reader{
		nesting: nesting, noReferences: options.NoReferences, opaque: options.Opaque, included: options.Include, members: map[memberOf]*document.Node{},
		keyGiven: len(options.Key) > 0 || options.KeyFile != nil, wantsLayout: options.wantsLayout,
	}
	s := r.read(text, options.Format)
	// These point into the source's tree, which need not stay in memory while a key file is read.
	r.avroTypes, r.members = avroTypes{}, nil
	return s, r
}

// Package convert translates schemas from and to Avro, Spark's StructType and Foundry's dataset
// schema, and from Debezium's and Iceberg's. Whatever has no exact counterpart is reported by path:
// as a warning where it maps with a loss, and as a refusal where it does not map.
package convert

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/convert/avro"
	"github.com/streamschema/registry/internal/convert/connect"
	"github.com/streamschema/registry/internal/convert/dataset"
	"github.com/streamschema/registry/internal/convert/iceberg"
	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/convert/spark"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/schema"
)

// A format is one schema language. [document.Identify] tells which one a file has.
type format struct {
	name document.Format
	// read returns nil only after a fault. Its key and CDC are the source's own, and are not validated yet.
	read func(r *mapping.Reader, root *document.Node) *schema.Schema
	// write is nil for a format that can only be read.
	write func(s *schema.Schema) ([]byte, schema.Findings)
}

var formats = []format{
	{document.Foundry, readFoundry, writeFoundry},
	{document.FoundryDataset, dataset.Read, dataset.Write},
	{document.Avro, avro.Read, avro.Write},
	{document.Spark, spark.Read, spark.Write},
	{document.Debezium, connect.Read, nil},
	{document.Iceberg, iceberg.Read, nil},
}

// Sources returns the formats that can be read.
func Sources() (names []document.Format) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// Targets returns the formats that can be written.
func Targets() (names []document.Format) {
	for _, f := range formats {
		if f.write != nil {
			names = append(names, f.name)
		}
	}
	return names
}

// Export writes a valid schema in one of the [Targets], as compact JSON, and warns of each loss.
func Export(s *schema.Schema, name document.Format) ([]byte, schema.Findings, error) {
	for _, f := range formats {
		if f.name == name && f.write != nil {
			text, losses := f.write(s)
			return text, losses, nil
		}
	}
	return nil, nil, fmt.Errorf("%q is not one of %v", name, Targets())
}

// Included is another file of Avro, whose named types a schema may use.
type Included = mapping.Included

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
}

// Import reads a schema in any format. It returns nil if a finding refuses it.
func Import(text []byte, options Options) (*schema.Schema, schema.Findings) {
	s, r := importWith(text, options, false)
	return s, r.Findings
}

// importWith is [Import], and also returns the reader, which knows the source's origin.
func importWith(text []byte, options Options, wantsLayout bool) (s *schema.Schema, r *mapping.Reader) {
	// Avro records that use one another multiply when they are written out. If all 20 levels that a schema
	// may have are too large, fewer may fit, with the rest carried as opaque.
	for _, nesting := range []int{20, 6, 3, 1, 0} {
		r = &mapping.Reader{Settings: mapping.Settings{
			Format: options.Format, Opaque: options.Opaque, NoReferences: options.NoReferences, Include: options.Include,
			KeyGiven: len(options.Key) > 0 || options.KeyFile != nil, Nesting: nesting, WantsLayout: wantsLayout,
		}}
		s = readValid(r, text, options)
		isTooLarge := slices.ContainsFunc(r.Findings, func(f schema.Finding) bool { return f.Rule == mapping.TooLarge })
		if !isTooLarge || !options.Opaque || !r.Origin.ReusesTypes {
			break
		}
	}
	return s, r
}

// readValid reads a schema, gives it its key and CDC, and validates it. It returns nil after a fault.
func readValid(r *mapping.Reader, text []byte, options Options) *schema.Schema {
	s := read(r, text)
	if s != nil {
		if r.Origin.IsByDebezium() {
			connect.DropMadeUpDefaults(r, s)
		}
		sourceCDC := s.CDC
		s.CDC = nil
		setKey(r, s, options)
		setCDC(r, s, sourceCDC, options)
	}
	if r.Findings.Allowed() {
		r.Findings = append(r.Findings, s.Validate()...)
	}
	r.Findings.Sort()
	if !r.Findings.Allowed() {
		return nil
	}
	return s
}

package codec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/pipeline/upstream"
)

// A Format is how a key or a value is encoded.
type Format uint8

// The formats.
const (
	// Opaque is any that is not decoded. Its row has one column with no name, which has the bytes after any schema's id.
	Opaque Format = iota
	Avro
	JSONWithSchema
	JSON
)

// A Form is what all the keys or values that are written alike have in common.
type Form struct {
	// Index is its place in [Catalog.Forms].
	Index  int32
	Format Format
	// Name is for people, such as "schema 17".
	Name string
	// SchemaID is 0 unless the records name their schema by a number.
	SchemaID int32
	// IsFramed is set if the schema's id comes first among the bytes.
	IsFramed bool
	// Schema is the registered Avro, or Connect's.
	Schema upstream.Schema
	// RecordName is the full name of that schema.
	RecordName string
	// Columns has an envelope's own fields too, under the names that flattening gives them, such as __op and __source_lsn.
	Columns    []Column
	IsEnvelope bool
	// WhyOpaque says why the form is not decoded. IsUnknown is set if the cause is that the registry lacks its schema.
	WhyOpaque string
	IsUnknown bool

	frameLength int
	avro        []avroField
}

// A Column is a field of a row.
type Column struct {
	// Name is empty for a value that is no record.
	Name string
	// TypeName is as the schema has it, or empty.
	TypeName string
	// Default is null if the schema gives none.
	Default Value
	// Type is the zero value if it differs from one record to the next.
	Type
	avro *avroType
	// jsonKinds has the first character of each kind of JSON that its schema allows.
	jsonKinds string
}

// A Row is a decoded key or value. It has a value for each of its form's columns.
type Row struct {
	*Form
	Values []Value
}

// IsNull reports whether the row stands for no key or no value, as in Connect's JSON with a null payload.
func (r Row) IsNull() bool {
	return len(r.Values) == 1 && r.Values[0].Kind == Null && r.Columns[0].Name == ""
}

// The starts of the names that flattening gives to the fields of an envelope, and to those of its source.
const (
	envelopePrefix = "__"
	sourcePrefix   = "__source_"
)

// Find returns the index of a column, or -1. As in flattening, __lsn also stands for __source_lsn.
func (f *Form) Find(name string) int {
	index := func(name string) int {
		return slices.IndexFunc(f.Columns, func(c Column) bool { return c.Name == name })
	}
	if short, isAdded := strings.CutPrefix(name, envelopePrefix); isAdded && f.IsEnvelope && index(name) < 0 {
		return index(sourcePrefix + short)
	}
	return index(name)
}

// FindAny returns the index of the first of some names that the form has, or -1.
func (f *Form) FindAny(names []string) int {
	for _, name := range names {
		if column := f.Find(name); column >= 0 {
			return column
		}
	}
	return -1
}

// ByName returns the indexes of the columns, in the order of their names.
func (f *Form) ByName() []int {
	indexes := make([]int, len(f.Columns))
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortFunc(indexes, func(a, b int) int { return cmp.Compare(f.Columns[a].Name, f.Columns[b].Name) })
	return indexes
}

// Describe returns the form's name with its columns and their types, which suits a key.
func (f *Form) Describe() string {
	var columns []string
	for _, c := range f.Columns {
		if described := strings.TrimSpace(c.Name + " " + c.TypeName); described != "" {
			columns = append(columns, described)
		}
	}
	if len(columns) == 0 {
		return f.Name
	}
	return f.Name + " (" + strings.Join(columns, ", ") + ")"
}

func (f *Form) makeOpaque(why string) {
	f.Format, f.WhyOpaque, f.Columns = Opaque, why, []Column{{}}
}

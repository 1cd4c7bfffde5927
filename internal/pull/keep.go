package pull

import (
	"fmt"
	"maps"
	"slices"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// keepAdditions returns fields from the database with the metadata that their earlier selves have in a file.
func keepAdditions(fields, earlier []schema.Field) []schema.Field {
	byName := make(map[string]schema.FieldSchema, len(earlier))
	for _, field := range earlier {
		byName[field.Name] = field.FieldSchema
	}
	kept := slices.Clone(fields)
	for i, field := range kept {
		if old, ok := byName[field.Name]; ok {
			kept[i].FieldSchema = keepMetadata(field.FieldSchema, old)
		}
	}
	return kept
}

// keepMetadata starts from the file's metadata. The database has the last word on the source type, and on
// the doc if it has a comment. The file has it on the default, which is the value of records from before
// the column, and so must outlast the column's own.
func keepMetadata(f, old schema.FieldSchema) schema.FieldSchema {
	switch t := f.Type.(type) {
	case schema.Struct:
		before, _ := old.Type.(schema.Struct)
		f.Type = schema.Struct{Fields: keepAdditions(t.Fields, before.Fields)}
	case schema.Array:
		before, _ := old.Type.(schema.Array)
		f.Type = schema.Array{Items: keepMetadata(t.Items, before.Items)}
	}
	fromDatabase := f.Metadata
	f.Metadata = fieldmeta.Without(old.Metadata, fieldmeta.SourceType)
	keepsDefault := compat.DefaultOf(f) != nil
	if !keepsDefault { // the column has become nullable, or has another type
		f.Metadata = fieldmeta.Without(f.Metadata, fieldmeta.Default)
	}
	for name, value := range fieldmeta.Members(fromDatabase) {
		if name != fieldmeta.Default || !keepsDefault {
			f.Metadata, _ = fieldmeta.With(f.Metadata, name, value) // which leaves out what would not fit
		}
	}
	return f
}

// likelyRenames notes each column that has gone where another has come. A catalog cannot tell a rename
// from those two.
func (t *Table) likelyRenames(earlier, now *schema.Schema) (findings []Finding) {
	gone, come := onlyIn(earlier, now), onlyIn(now, earlier)
	for _, place := range slices.Sorted(maps.Keys(gone)) {
		for i := range min(len(gone[place]), len(come[place])) {
			before, after := text.Quote(gone[place][i]), text.Quote(come[place][i])
			findings = append(findings, t.note(likelyRename, fmt.Sprintf("the column %s has gone, and %s has come in its place", before, after),
				fmt.Sprintf(`if it was renamed, give %s the metadata %q: [%s], and whatever else %[3]s had`, after, fieldmeta.RenamedFrom, before)))
		}
	}
	return findings
}

// onlyIn returns the names of the fields that s has and other lacks, by how many shared fields come before them.
func onlyIn(s, other *schema.Schema) map[int][]string {
	shared := map[string]bool{}
	for _, field := range other.Fields {
		shared[field.Name] = true
	}
	names, place := map[int][]string{}, 0
	for _, field := range s.Fields {
		if shared[field.Name] {
			place++
		} else {
			names[place] = append(names[place], field.Name)
		}
	}
	return names
}

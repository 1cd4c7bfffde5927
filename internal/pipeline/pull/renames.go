package pull

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// LikelyRenameRule is that of a column that has gone while another has come in its place.
const LikelyRenameRule = "LIKELY_RENAME"

var likelyRename = Cause{
	Rule:   LikelyRenameRule,
	Harm:   "a renamed column looks like one dropped and another added, and its older records would lose their values",
	Advice: "if it was renamed, pull into the file as it was with --rename TABLE.OLD=NEW",
}

// LikelyRenames warns of each column that has gone while another has come in its place. Only a person
// can tell whether it is the same one, unless both have their numbers.
func LikelyRenames(item string, earlier, now *schema.Schema) (findings []Finding) {
	come := onlyIn(now, earlier)
	for _, gone := range onlyIn(earlier, now) {
		if i := slices.IndexFunc(come, gone.mayBe); i >= 0 {
			cause := likelyRename.Advisory()
			if gone.number != 0 && come[i].number != 0 { // a strict pull keeps the file, and so the column's tags
				cause.IsAdvisory, cause.IsAboutChange = false, true
			}
			detail := fmt.Sprintf("the column %s has gone, and %s has come in its place", text.Quote(gone.Name), text.Quote(come[i].Name))
			findings = append(findings, cause.At(item, detail).About(gone.Name))
			come = slices.Delete(come, i, i+1)
		}
	}
	return findings
}

// A loneField is in only one of two schemas.
type loneField struct {
	schema.Field
	// place counts the shared fields before it. number is its column's, or 0.
	place  int
	number int16
}

func (f loneField) mayBe(other loneField) bool {
	if f.number != 0 && other.number != 0 {
		return f.number == other.number
	}
	return f.place == other.place && f.Type.String() == other.Type.String()
}

// onlyIn returns the columns that s has and other lacks.
func onlyIn(s, other *schema.Schema) (fields []loneField) {
	shared := mapping.ByName(other.Fields)
	place := 0
	for _, field := range s.Fields {
		if shared[field.Name] != nil {
			place++
		} else if !fieldmeta.IsFilledByConnector(field) {
			column, _ := fieldmeta.ColumnOf(field.Metadata)
			fields = append(fields, loneField{field, place, column.Number})
		}
	}
	return fields
}

package compat

import (
	"fmt"
	"slices"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// Within an epoch, a name stands for one field. Otherwise a reader would take one field's values for
// another's.

// A clash is a field of the newer schema that has a name which the older gives to another field.
type clash struct {
	place
	// what says what the older schema has.
	what, hint string
}

// A droppedName is a former name that the older schema lists for a field, and the newer does not.
type droppedName struct {
	// place is the field's, and formerPath is what its path would be under that name.
	place
	name, formerPath string
}

// owners returns the index of the field that has each name, now or formerly.
func owners(fields []schema.Field, former map[int][]string) map[string]int {
	index := make(map[string]int, len(fields))
	for i, field := range fields {
		index[field.Name] = i
		for _, name := range former[i] {
			index[name] = i
		}
	}
	return index
}

// formerNames records the clashes and the dropped names among one struct's fields.
func (d *differ) formerNames(before, after []schema.Field, m matching) {
	if len(m.olderNames) == 0 && len(m.newerNames) == 0 {
		return
	}
	placeOf := func(i int, name string) place {
		trail := slices.Clone(d.trail)
		trail.EnterField(name, i)
		return place{trail.Path(), trail.Pointer()}
	}
	ownerOf := owners(after, m.newerNames)
	olderNameOf := map[int]string{}
	for i, old := range before {
		heir, kept := ownerOf[old.Name]
		if first, twice := olderNameOf[heir]; kept && twice {
			d.clashes = append(d.clashes, clash{
				place: placeOf(heir, after[heir].Name),
				what:  fmt.Sprintf("has both %s and %s", text.Quote(first), text.Quote(old.Name)),
				hint:  "they are two fields, so take one of the names out of " + inMetadata(fieldmeta.RenamedFrom),
			})
		} else if kept {
			olderNameOf[heir] = old.Name
		}
		for _, name := range m.olderNames[i] {
			switch owner, taken := ownerOf[name]; {
			case taken && (!kept || owner != heir):
				d.clashes = append(d.clashes, clash{
					place: placeOf(owner, after[owner].Name),
					what:  fmt.Sprintf("has %s as a former name of %s", text.Quote(name), text.Quote(old.Name)),
					hint:  fmt.Sprintf("choose another name or, if this is the same field, list %s in its %s", text.Quote(old.Name), inMetadata(fieldmeta.RenamedFrom)),
				})
			case !taken && kept:
				d.droppedNames = append(d.droppedNames, droppedName{placeOf(heir, after[heir].Name), name, placeOf(heir, name).path})
			}
		}
	}
}

// clashFindings returns a finding for each clash with a version.
func (c comparison) clashFindings(against int32) schema.Findings {
	var findings schema.Findings
	for _, clash := range c.clashes {
		f := renameInvalid.at(clash.place, against, fmt.Sprintf("version %d %s", against, clash.what))
		f.Hint = clash.hint
		findings = append(findings, f)
	}
	return findings
}

// namesStillUsed returns a finding for each name that the candidate has dropped, and that an earlier
// version uses. dropped has those names by their former paths, and changes lead from that version.
func namesStillUsed(dropped map[string]droppedName, changes []Change, against int32) schema.Findings {
	var findings schema.Findings
	for _, c := range changes {
		if name, ok := dropped[c.Path]; ok && c.Kind == FieldRemoved {
			findings = append(findings, formerNameDropped.at(name.place, against, fmt.Sprintf("version %d calls the field %s", against, text.Quote(name.name))))
		}
	}
	return findings
}

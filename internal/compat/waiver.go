package compat

import (
	"errors"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/text/fieldpath"
	"github.com/streamschema/registry/schema"
)

// FindingID names a finding by its rule and its path.
type FindingID struct {
	Rule string `json:"rule"`
	Path string `json:"path"`
}

// IDOf returns a finding's name.
func IDOf(f schema.Finding) FindingID { return FindingID{f.Rule, f.Path} }

// ParseFindingID reads RULE:PATH.
func ParseFindingID(s string) (FindingID, error) {
	rule, path, _ := strings.Cut(s, ":")
	if rule == "" || path == "" {
		return FindingID{}, errors.New("write RULE:PATH, as in TYPE_CHANGED:price")
	}
	return FindingID{rule, path}, nil
}

// FindingIDs reads a list of texts that [ParseFindingID] takes. It returns each id once, in order.
func FindingIDs(texts []string) []FindingID {
	var ids []FindingID
	for _, s := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		id, _ := ParseFindingID(s)
		ids = append(ids, id)
	}
	return ids
}

func (id FindingID) String() string { return id.Rule + ":" + id.Path }

// Waiver exempts one field from one rule, against the versions before the one that was waived.
// It is stored under its JSON tags, so they never change.
type Waiver struct {
	FindingID
	Version int32 `json:"version"`
}

// Waive turns the BREAKING findings that ids name into warnings. It returns the ids that name none.
func Waive(findings schema.Findings, ids []FindingID) (unused []FindingID) {
	used := make(map[FindingID]bool, len(ids))
	for _, id := range ids {
		used[id] = false
	}
	for i := range findings {
		f := &findings[i]
		if _, named := used[IDOf(*f)]; named && f.Severity == schema.Breaking {
			used[IDOf(*f)] = true
			*f = asWarning(*f, "this was waived")
		}
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id FindingID) bool { return used[id] })
}

// exemptions are an epoch's waivers, applied to a candidate. A waiver stays with its field when that
// is renamed, so paths are compared by the names that the candidate gives them.
type exemptions struct {
	names nameTree
	// before has the version that each finding was last waived at.
	before map[FindingID]int32
}

func newExemptions(waivers []Waiver, candidate *schema.Schema) exemptions {
	if len(waivers) == 0 {
		return exemptions{}
	}
	e := exemptions{names: namesIn(schema.Struct{Fields: candidate.Fields}), before: map[FindingID]int32{}}
	for _, w := range waivers {
		id := e.names.present(w.FindingID)
		e.before[id] = max(e.before[id], w.Version)
	}
	return e
}

func (e exemptions) cover(f schema.Finding) bool {
	return len(e.before) > 0 && f.AgainstVersion < e.before[e.names.present(IDOf(f))]
}

// present returns an id that is the same for all the paths that a field has had.
func (t nameTree) present(id FindingID) FindingID {
	steps := fieldpath.Split(id.Path)
	names := t
	for i, step := range steps {
		part, known := names[step]
		if !known {
			break
		}
		steps[i] = part.step
		names = part.inner
	}
	return FindingID{id.Rule, strings.Join(steps, ".")}
}

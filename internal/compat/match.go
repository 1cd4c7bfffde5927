package compat

import (
	"maps"
	"slices"

	"github.com/streamschema/registry/internal/fieldmeta"
	"github.com/streamschema/registry/schema"
)

// A matching pairs the fields of one struct in an older and a newer schema.
type matching struct {
	// origins has, for each newer field, its index among the older ones, or -1.
	origins []int
	// removed has the indexes of the older fields that are gone.
	removed []int
	// olderNames and newerNames have the fields' former names, by index.
	olderNames, newerNames map[int][]string
}

// match pairs fields by name, and then the rest by their former names.
func match(before, after []schema.Field) matching {
	m := matching{
		origins:    make([]int, len(after)),
		olderNames: fieldmeta.NamesOf(before).Former,
		newerNames: fieldmeta.NamesOf(after).Former,
	}
	// Most changes leave most fields in place, and those need no map.
	same := 0
	for same < min(len(before), len(after)) && before[same].Name == after[same].Name {
		m.origins[same] = same
		same++
	}
	unmatched := make(map[string]int, len(before)-same)
	for i := same; i < len(before); i++ {
		unmatched[before[i].Name] = i
	}
	// take returns the unmatched older field with the first of these names that one has, or -1.
	take := func(names ...string) int {
		for _, name := range names {
			if origin, ok := unmatched[name]; ok {
				delete(unmatched, name)
				return origin
			}
		}
		return -1
	}
	// A diff may run from a later version to an earlier one, so the older field's list counts too.
	laterNames := map[string]string{}
	for i, former := range m.olderNames {
		for _, name := range former {
			laterNames[name] = before[i].Name
		}
	}
	for i := same; i < len(after); i++ {
		m.origins[i] = take(after[i].Name)
	}
	for i, former := range m.newerNames {
		if m.origins[i] < 0 {
			m.origins[i] = take(former...)
		}
	}
	for i := same; i < len(after); i++ {
		if m.origins[i] < 0 {
			m.origins[i] = take(laterNames[after[i].Name])
		}
	}
	m.removed = slices.Sorted(maps.Values(unmatched))
	return m
}

// movedFields marks the fewest fields whose moves explain the new order: those
// outside a longest increasing subsequence of origins. Moving one field is then one change, and not
// one for each field that it passed.
func movedFields(origins []int) []bool {
	ends := []int{-1} // ends[n] is where the best run of length n ends
	previous := make([]int, len(origins))
	moved := make([]bool, len(origins))
	for i, origin := range origins {
		if origin < 0 {
			continue
		}
		moved[i] = true
		n, _ := slices.BinarySearchFunc(ends[1:], origin, func(end, origin int) int { return origins[end] - origin })
		previous[i] = ends[n]
		if n+1 == len(ends) {
			ends = append(ends, i)
		}
		ends[n+1] = i
	}
	for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
		moved[i] = false
	}
	return moved
}

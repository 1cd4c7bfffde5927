package compat

import (
	"slices"

	"github.com/streamschema/registry/schema"
)

// match pairs fields by name. For each field of after it returns the index in before, or -1, and
// then the indexes of before's fields that are gone.
func match(before, after []schema.Field) (origins, removed []int) {
	origins = make([]int, len(after))
	// Most changes leave most fields in place, and those need no map.
	same := 0
	for same < min(len(before), len(after)) && before[same].Name == after[same].Name {
		origins[same] = same
		same++
	}
	rest := make(map[string]int, len(before)-same)
	for i := same; i < len(before); i++ {
		rest[before[i].Name] = i
	}
	for i := same; i < len(after); i++ {
		origin, ok := rest[after[i].Name]
		if !ok {
			origin = -1
		}
		origins[i] = origin
		delete(rest, after[i].Name)
	}
	for _, i := range rest {
		removed = append(removed, i)
	}
	slices.Sort(removed)
	return origins, removed
}

// movedFields returns the indexes of the fewest fields whose moves explain the new order: those
// outside a longest increasing subsequence of origins. Moving one field is then one change, and not
// one for each field that it passed.
func movedFields(origins []int) map[int]bool {
	last, ascending := -1, true
	for _, origin := range origins {
		if origin >= 0 {
			ascending = ascending && origin > last
			last = origin
		}
	}
	if ascending {
		return nil
	}
	var ends []int // ends[n] is where the best run of length n+1 ends
	previous := make([]int, len(origins))
	moved := map[int]bool{}
	for i, origin := range origins {
		if origin < 0 {
			continue
		}
		moved[i] = true
		n, _ := slices.BinarySearchFunc(ends, origin, func(end, origin int) int { return origins[end] - origin })
		previous[i] = -1
		if n > 0 {
			previous[i] = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, i)
		}
		ends[n] = i
	}
	for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
		delete(moved, i)
	}
	return moved
}

package text

import (
	"iter"
	"strings"
)

// longestCompared bounds the cost of a comparison. Nobody types longer names.
const longestCompared = 64

// Nearest returns the candidate that word most likely misspells or abbreviates.
func Nearest(word string, candidates iter.Seq[string]) (nearest string, ok bool) {
	if word == "" || len(word) > longestCompared {
		return "", false
	}
	word = strings.ToLower(word)
	best := 0
	for candidate := range candidates {
		if len(candidate) > longestCompared {
			continue
		}
		if d, near := nearness(word, strings.ToLower(candidate)); near && (!ok || d < best) {
			nearest, best, ok = candidate, d, true
		}
	}
	return nearest, ok
}

// DidYouMean returns a hint that names the [Nearest] candidate, or fallback when none is near.
func DidYouMean(word string, candidates iter.Seq[string], fallback string) string {
	if nearest, ok := Nearest(word, candidates); ok {
		return "did you mean " + Quote(nearest) + "?"
	}
	return fallback
}

// nearness returns the number of edits between a and b, and whether one could be a slip for the other.
func nearness(a, b string) (edits int, near bool) {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(a) >= 3 && strings.HasPrefix(b, a) {
		return len(b) - len(a), true
	}
	allowed := min(len(b)/3, 3)
	if len(b)-len(a) > allowed {
		return 0, false
	}
	edits = distance(a, b, allowed)
	return edits, edits <= allowed
}

// distance counts the insertions, deletions, substitutions and swaps of neighbours from a to b. It
// gives up, and returns more than limit, as soon as that is certain.
func distance(a, b string, limit int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a) + len(b)
	}
	if limit == 0 {
		return 1
	}
	rest := min(distance(a[1:], b[1:], limit-1), distance(a[1:], b, limit-1), distance(a, b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		rest = min(rest, distance(a[2:], b[2:], limit-1))
	}
	return 1 + rest
}

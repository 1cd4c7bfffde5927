package wire

import (
	"maps"
	"slices"
	"strings"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
)

// EventKindWord returns a kind of event as it is typed: branch-reset for BRANCH_RESET.
func EventKindWord(kind string) string { return strings.ToLower(strings.ReplaceAll(kind, "_", "-")) }

// EventKindWords returns the kinds of event that the log can hold, as they are typed.
func EventKindWords() (words []string) {
	for _, number := range slices.Sorted(maps.Keys(pb.EventKind_name)) {
		if kind := pb.EventKind(number); kind != pb.EventKind_EVENT_KIND_UNSPECIFIED && kind != pb.EventKind_EVENT_KIND_WATCH_STARTED {
			words = append(words, EventKindWord(FromEventKind(kind)))
		}
	}
	return words
}

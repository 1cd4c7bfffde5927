package registry

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/streamschema/registry/internal/model"
)

// describeStreamUpdate says which settings differ, and then gives their old and new values in full. It
// returns "" if they are the same.
func describeStreamUpdate(before *model.Stream, description string, labels map[string]string) string {
	var settings, values []string
	if description != before.Description {
		settings = append(settings, "description")
		values = append(values, fmt.Sprintf("description from %q to %q", before.Description, description))
	}
	if !maps.Equal(labels, before.Labels) {
		settings = append(settings, "labels")
		values = append(values, describeLabelChanges(before.Labels, labels)...)
	}
	if len(settings) == 0 {
		return ""
	}
	return "changed the " + strings.Join(settings, " and ") + ": " + strings.Join(values, ", ")
}

func describeLabelChanges(before, after map[string]string) []string {
	valueIn := func(labels map[string]string, key string) string {
		if value, ok := labels[key]; ok {
			return strconv.Quote(value)
		}
		return "none"
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	var changes []string
	for _, key := range slices.Compact(keys) {
		if from, to := valueIn(before, key), valueIn(after, key); from != to {
			changes = append(changes, fmt.Sprintf("%q from %s to %s", key, from, to))
		}
	}
	return changes
}

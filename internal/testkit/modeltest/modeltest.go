// Package modeltest compares values that hold streams.
package modeltest

import (
	"maps"

	"github.com/google/go-cmp/cmp"

	"github.com/streamschema/registry/internal/model"
)

// Diff is [cmp.Diff], with a stream's maps compared by what they hold.
func Diff[T any](want, got T) string {
	return cmp.Diff(want, got, byContent[model.Branch](), byContent[model.Consumer](), byContent[model.Proposal]())
}

func byContent[T any]() cmp.Option {
	return cmp.Transformer("All", func(m model.Map[T]) map[string]*T { return maps.Collect(m.All()) })
}

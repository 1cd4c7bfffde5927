package registry

import (
	"slices"

	"github.com/streamschema/registry/schema"
)

// BatchChange is one change of a batch. A batch holds all its changes and results at once, so each may
// keep only so much.
type BatchChange struct {
	request Request
	// omitted counts the findings that the request's schema has lost.
	omitted int
}

// NewBatchChange takes a [Registration], [NewBranch], [Merge], [BranchUpdate] or [BranchDeletion] for
// a batch of this many changes. It cuts the findings of the request's schema to what its result can list.
func NewBatchChange(request Request, changes int) BatchChange {
	c := BatchChange{request: request}
	if source := c.source(); source != nil {
		source.Findings, c.omitted = firstItems(source.Findings, shareAmong(changes))
	}
	return c
}

// ForgetText frees the parsed text of the change's schema, which serves only to give the gate's findings a line.
func (c BatchChange) ForgetText() {
	if source := c.source(); source != nil {
		*source = schema.Source{Schema: source.Schema, Findings: source.Findings}
	}
}

// source returns nil if the change brings no schema.
func (c BatchChange) source() *schema.Source {
	switch req := c.request.(type) {
	case Registration:
		return req.Schema
	case NewBranch:
		return req.Schema
	case Merge:
		return req.Resolution
	}
	return nil
}

// shareAmong returns how many findings, and how many differences, each of this many results may list.
// Together they are about what one reply can carry.
func shareAmong(results int) int {
	const mostInAll, leastEach = 40_000, 20
	return max(mostInAll/results, leastEach)
}

// firstItems returns up to n items in a list of their own, and how many are left out.
func firstItems[List ~[]T, T any](items List, n int) (List, int) {
	if len(items) <= n {
		return items, 0
	}
	return slices.Clone(items[:n]), len(items) - n
}

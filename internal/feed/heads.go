package feed

import "github.com/streamschema/registry/internal/model"

// headCounts counts the live branches that have each schema id as their head's or their key's.
type headCounts map[int32]int

// put replaces a stream's state, and evicts the schemas that stop being heads. It looks only at the
// branches that changed names, so that a write does not cost more on a stream with many.
func (v *View) put(stream *model.Stream, changed []string) {
	old, _ := v.streams.Set(stream.Name, stream)
	if old != nil && old.Deleted() != stream.Deleted() {
		changed = branchNames(stream)
	}
	v.indexTopics(old, stream, changed)
	for _, head := range liveHeads(stream, changed) {
		v.heads[head.SchemaID]++
		v.heads[head.KeySchemaID]++
	}
	if old == nil {
		return
	}
	for _, head := range liveHeads(old, changed) {
		v.heads.uncount(head.KeySchemaID)
		v.heads.uncount(head.SchemaID)
		if v.heads[head.SchemaID] == 0 {
			v.feed.schemas.evict(head.Fingerprint)
		}
	}
}

// uncount notes that one branch fewer has a schema id.
func (counts headCounts) uncount(id int32) {
	counts[id]--
	if counts[id] == 0 {
		delete(counts, id)
	}
}

func branchNames(stream *model.Stream) (names []string) {
	for name := range stream.Branches.All() {
		names = append(names, name)
	}
	return names
}

// liveHeads returns the heads of those of the named branches that exist and are live.
func liveHeads(stream *model.Stream, names []string) (heads []*model.Version) {
	for _, name := range names {
		if branch := stream.Branches.Get(name); branch != nil && !branch.Deleted() && !stream.Deleted() {
			heads = append(heads, branch.Head)
		}
	}
	return heads
}

package feed

import (
	"context"
	"slices"

	"github.com/maypok86/otter/v2"

	"github.com/streamschema/registry/internal/store"
)

// A holder is a branch that has, or once had, some schema. It never stops being one.
type holder struct{ stream, branch string }

// maxHolders bounds what is remembered of a schema that very many branches share.
const maxHolders = 64

// A holderCache has some of the holders of each schema id.
type holderCache struct{ *otter.Cache[int32, []holder] }

func newHolderCache(budget uint64) holderCache {
	return holderCache{otter.Must(&otter.Options[int32, []holder]{
		MaximumWeight: budget,
		Weigher:       func(_ int32, holders []holder) uint32 { return uint32(100 + 100*len(holders)) },
	})}
}

// FindUse returns [store.ErrNotFound] unless a branch that accept takes has, or once had, a schema
// as that of a version or as its key schema.
func (v *View) FindUse(ctx context.Context, schemaID int32, accept func(stream, branch string) bool) error {
	known, _ := v.holders.GetIfPresent(schemaID)
	if slices.ContainsFunc(known, func(h holder) bool { return accept(h.stream, h.branch) }) {
		return nil
	}
	uses, err := v.feed.store.Uses(ctx, schemaID)
	if err != nil {
		return err
	}
	for _, use := range uses {
		if accept(use.Stream, use.Branch) {
			v.holders.note(schemaID, holder{use.Stream, use.Branch})
			return nil
		}
	}
	return store.ErrNotFound
}

// note may lose a race with itself, which costs only a query later.
func (c holderCache) note(schemaID int32, h holder) {
	if known, _ := c.GetIfPresent(schemaID); !slices.Contains(known, h) {
		c.Set(schemaID, append([]holder{h}, known[:min(len(known), maxHolders-1)]...))
	}
}

package feed

import (
	"context"
	"errors"
	"fmt"

	"github.com/maypok86/otter/v2"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/store"
)

type versionKey struct {
	stream, branch string
	number         int32
}

func newVersionCache(budget uint64) *otter.Cache[versionKey, *model.Version] {
	return otter.Must(&otter.Options[versionKey, *model.Version]{
		MaximumWeight: budget,
		Weigher: func(_ versionKey, v *model.Version) uint32 {
			const fixed = 400
			return uint32(fixed + len(v.Stream) + len(v.Branch) + v.Bytes())
		},
	})
}

func (v *View) remember(version *model.Version) {
	v.versions.Set(versionKey{version.Stream, version.Branch, version.Number}, version)
	v.fingerprints.Set(version.SchemaID, version.Fingerprint)
	v.holders.note(version.SchemaID, holder{version.Stream, version.Branch})
	if version.StartsEpoch && version.KeySchemaID != 0 {
		v.holders.note(version.KeySchemaID, holder{version.Stream, version.Branch})
	}
}

// Version returns one of a branch's versions, from 1 to its head.
func (v *View) Version(ctx context.Context, branch *model.Branch, number int32) (*model.Version, error) {
	// A history is walked in either direction, so the versions around it come along.
	const readAhead = 32
	head := branch.Head
	if number == head.Number {
		return head, nil
	}
	if version, ok := v.versions.GetIfPresent(versionKey{head.Stream, head.Branch, number}); ok {
		return version, nil
	}
	versions, err := v.feed.store.Versions(ctx, head.Stream, head.Branch, 0,
		store.Range{First: int64(number) - readAhead, Last: min(int64(number)+readAhead, int64(head.Number)), Limit: 2*readAhead + 1})
	if err != nil {
		return nil, err
	}
	var found *model.Version
	for _, version := range versions {
		v.remember(version)
		if version.Number == number {
			found = version
		}
	}
	if found == nil {
		return nil, explainMissing(store.ErrNotFound)
	}
	return found, nil
}

// NewestWith returns a branch's newest version that has a schema, up to the number last, or [store.ErrNotFound].
func (v *View) NewestWith(ctx context.Context, branch *model.Branch, body model.Body, last int32) (*model.Version, error) {
	return v.feed.store.NewestWith(ctx, branch.Head.Stream, branch.Name, body, last)
}

// explainMissing explains a row that is missing though the view knows of it. The next catch-up will find
// that the log has diverged, so the caller should try again.
func explainMissing(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("%w: %w", store.ErrUnavailable, store.ErrDiverged)
	}
	return err
}

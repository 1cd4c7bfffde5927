package feed

import (
	"cmp"
	"context"
	"slices"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

const schemasPerRoundTrip = 32

// Schema returns a version's schema. With keep, it is put in the cache. A walk over a history does without,
// so that it pushes out nothing that clients read.
func (v *View) Schema(ctx context.Context, version *model.Version, keep bool) (*model.Schema, error) {
	cached, err := v.feed.schemas.get(ctx, version, keep)
	if err != nil {
		return nil, err
	}
	return cached.use(ctx)
}

// EachSchema calls visit with the schema of each version in turn, and puts none in the cache. It waits for
// no share of memory, since those who wait for its caller may hold them all.
func (v *View) EachSchema(ctx context.Context, versions []*model.Version, visit func(*model.Version, *schema.Schema)) error {
	const bytesPerRoundTrip = 1 << 20
	for count := 1; len(versions) > 0; {
		chunk := versions[:min(count, len(versions))]
		versions = versions[len(chunk):]
		found, err := v.feed.schemas.getAll(ctx, chunk)
		if err != nil {
			return err
		}
		// The next are likely to be of much the same size.
		count = min(1+bytesPerRoundTrip/len(found[len(found)-1].Canonical), schemasPerRoundTrip)
		for i, version := range chunk {
			s, err := found[i].schema()
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			visit(version, s.Parsed)
			found[i] = nil // so that only one is parsed at a time
		}
	}
	return nil
}

// SchemaByID returns the schema with an id, or [store.ErrNotFound].
func (v *View) SchemaByID(ctx context.Context, id int32) (*model.Schema, error) {
	if fingerprint, ok := v.fingerprints.GetIfPresent(id); ok {
		return v.Schema(ctx, &model.Version{SchemaID: id, Fingerprint: fingerprint}, true)
	}
	v.feed.schemas.misses.Add(1)
	loaded, err := v.feed.schemas.fetch(ctx, id)
	if err != nil {
		return nil, err
	}
	// The id may be newer than the view, which would then not notice if a failover undid it.
	if _, err := v.feed.Sync(ctx); err == nil {
		v.fingerprints.Set(id, loaded[0].Fingerprint)
	}
	return loaded[0].use(ctx)
}

// Unnumbered returns the schema of a consumer or a proposal.
func (v *View) Unnumbered(ctx context.Context, fingerprint schema.Fingerprint) (*model.Schema, error) {
	if cached, ok := v.feed.schemas.cache.GetIfPresent(fingerprint); ok {
		return cached.use(ctx)
	}
	v.feed.schemas.misses.Add(1)
	body, err := v.feed.store.Unnumbered(ctx, fingerprint)
	if err != nil {
		return nil, explainMissing(err)
	}
	return v.feed.schemas.add(body).use(ctx)
}

// warm caches the schemas and key schemas of streams' heads, until they would fill the cache.
func (v *View) warm(ctx context.Context, streams []*model.Stream) error {
	var ids []int32
	for _, stream := range streams {
		for _, head := range liveHeads(stream, branchNames(stream)) {
			v.remember(head)
			if _, cached := v.feed.schemas.cache.GetEntryQuietly(head.Fingerprint); !cached {
				ids = append(ids, head.SchemaID)
			}
			if id := head.KeySchemaID; id != 0 {
				v.holders.note(id, holder{stream.Name, head.Branch})
				if _, cached := v.fingerprints.GetIfPresent(id); !cached {
					ids = append(ids, id)
				}
			}
		}
	}
	slices.Sort(ids)
	var total uint64
	for chunk := range slices.Chunk(slices.Compact(ids), schemasPerRoundTrip) {
		loaded, err := v.feed.schemas.fetch(ctx, chunk...)
		for i, s := range loaded {
			v.fingerprints.Set(chunk[i], s.Fingerprint)
			total += uint64(weight(s.Canonical))
		}
		if err != nil || total >= v.feed.sizes.Schemas {
			return err
		}
	}
	return nil
}

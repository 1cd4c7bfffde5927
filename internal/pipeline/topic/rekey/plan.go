package rekey

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/streamschema/registry/internal/pipeline/topic"
	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
	"github.com/streamschema/registry/internal/pipeline/topic/codec"
	"github.com/streamschema/registry/internal/pipeline/topic/spill"
)

// A plan is the rows to write.
type plan struct {
	key *codec.Form
	// rows has each live row, under its new key. forms are those of the old topic, and isCopied is set for each that a row's value has.
	rows     *spill.Store
	forms    []*codec.Form
	isCopied []bool
	// misses has, for each partitioner, the time of the latest row that it would have put elsewhere.
	misses []int64
	newest int64
	// lastRespelled is the time of the latest row whose key has another form than the latest record's, or 0.
	lastRespelled int64
}

// planCopy reads the old topic. The plan is nil if there are obstacles, and must otherwise be closed.
func (r *run) planCopy(ctx context.Context, old *topic.Topic, like topic.Pattern) (*plan, error) {
	if lost := slices.IndexFunc(old.Partitions, func(p topic.Partition) bool { return p.Start > 0 }); lost >= 0 {
		r.obstacle("%s has lost the first records of partition %d", old.Name, lost)
		return nil, nil
	}
	if old.HeldBack(old) > 0 && !r.DryRun {
		return nil, RefusedError{fmt.Errorf("%s has an open transaction; stop its producers, and run this again once that has ended", old.Name)}
	}
	catalog := &codec.Catalog{Registry: r.Registry, Timeout: r.Timeout, HasRawKeys: r.HasRawKeys}
	log, err := r.readLog(ctx, old, catalog)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if r.result.Records = log.Records; r.Registry == nil && slices.ContainsFunc(log.Forms, func(f *codec.Form) bool { return f.WhyOpaque == codec.NoRegistry }) {
		return nil, RefusedError{errors.New("the records name schemas, which the new topic needs too; give their registry with --upstream")}
	}
	for flaw, tally := range log.Flaws { // any of which may be a row's delete
		switch flaw.Kind {
		case changelog.NoKey:
			r.obstacleIn(tally, "a record has no key")
		case changelog.Malformed:
			r.obstacleIn(tally, "a record's "+flaw.Detail+" does not fit its schema")
		default:
		}
	}
	if len(r.result.Obstacles) > 0 {
		return nil, nil
	}

	p := &plan{rows: spill.New(spill.MostBuckets), forms: log.Forms, isCopied: make([]bool, len(log.Forms)), misses: make([]int64, len(topic.Partitioners))}
	if log.Records > 0 {
		err = r.rekeyRows(ctx, p, log, catalog, int32(len(old.Partitions)))
	}
	if like.TombstoneLife != nil && log.Records < old.Offsets() && p.hasOldSplit(*like.TombstoneLife) {
		r.obstacle("the topic is compacted, and its keys were split longer ago than it keeps a tombstone, so a row that looks live may have been deleted")
	}
	if errors.Is(err, errUnderivable) {
		r.obstacle("%v", err)
		err = nil
	}
	if err != nil || len(r.result.Obstacles) > 0 {
		p.rows.Close()
		return nil, err
	}
	return p, nil
}

// hasOldSplit reports whether some rows were left behind, under an old spelling or on an old partition, at least so long ago.
// A delete of such a row went elsewhere, and compaction may since have taken every trace of it.
func (p *plan) hasOldSplit(age time.Duration) bool {
	isOld := func(last int64) bool { return last > 0 && time.Since(time.UnixMilli(last)) >= age }
	return isOld(p.lastRespelled) || isOld(slices.Min(p.misses))
}

func (r *run) readLog(ctx context.Context, old *topic.Topic, catalog *codec.Catalog) (*changelog.Log, error) {
	bar := r.Progress("reading "+old.Name, old.Offsets())
	defer bar.Clear()
	options := changelog.Options{Catalog: catalog, Placeholder: r.Placeholder, KeepsRecords: true, Progress: bar.Add}
	if r.head.Schema.CDC != nil {
		options.CDC = *r.head.Schema.CDC
	}
	return changelog.Read(ctx, r.Cluster, old, options)
}

func (r *run) rekeyRows(ctx context.Context, p *plan, log *changelog.Log, catalog *codec.Catalog, partitions int32) (err error) {
	if p.key, err = r.chooseKey(ctx, log); err != nil {
		return err
	}
	r.result.Key = p.key.Describe()

	bar := r.Progress("giving rows their keys", 0)
	defer bar.Clear()
	var all []*rekeyer
	err = log.Resolve(ctx, func() changelog.Visitor {
		k := newRekeyer(r, p, catalog, log.NewestKey, partitions)
		all = append(all, k)
		return func(_ int, keys []changelog.Key) error {
			defer bar.Add(int64(len(keys)))
			return k.addAll(ctx, keys)
		}
	})
	faults := changelog.Tallies[string]{}
	for _, k := range all {
		k.mergeInto(p, faults)
	}
	if err != nil {
		return err
	}
	r.result.Rows = p.rows.Len()
	if err := p.findCollisions(ctx, catalog, faults); err != nil {
		return err
	}
	for _, reason := range slices.Sorted(maps.Keys(faults)) {
		r.obstacleIn(faults[reason], reason)
	}
	return nil
}

// findCollisions counts the rows whose new key another has too.
func (p *plan) findCollisions(ctx context.Context, catalog *codec.Catalog, faults changelog.Tallies[string]) error {
	var all []*changelog.Tally
	err := p.rows.Each(ctx, func() func(int) error {
		seen, keys, collisions := map[string]changelog.Position{}, catalog.Keys(), new(changelog.Tally)
		all = append(all, collisions)
		return func(bucket int) error {
			clear(seen)
			return p.rows.Scan(bucket, func(key, encoded []byte) {
				at := positionIn(encoded)
				other, isTaken := seen[string(key)]
				if !isTaken {
					seen[string(key)] = at
					return
				}
				collisions.Add(at, func() (string, []changelog.Position) {
					row, _ := keys.DecodeAs(p.key, key) // which has just been written so
					return changelog.AppendID(nil, row, row.ByName()).Describe(row.Form), []changelog.Position{other, at}
				})
			})
		}
	})
	for _, collisions := range all {
		if collisions.Count > 0 {
			faults.Of("a row's new key is another's too").Merge(*collisions)
		}
	}
	return err
}

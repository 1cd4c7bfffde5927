package rekey

import (
	"context"
	"fmt"
	"hash/maphash"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamschema/registry/internal/pipeline/topic"
)

// A checksum stands for some records, in any order. It leaves out their times, which a topic may set itself.
type checksum struct{ records, sum uint64 }

var checksumSeed = maphash.MakeSeed()

func (c *checksum) add(r *kgo.Record) {
	hash := uint64(r.Partition)
	mix := func(b []byte) {
		hash = maphash.Comparable(checksumSeed, [2]uint64{hash, maphash.Bytes(checksumSeed, b)})
	}
	mix(r.Key)
	mix(r.Value)
	for _, header := range r.Headers {
		mix([]byte(header.Key))
		mix(header.Value)
	}
	c.records++
	c.sum += hash
}

const pollInterval = 50 * time.Millisecond

// readBack fails unless the new topic has just what was written.
func (r *run) readBack(ctx context.Context, made *topic.Topic, written checksum) error {
	now, err := r.Cluster.Describe(ctx, r.To)
	for deadline := time.Now().Add(r.Timeout); err == nil && now.HeldBack(now) > 0 && time.Now().Before(deadline); { // a commit shows a moment after its call returns
		time.Sleep(pollInterval)
		now, err = r.Cluster.Describe(ctx, r.To)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.To, err)
	}
	bar := r.Progress("reading back "+r.To, now.Offsets())
	defer bar.Clear()
	sums := make([]checksum, topic.Readers())
	var readers []topic.Reader
	for i := range sums {
		readers = append(readers, func(_ context.Context, records []*kgo.Record, offsets int64) error {
			sum := sums[i]
			for _, record := range records {
				sum.add(record)
			}
			sums[i] = sum
			bar.Add(offsets)
			return nil
		})
	}
	if err := r.Cluster.Read(ctx, now, readers); err != nil {
		return fmt.Errorf("read %s back: %w", r.To, err)
	}
	var read checksum
	for _, sum := range sums {
		read.records += sum.records
		read.sum += sum.sum
	}
	if read != written || now.ID() != made.ID() {
		return fmt.Errorf("%s has other records than were written (%d for %d), so it is not used; see that nothing else writes it or cuts it short, and run this again",
			r.To, read.records, written.records)
	}
	return nil
}

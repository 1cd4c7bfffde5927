package rekey

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/pipeline/topic"
)

// copyRows makes the new topic from the old one, and lands it.
func (r *run) copyRows(ctx context.Context) error {
	old, like, err := r.describeOld(ctx, r.place.Topic)
	if err != nil {
		return err
	}
	p, err := r.planCopy(ctx, old, like)
	if p == nil {
		return err
	}
	defer p.rows.Close()
	partitioner, err := r.choosePartitioner(p)
	if err != nil {
		return err
	}
	r.result.Partitions, r.result.Partitioner = cmp.Or(r.Partitions, int32(len(old.Partitions))), partitioner.Name
	if r.DryRun {
		return nil
	}

	made, writer, err := r.makeTopic(ctx, like)
	if err != nil {
		return err
	}
	defer writer.Close()
	ids, err := r.registerSchemas(ctx, p)
	if err != nil {
		return err
	}
	written, err := r.writeRows(ctx, p, ids, partitioner, writer)
	if err != nil {
		return fmt.Errorf("write %s: %w", r.To, err)
	}
	if err := r.readBack(ctx, made, written); err != nil {
		return err
	}
	if err := r.checkUnmoved(ctx, old); err != nil {
		return RefusedError{fmt.Errorf("%w, so the copy is not used; stop all its producers, and run this again", err)}
	}
	return r.land(ctx, compat.Place{Partitions: r.result.Partitions, Partitioner: partitioner.Name, KeyID: ids.key, CopiedOffsets: old.Written()})
}

// checkNothingIsLeftBehind fails if a producer has written the old topic since the stream moved. That topic may be gone.
func (r *run) checkNothingIsLeftBehind(ctx context.Context) error {
	former := r.place.FormerTopics()
	if r.place.CopiedOffsets == 0 {
		return nil
	}
	old, err := r.Cluster.Describe(ctx, former[len(former)-1])
	switch {
	case errors.Is(err, topic.ErrUnknown):
		return nil
	case err != nil:
		return err
	case old.Written() != r.place.CopiedOffsets:
		return fmt.Errorf("%s has been written since its rows were copied, so %s lacks those records; fill another topic with --snapshot", old.Name, r.To)
	}
	return nil
}

func (r *run) checkUnmoved(ctx context.Context, old *topic.Topic) error {
	now, err := r.Cluster.Describe(ctx, old.Name)
	switch {
	case err != nil:
		return fmt.Errorf("%s cannot be looked at again (%w)", old.Name, err)
	case now.ID() != old.ID() || now.Written() != old.Written():
		return errors.New(old.Name + " has been written since it was read")
	}
	return nil
}

// choosePartitioner takes the one that is named or known, or else the one that has placed the old topic's rows for longest.
func (r *run) choosePartitioner(p *plan) (topic.Partitioner, error) {
	name := cmp.Or(r.Partitioner, r.place.Partitioner)
	if r.Connector != nil && !r.overridesPartitioner() {
		name = javaPartitioner
	}
	usual, longest := -1, -1
	for i, candidate := range topic.Partitioners {
		isAllowed := name == "" || candidate.Name == name
		if isAllowed && usual < 0 {
			usual = i
		}
		placesLatest := p.newest == 0 || p.misses[i] < p.newest
		if isAllowed && placesLatest && (longest < 0 || p.misses[i] < p.misses[longest]) {
			longest = i
		}
	}
	switch {
	case longest >= 0:
		return topic.Partitioners[longest], nil
	case name != "":
		return topic.Partitioners[usual], nil
	}
	return topic.Partitioner{}, RefusedError{errors.New("no known partitioner has placed the latest record; give the producers' with --partitioner")}
}

func (r *run) writeRows(ctx context.Context, p *plan, ids schemaIDs, partitioner topic.Partitioner, writer *topic.Writer) (written checksum, err error) {
	bar := r.Progress("writing "+r.To, p.rows.Len())
	defer bar.Clear()
	for bucket := range p.rows.Buckets() {
		var records []kgo.Record
		err := p.rows.Scan(bucket, func(key, encoded []byte) {
			record, form := readRow(bytes.Clone(encoded))
			record.Key = bytes.Clone(key)
			if p.key.IsFramed {
				binary.BigEndian.PutUint32(record.Key[1:], uint32(ids.key))
			}
			if p.forms[form].IsFramed {
				binary.BigEndian.PutUint32(record.Value[1:], uint32(ids.values[form]))
			}
			record.Partition = partitioner.Pick(record.Key, r.result.Partitions)
			written.add(&record)
			records = append(records, record)
		})
		if err == nil && len(records) > 0 {
			err = writer.Write(ctx, records)
		}
		if err != nil {
			return written, err
		}
		bar.Add(int64(len(records)))
	}
	return written, writer.Commit(ctx)
}

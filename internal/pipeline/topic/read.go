package topic

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

// Readers returns how many readers keep all cores busy, while some wait for a broker. Each takes memory,
// and the most that it returns can take more than a network brings.
func Readers() int { return min(runtime.GOMAXPROCS(0)+2, 16) }

// A Reader takes some of a topic's records, in no fixed order. They are valid only during the call.
// offsets counts those that the records span.
type Reader func(ctx context.Context, records []*kgo.Record, offsets int64) error

// A span is a run of one partition's offsets.
type span struct {
	Partition
	number int32
}

// Read gives each committed record of a topic to one of the readers, which run at once.
//
// It makes its own fetches. A consumer cannot tell that it has reached an offset whose record was aborted or compacted
// away, and cannot share a partition between cores.
func (c *Cluster) Read(ctx context.Context, t *Topic, readers []Reader) error {
	spans := t.spans(len(readers))
	group, ctx := errgroup.WithContext(ctx)
	for _, read := range readers {
		group.Go(func() error {
			f := &fetcher{Cluster: c, topic: t, decompressor: kgo.DefaultDecompressor(), size: firstFetchBytes}
			for s := range spans {
				if err := f.readSpan(ctx, s, read); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// spans cuts the partitions so that each reader gets a few spans.
func (t *Topic) spans(readers int) <-chan span {
	const shortest = 50_000 // since a span's last fetch reads past its end
	length := max(t.Offsets()/int64(4*readers), shortest)
	spans := make(chan span, t.Offsets()/length+int64(len(t.Partitions)))
	defer close(spans)
	for number, p := range t.Partitions {
		for start := p.Start; start < p.End; start += length {
			spans <- span{Partition{Start: start, End: min(start+length, p.End), leader: p.leader}, int32(number)}
		}
	}
	return spans
}

// A fetcher fetches for one reader.
type fetcher struct {
	*Cluster
	topic        *Topic
	decompressor kgo.Decompressor
	records      recordPool
	// size is that of the next fetch.
	size int32
}

// A recordPool gives each fetch the memory that the last one's records had.
type recordPool struct {
	all  []kgo.Record
	used int
}

// GetRecords implements [kgo.PoolRecords].
func (p *recordPool) GetRecords(count int) []kgo.Record {
	if p.used+count > len(p.all) {
		p.all, p.used = make([]kgo.Record, 2*(len(p.all)+count)), 0
	}
	p.used += count
	return p.all[p.used-count : p.used : p.used]
}

// PutRecords implements [kgo.PoolRecords].
func (*recordPool) PutRecords([]kgo.Record) {}

func (p *recordPool) reset() {
	clear(p.all[:p.used])
	p.used = 0
}

func (f *fetcher) readSpan(ctx context.Context, s span, read Reader) error {
	for s.Start < s.End {
		var records []*kgo.Record
		var next int64
		err := f.retry(ctx, func(ctx context.Context) (err error) {
			if records, next, err = f.fetch(ctx, s); kerr.IsRetriable(err) {
				f.followLeader(ctx, &s)
			}
			return err
		})
		if errors.Is(err, kerr.OffsetOutOfRange) {
			return fmt.Errorf("partition %d lost its offset %d before that was read", s.number, s.Start)
		}
		if err != nil {
			return fmt.Errorf("read partition %d at offset %d: %w", s.number, s.Start, err)
		}
		for len(records) > 0 && records[len(records)-1].Offset >= s.End {
			records = records[:len(records)-1]
		}
		if err := read(ctx, records, min(next, s.End)-s.Start); err != nil {
			return err
		}
		s.Start = next
	}
	return nil
}

// followLeader looks a span's leader up again. If that fails, so does the next fetch.
func (f *fetcher) followLeader(ctx context.Context, s *span) {
	if now, err := f.locate(ctx, f.topic.Name); err == nil && int(s.number) < len(now.Partitions) {
		s.leader = now.Partitions[s.number].leader
	}
}

// A fetch is decompressed whole, so each asks for about as much as came to fetchBytes in the last. A broker sends a larger batch whole.
const (
	fetchBytes      = 1 << 20
	firstFetchBytes = 4 << 10
)

// fetch returns a span's first records, and the offset to go on from.
func (f *fetcher) fetch(ctx context.Context, s span) (records []*kgo.Record, next int64, err error) {
	const readCommitted = 1
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = s.number, s.Start, f.size
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel, request.MaxBytes = readCommitted, f.size
	request.Topics = []kmsg.FetchRequestTopic{{Topic: f.topic.Name, TopicID: f.topic.id, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}

	response, err := request.RequestWith(ctx, f.client.Broker(int(s.leader)))
	if err != nil && ctx.Err() == nil { // the broker may have stopped, and another may take over
		err = fmt.Errorf("%w: %w", kerr.NetworkException, err)
	}
	if err != nil {
		return nil, 0, err
	}
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
		return nil, 0, err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, 0, errors.New("the broker did not answer for the partition")
	}
	f.records.reset()
	options := kgo.ProcessFetchPartitionOpts{
		Offset: s.Start, IsolationLevel: kgo.ReadCommitted(), Topic: f.topic.Name, Partition: s.number, Pools: []kgo.Pool{&f.records},
	}
	packed, unpacked := int64(1), int64(1)
	fetched, next := kgo.ProcessFetchPartition(options, &response.Topics[0].Partitions[0], f.decompressor, func(batch kgo.FetchBatchMetrics) {
		packed += int64(batch.CompressedBytes)
		unpacked += int64(batch.UncompressedBytes)
	})
	f.size = int32(min(max(fetchBytes*packed/unpacked, firstFetchBytes), fetchBytes))
	if fetched.Err == nil && next == s.Start { // as from a new leader, which is not yet sure of its end
		return nil, 0, kerr.OffsetNotAvailable
	}
	return fetched.Records, next, fetched.Err
}

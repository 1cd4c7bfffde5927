package topic

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A Writer writes one topic, in transactions. They serve as a fence: once another writer of the topic has
// started, the brokers take nothing more from this one.
type Writer struct {
	client *kgo.Client
	// timeout bounds each call. The client's own timeout would count from a record's time, which may be years ago.
	timeout time.Duration
	// began is zero between transactions.
	began   time.Time
	failure atomic.Pointer[error]
	promise func(*kgo.Record, error)
}

// A transaction is committed long before the brokers would give it up.
const (
	transactionTime    = 20 * time.Second
	transactionTimeout = 5 * time.Minute
)

// NewWriter fences every earlier writer of a topic, which need not exist yet. Each record must have its partition.
func (c *Cluster) NewWriter(ctx context.Context, name string, like Pattern) (*Writer, error) {
	const leastBatch, mostBatch, buffered = 1 << 10, 64 << 20, 16 << 20
	batch := min(max(like.largestBatch, leastBatch), mostBatch)
	client, err := kgo.NewClient(append(c.options,
		kgo.DefaultProduceTopic(name), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(batch),
		kgo.MaxBufferedBytes(int(batch)+buffered), kgo.MaxBufferedRecords(100_000),
		kgo.TransactionalID("streamschema-rekey-"+name), kgo.TransactionTimeout(transactionTimeout))...)
	if err != nil {
		return nil, err
	}
	w := &Writer{client: client, timeout: c.timeout}
	w.promise = func(_ *kgo.Record, err error) {
		if err != nil {
			w.failure.CompareAndSwap(nil, new(err))
		}
	}
	err = c.retry(ctx, func(ctx context.Context) error {
		_, _, err := client.ProducerID(ctx)
		return err
	})
	if err != nil {
		client.Close()
		return nil, fmt.Errorf("start the transactions of streamschema-rekey-%s: %w", name, err)
	}
	return w, nil
}

// Close ends the connections, and commits nothing.
func (w *Writer) Close() { w.client.Close() }

// Write sends records, which it keeps.
func (w *Writer) Write(ctx context.Context, records []kgo.Record) error {
	if w.began.IsZero() {
		if err := w.client.BeginTransaction(); err != nil {
			return err
		}
		w.began = time.Now()
	}
	// A record keeps its context until it is sent, so only a stall may cancel that.
	sending, cancel := context.WithCancel(ctx)
	stall := time.AfterFunc(w.timeout, cancel)
	for i := range records {
		if i%1000 == 0 {
			stall.Reset(w.timeout)
		}
		w.client.Produce(sending, &records[i], w.promise)
	}
	if !stall.Stop() {
		return fmt.Errorf("the brokers took no records for %s", w.timeout)
	}
	if time.Since(w.began) > transactionTime {
		return w.Commit(ctx)
	}
	return w.err()
}

func (w *Writer) err() error {
	if failure := w.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// Commit returns once all that was sent is stored.
func (w *Writer) Commit(ctx context.Context) error {
	if w.began.IsZero() {
		return nil
	}
	w.began = time.Time{}
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	if err := w.client.Flush(ctx); err != nil {
		return err
	}
	if err := w.err(); err != nil {
		return err
	}
	return w.client.EndTransaction(ctx, kgo.TryCommit)
}

// Package topic calls Kafka. It joins no group, and stores no offsets.
package topic

import (
	"context"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/streamschema/registry/internal/text"
)

// Cluster is a connection to Kafka's brokers.
type Cluster struct {
	client *kgo.Client
	admin  *kadm.Client
	// options are those that any client needs to connect.
	options []kgo.Opt
	// timeout is how long a call may go on failing.
	timeout time.Duration
}

// Open returns a cluster, and calls nothing yet. secure is nil for a connection without TLS.
func Open(s Settings, secure *tls.Config, timeout time.Duration) (*Cluster, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(s.Brokers...), kgo.ClientID("streamschema-registry"), kgo.DialTLSConfig(secure),
		kgo.MetadataMinAge(retryPause), kgo.RequestTimeoutOverhead(timeout), kgo.DisableClientMetrics(),
	}
	if s.Mechanism != "" {
		mechanism, err := s.sasl()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.SASL(mechanism))
	}
	client, err := kgo.NewClient(append(options, kgo.RequestRetries(2))...)
	if err != nil {
		return nil, err
	}
	return &Cluster{client, kadm.NewClient(client), slices.Clip(options), timeout}, nil
}

// Close ends the connections.
func (c *Cluster) Close() { c.client.Close() }

// Names returns those of the topics that match a pattern and that the caller may see, in order.
func (c *Cluster) Names(ctx context.Context, pattern string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	topics, err := c.admin.ListTopics(ctx)
	if err != nil {
		return nil, c.explain(err)
	}
	return slices.DeleteFunc(topics.Names(), func(name string) bool { return !text.Matches(pattern, name) }), nil
}

// A Topic is what one holds at some moment.
type Topic struct {
	Name     string
	id       [16]byte
	replicas int16
	// Partitions are in the order of their numbers.
	Partitions []Partition
}

// A Partition has committed records from the offset Start, up to but not including End.
type Partition struct {
	Start, End int64
	// Open counts the offsets from End on. A transaction that is still open holds them back.
	Open   int64
	leader int32
}

// ID returns Kafka's, which a topic of the same name that is made later does not have.
func (t *Topic) ID() string { return hex.EncodeToString(t.id[:]) }

// Written counts the offsets that the topic has ever given out.
func (t *Topic) Written() (count int64) {
	for _, p := range t.Partitions {
		count += p.End + p.Open
	}
	return count
}

// Offsets counts those of all partitions. Compaction and transactions leave some with no record.
func (t *Topic) Offsets() (count int64) {
	for _, p := range t.Partitions {
		count += p.End - p.Start
	}
	return count
}

// HeldBack counts the offsets that the topic had at an earlier moment, and that an open transaction still holds back.
func (t *Topic) HeldBack(earlier *Topic) (count int64) {
	for i := range min(len(earlier.Partitions), len(t.Partitions)) {
		count += max(earlier.Partitions[i].End+earlier.Partitions[i].Open-t.Partitions[i].End, 0)
	}
	return count
}

// Since returns the part of the topic that it did not have at an earlier moment.
func (t *Topic) Since(earlier *Topic) *Topic {
	rest := &Topic{Name: t.Name, id: t.id, Partitions: slices.Clone(t.Partitions)}
	for i := range min(len(earlier.Partitions), len(rest.Partitions)) {
		rest.Partitions[i].Start = min(earlier.Partitions[i].End, rest.Partitions[i].End)
	}
	return rest
}

// ErrUnknown is returned for a topic that does not exist.
var ErrUnknown = errors.New("there is no such topic")

// Describe returns a topic as it is now.
func (c *Cluster) Describe(ctx context.Context, name string) (t *Topic, err error) {
	err = c.retry(ctx, func(ctx context.Context) error {
		if t, err = c.locate(ctx, name); err != nil {
			return err
		}
		return c.findOffsets(ctx, t)
	})
	return t, err
}

// locate returns a topic with its leaders, and no offsets.
func (c *Cluster) locate(ctx context.Context, name string) (*Topic, error) {
	topics, err := c.admin.ListTopics(ctx, name)
	if err != nil {
		return nil, err
	}
	found, isListed := topics[name]
	if !isListed || errors.Is(found.Err, kerr.UnknownTopicOrPartition) {
		return nil, ErrUnknown
	}
	t := &Topic{Name: name, id: found.ID}
	for _, p := range found.Partitions.Sorted() {
		if p.Leader < 0 {
			return nil, fmt.Errorf("partition %d has no leader: %w", p.Partition, kerr.LeaderNotAvailable)
		}
		t.Partitions = append(t.Partitions, Partition{leader: p.Leader})
		t.replicas = int16(len(p.Replicas))
	}
	return t, found.Err
}

func (c *Cluster) findOffsets(ctx context.Context, t *Topic) error {
	// In this order, none can be less than the one before.
	var lists [3]kadm.ListedOffsets
	for i, list := range []func(context.Context, ...string) (kadm.ListedOffsets, error){c.admin.ListStartOffsets, c.admin.ListCommittedOffsets, c.admin.ListEndOffsets} {
		offsets, err := list(ctx, t.Name)
		if err = errors.Join(err, offsets.Error()); err != nil {
			return err
		}
		if len(offsets[t.Name]) < len(t.Partitions) {
			return fmt.Errorf("some partitions gave no offsets: %w", kerr.LeaderNotAvailable)
		}
		lists[i] = offsets
	}
	for i := range t.Partitions {
		offset := func(list int) int64 { return lists[list][t.Name][int32(i)].Offset }
		p := &t.Partitions[i]
		p.Start, p.End, p.Open = offset(0), offset(1), offset(2)-offset(1)
	}
	return nil
}

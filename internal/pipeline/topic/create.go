package topic

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Pattern is what it takes to make a topic like another.
type Pattern struct {
	replicas int16
	// configs are the topic's own, and not its brokers' defaults.
	configs      map[string]*string
	largestBatch int32
	// TombstoneLife is how long compaction keeps a tombstone, or nil if the topic is not compacted.
	TombstoneLife *time.Duration
}

// PatternOf returns a topic's.
func (c *Cluster) PatternOf(ctx context.Context, t *Topic) (Pattern, error) {
	p := Pattern{replicas: t.replicas, configs: map[string]*string{}, largestBatch: 1 << 20}
	if t.id == [16]byte{} {
		return p, errors.New("the brokers give topics no ids; they must have Kafka 2.8 or later")
	}
	effective := map[string]string{}
	err := c.retry(ctx, func(ctx context.Context) error {
		all, err := c.admin.DescribeTopicConfigs(ctx, t.Name)
		if err != nil {
			return err
		}
		described, err := all.On(t.Name, nil)
		for _, config := range described.Configs {
			effective[config.Key] = config.MaybeValue()
			// A throttle names the old topic's partitions, and lasts only while they are being moved.
			if config.Source == kmsg.ConfigSourceDynamicTopicConfig && !strings.HasSuffix(config.Key, ".throttled.replicas") {
				p.configs[config.Key] = config.Value
			}
		}
		return errors.Join(err, described.Err)
	})
	if size, err := strconv.ParseInt(effective["max.message.bytes"], 10, 32); err == nil {
		p.largestBatch = int32(size)
	}
	if strings.Contains(effective["cleanup.policy"], "compact") {
		millis, _ := strconv.ParseInt(effective["delete.retention.ms"], 10, 64) // or else none is counted on
		p.TombstoneLife = new(time.Duration(min(millis, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond)
	}
	return p, err
}

// Create makes a topic that does not exist, and waits until it can be written.
func (c *Cluster) Create(ctx context.Context, name string, partitions int32, like Pattern) (made *Topic, err error) {
	var id [16]byte
	err = c.retry(ctx, func(ctx context.Context) error {
		response, err := c.admin.CreateTopic(ctx, partitions, like.replicas, like.configs, name)
		if id = response.ID; err != nil && response.ErrMessage != "" {
			return fmt.Errorf("%w: %s", err, response.ErrMessage)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("create the topic %s: %w", name, err)
	}
	err = c.retry(ctx, func(ctx context.Context) error {
		if made, err = c.locate(ctx, name); errors.Is(err, ErrUnknown) || err == nil && made.id != id {
			return kerr.UnknownTopicOrPartition
		}
		if err != nil {
			return err
		}
		return c.findOffsets(ctx, made)
	})
	return made, err
}

// Delete deletes a topic by its id, and so never one that has taken its name since.
func (c *Cluster) Delete(ctx context.Context, t *Topic) error {
	return c.retry(ctx, func(ctx context.Context) error {
		request := kmsg.NewPtrDeleteTopicsRequest()
		request.TimeoutMillis = int32(c.timeout.Milliseconds())
		request.Topics = []kmsg.DeleteTopicsRequestTopic{{TopicID: t.id}}
		response, err := request.RequestWith(ctx, c.client)
		if err != nil || len(response.Topics) == 0 || response.Topics[0].ErrorCode == kerr.UnknownTopicID.Code {
			return err
		}
		return kerr.ErrorForCode(response.Topics[0].ErrorCode)
	})
}

package proxy

import (
	"context"
	"errors"
	"fmt"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/convert/mapping"
	"github.com/streamschema/registry/internal/pipeline/upstream"
)

// admitValue judges a value against its stream.
func (c *call) admitValue(ctx context.Context) (result, error) {
	head, err := c.gate.head(ctx)
	if err != nil {
		return result{}, err
	}
	value, err := c.readValue(ctx, head)
	why, isUnreadable := errors.AsType[*upstream.UnreadableError](err)
	switch {
	case isUnreadable && head == nil:
		return result{outcome: ungated, reason: notARow, detail: why.Error()}, nil
	case err != nil && !isUnreadable:
		return result{}, err
	case value != nil && head != nil && value.Matches(head.Schema):
		return result{outcome: accepted}, nil
	}

	latest, err := c.latest(ctx, c.subject)
	if latest != nil {
		err = c.checkUpstream(ctx, latest)
	}
	switch {
	case err != nil:
	case isUnreadable:
		err = &refusal{rule: mapping.Unsupported, message: fmt.Sprintf("the stream %s cannot have this schema: %s", c.topic, why)}
	case head == nil:
		err = c.startStream(ctx, value, latest)
	default:
		err = c.moveHead(ctx, value, head, latest)
	}
	return result{outcome: accepted}, err
}

// readValue converts the posted value. If an envelope lacks one of the head's CDC fields, either flattening
// adds that field or its column was dropped. The upstream's latest version shows which.
func (c *call) readValue(ctx context.Context, head *client.Version) (*convert.Value, error) {
	value, err := c.caller.Value(ctx, c.posted)
	if err != nil || head == nil || !value.MayHaveDropped(head.Schema) {
		return value, err
	}
	latest, err := c.latest(ctx, c.subject)
	if latest == nil {
		return value, err
	}
	return value, c.caller.NoteEarlier(ctx, value, latest.Schema)
}

// startStream creates the stream from a value, with the key that the upstream has.
func (c *call) startStream(ctx context.Context, value *convert.Value, latest *upstream.Version) error {
	key, _, err := c.latestKey(ctx)
	if err != nil {
		return err
	}
	return c.submit(ctx, change{schema: value.Start(key)}, latest)
}

// moveHead moves the head to a value, unless a version of the epoch has that already.
func (c *call) moveHead(ctx context.Context, value *convert.Value, head *client.Version, latest *upstream.Version) error {
	version, err := c.gate.versionWith(ctx, value, head)
	switch {
	case err != nil:
		return err
	case version == nil || version.GetEpoch() < head.Epoch:
		return c.submit(ctx, change{head: head, schema: value.After(head.Schema), isFromEarlierEpoch: version != nil}, latest)
	case version.GetRetracted():
		return &refusal{
			rule: compat.VersionRetracted, advice: "Update the producer",
			message: fmt.Sprintf("this schema is that of version %d of %s, which was retracted", version.GetNumber(), c.topic),
		}
	}
	return nil
}

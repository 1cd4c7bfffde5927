package proxy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/convert"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/schema"
)

// A serialized key starts with its schema's id, and its bytes pick the partition. So any new id moves rows
// to other partitions, however small the change.

// encodedAnotherWay explains a change of key type where the stream's schema shows no change.
const encodedAnotherWay = "the key is encoded in another way, so its new records would part from its old ones"

// keys are the posted key and the upstream's last. Each is nil if it is missing, or is not a record with fields.
type keys struct {
	posted, last *convert.Key
	// latest is the upstream's version of last.
	latest *upstream.Version
}

// latestKey returns the topic's last key upstream, and its version.
func (c *call) latestKey(ctx context.Context) (*convert.Key, *upstream.Version, error) {
	latest, err := c.latest(ctx, c.topic+upstream.KeySuffix)
	if latest == nil {
		return nil, nil, err
	}
	key, err := c.caller.Key(ctx, latest.Schema)
	return key, latest, err
}

func (c *call) readKeys(ctx context.Context) (k keys, err error) {
	if k.last, k.latest, err = c.latestKey(ctx); err != nil {
		return k, err
	}
	if k.latest != nil && c.posted.IsAvro() && k.latest.Text == c.posted.Text && slices.Equal(k.latest.References, c.posted.References) {
		k.posted = k.last
		return k, nil
	}
	k.posted, err = c.caller.Key(ctx, c.posted)
	return k, err
}

func (k keys) unchanged() bool { return k.posted != nil && k.posted.Same(k.last) }

// admitKey judges a key against its stream.
func (c *call) admitKey(ctx context.Context) (result, error) {
	head, err := c.gate.head(ctx)
	if err != nil {
		return result{}, err
	}
	k, err := c.readKeys(ctx)
	switch {
	case err != nil:
		return result{}, err
	case head == nil:
		return c.admitKeyWithNoStream(ctx, k)
	case k.posted != nil && k.posted.Fits(head.Schema):
		return c.admitFittingKey(ctx, k, head)
	case k.unchanged() && differsOnlyInNullability(k.posted, head.Schema):
		_, err = c.answerWithIDOf(ctx, k.latest)
		return result{outcome: ungated, reason: unrelatedKey}, err
	}

	oldEpoch, err := c.gate.epochWith(ctx, k.posted, head)
	if err != nil {
		return result{}, err
	}
	if oldEpoch > 0 {
		why := refusalOf(k.posted.Against(head.Schema))
		why.advice = fmt.Sprintf("This is the key of epoch %d, and %s is in epoch %d: update the producer", oldEpoch, c.topic, head.Epoch)
		return result{}, why
	}
	switch unrelated, err := c.isUnrelatedKey(ctx, k, head); {
	case err != nil:
		return result{}, err
	case unrelated:
		if k.unchanged() && k.posted.IsAmong(head.Schema) {
			_, err = c.answerWithIDOf(ctx, k.latest)
		}
		return result{outcome: ungated, reason: unrelatedKey}, err
	case k.posted == nil:
		return result{}, &refusal{rule: compat.KeyFieldsChanged, message: "the key is no longer a record of the value's fields, so all rows would move"}
	}
	return c.changeKey(ctx, k, head)
}

// differsOnlyInNullability reports whether a key differs from a schema's only in what is nullable.
// Hand-written Avro often has a field nullable in the value, and not in the key.
func differsOnlyInNullability(key *convert.Key, s *schema.Schema) bool {
	return !slices.ContainsFunc(key.Against(s), func(f schema.Finding) bool { return f.Rule != compat.KeyNullabilityChanged })
}

// isUnrelatedKey reports whether the topic's keys are something other than the stream's key, and so cannot be
// gated. A key that replaces the stream's own is related, whatever its fields.
func (c *call) isUnrelatedKey(ctx context.Context, k keys, head *client.Version) (bool, error) {
	isOwn := func(key *convert.Key) bool { return key != nil && key.IsAmong(head.Schema) }
	if len(head.Schema.KeyFieldNames) == 0 {
		// A key with bytes fits a stream that has no key, since none may have such a field.
		if k.last != nil && k.last.Fits(head.Schema) {
			return false, nil
		}
		if k.latest == nil && isOwn(k.posted) { // a topic's first key moves no row, unless a value has come without one
			value, err := c.latest(ctx, c.sibling())
			return value == nil, err
		}
		return !isOwn(k.posted) || k.unchanged(), nil
	}
	if k.latest == nil {
		return k.posted == nil, nil
	}
	if isOwn(k.last) || isOwn(k.posted) {
		return false, nil
	}
	epoch, err := c.gate.epochWith(ctx, k.last, head)
	return epoch == 0, err
}

// admitKeyWithNoStream creates the stream from the upstream's schemas, so that a changed key can be judged.
func (c *call) admitKeyWithNoStream(ctx context.Context, k keys) (result, error) {
	if k.unchanged() {
		return c.answerWithIDOf(ctx, k.latest)
	}
	value, err := c.latest(ctx, c.sibling())
	if err != nil {
		return result{}, err
	}
	if value == nil { // so there are no rows to move
		return result{outcome: accepted}, nil
	}
	row, err := c.caller.Value(ctx, value.Schema)
	if why, ok := errors.AsType[*upstream.UnreadableError](err); ok {
		return result{outcome: ungated, reason: notARow, detail: why.Error()}, nil
	}
	if err != nil {
		return result{}, err
	}
	if k.latest != nil {
		err = c.checkUpstream(ctx, k.latest)
	} else {
		_, err = c.caller.RegisterAgain(ctx, c.sibling(), value)
	}
	if err != nil {
		return result{}, err
	}
	err = c.gate.commit(ctx, change{schema: row.Start(k.last)}, 0)
	return result{outcome: unfinished}, err // the posted key is yet to be judged against the new stream
}

// admitFittingKey handles a key in which the gate sees no change. Its id may still be a new one.
func (c *call) admitFittingKey(ctx context.Context, k keys, head *client.Version) (result, error) {
	current, version, err := c.currentKey(ctx, k, head)
	switch {
	case err != nil:
		return result{}, err
	case current == nil && k.latest != nil && head.Epoch == 1: // the stream was made with a key that the topic has never had
		return c.changeKey(ctx, k, head)
	case current == nil: // this is the first key of the epoch
		return result{outcome: accepted}, nil
	case k.posted.Same(current):
		return c.answerWithIDOf(ctx, version)
	case !current.Fits(k.posted.In(head.Schema)): // the head does not say how its key is encoded, and this key does
		return c.changeKey(ctx, k, head)
	}
	return result{}, &refusal{
		rule: compat.KeyTypeChanged, message: encodedAnotherWay,
		advice: "A stream's schema cannot show a union's order, or which fields a key with bytes has. " +
			"Restore the key, or reset the stream and register the key with the upstream itself",
	}
}

// currentKey returns the upstream's newest key that fits the head, or nil. That is not the latest after a
// reset to an earlier key, since a registry never gives one schema a second version.
func (c *call) currentKey(ctx context.Context, k keys, head *client.Version) (*convert.Key, *upstream.Version, error) {
	if k.latest == nil || k.last != nil && k.last.Fits(head.Schema) {
		return k.last, k.latest, nil
	}
	for version, err := range c.caller.Recent(ctx, c.subject) {
		if err != nil {
			return nil, nil, err
		}
		if key, err := c.caller.Key(ctx, version.Schema); err != nil || key != nil && key.Fits(head.Schema) {
			return key, version, err
		}
	}
	return nil, nil, nil
}

// changeKey judges the head with a new key's fields put in.
func (c *call) changeKey(ctx context.Context, k keys, head *client.Version) (result, error) {
	if k.latest != nil {
		if err := c.checkUpstream(ctx, k.latest); err != nil {
			return result{}, err
		}
	}
	err := c.submit(ctx, change{head: head, schema: k.posted.In(head.Schema), movesRows: true}, k.latest)
	return result{outcome: unfinished}, err // the key now fits the head, and an equivalent one may have an id already
}

// answerWithIDOf answers with the id of a key that the upstream has, if the upstream lets the caller register that.
func (c *call) answerWithIDOf(ctx context.Context, current *upstream.Version) (res result, err error) {
	if current.Text == c.posted.Text {
		res.outcome = accepted
	} else if found, err := c.caller.Find(ctx, c.request); err != nil {
		return res, err
	} else if found != nil && found.Number == current.Number { // the same schema, which the upstream has reformatted
		res.outcome = accepted
	} else {
		res = result{outcome: rewritten, detail: fmt.Sprintf("the key differs from version %d only in what leaves its bytes alone, and gets that one's id", current.Number)}
	}
	if !c.Observe {
		c.reply, err = c.caller.RegisterAgain(ctx, c.subject, current)
	}
	return res, err
}

// isCurrentKey reports whether the key is the upstream's latest, and if so gives it that one's id.
func (c *call) isCurrentKey(ctx context.Context) (bool, error) {
	k, err := c.readKeys(ctx)
	if err != nil {
		return false, err
	}
	if !k.unchanged() {
		return c.isLatest(ctx)
	}
	_, err = c.answerWithIDOf(ctx, k.latest)
	return true, err
}

package proxy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/pipeline/upstream"
)

// This file finds the id of an epoch that has none yet. If the topic has records, that must be the id that
// its producers hold, and the subject's history is all there is to go by.

// admitFirstKey records the epoch's id, if the posted key shows which that is.
func (c *call) admitFirstKey(ctx context.Context, posted upstream.AnyKey) (result, error) {
	if c.kind == registrationRoute {
		if err := c.checkMayWrite(ctx); err != nil {
			return result{}, err
		}
	}
	history, err := c.keyHistory(ctx)
	if err != nil {
		return result{}, err
	}
	value, err := c.latest(ctx, c.topic+upstream.ValueSuffix)
	switch {
	case err != nil:
		return result{}, err
	case c.stream == nil && value != nil:
		return result{outcome: unfinished}, c.adopt(ctx, value, history)
	case c.stream != nil && c.stream.place.GetAwaitedKey() == posted.Digest:
		return c.takeNewKey(ctx)
	case c.stream != nil && c.stream.place.GetAwaitedKey() != "":
		return c.changeKey(ctx, posted, knownKey{})
	}
	if !c.isStreamsKey(posted) {
		if err := c.checkEpochOf(ctx, posted); err != nil {
			return result{}, err
		}
	}
	if len(history) == 0 && c.contradictsStream(posted) {
		return c.changeKey(ctx, posted, knownKey{})
	}
	if len(history) == 0 {
		return c.takeNewKey(ctx)
	}
	return c.findInHistory(ctx, posted, history, value != nil)
}

// findInHistory is for a topic that has had keys, newest first, though its epoch has recorded none.
func (c *call) findInHistory(ctx context.Context, posted upstream.AnyKey, history []knownKey, hasValue bool) (result, error) {
	alike, err := c.alikeIn(ctx, posted, history)
	if err != nil {
		return result{}, err
	}
	newest, oldest := history[0], history[len(history)-1]
	streamsKey := slices.IndexFunc(history, func(key knownKey) bool { return c.isStreamsKey(key.AnyKey) })
	// Until a topic has a value, there may be no stream to settle a race. So its first key wins.
	isUnused := !hasValue && (c.stream == nil || c.stream.Epoch == 1)
	switch {
	case isUnused && (len(alike) == 0 || alike[len(alike)-1].version != oldest.version):
		return c.changeKey(ctx, posted, oldest)
	case streamsKey >= 0 && !c.isStreamsKey(posted):
		return c.changeKey(ctx, posted, history[streamsKey])
	case len(alike) > 0 && c.kind == keyLookUpRoute && !c.isStreamsKey(posted) && !haveOneID(history):
		return result{}, c.doubt(history)
	case len(alike) > 0:
		return c.keepKey(ctx, alike, isUnused)
	case !c.isStreamsKey(posted) || c.isStreamsKey(newest.AnyKey):
		return c.changeKey(ctx, posted, newest)
	}
	// The stream has the posted key, and the topic another. That is approved only if a reset has made it so.
	switch epoch, err := c.gate.epochWith(ctx, c.stream, newest.Record); {
	case err != nil:
		return result{}, err
	case epoch == 0:
		return c.changeKey(ctx, posted, newest)
	}
	return c.takeNewKey(ctx)
}

// keyHistory returns the versions of the topic's key, newest first.
func (c *call) keyHistory(ctx context.Context) (history []knownKey, err error) {
	for version, err := range c.caller.All(ctx, c.topic+upstream.KeySuffix) {
		if err != nil {
			return nil, err
		}
		key, err := c.readKey(ctx, version)
		if err != nil {
			return nil, err
		}
		history = append(history, key)
	}
	return history, nil
}

func (c *call) alikeIn(ctx context.Context, posted upstream.AnyKey, history []knownKey) (alike []knownKey, err error) {
	for _, key := range history {
		isAlike, err := c.isAlike(ctx, posted, key)
		if err != nil {
			return nil, err
		}
		if isAlike {
			alike = append(alike, key)
		}
	}
	return alike, nil
}

// keepKey records the one of several spellings, newest first, whose id the producer holds.
func (c *call) keepKey(ctx context.Context, alike []knownKey, isUnused bool) (result, error) {
	held := alike[0]
	if !haveOneID(alike) {
		own, err := c.caller.Find(ctx, c.request)
		if err != nil {
			return result{}, err
		}
		i := slices.IndexFunc(alike, func(key knownKey) bool { return own != nil && key.version.ID == own.ID })
		if i < 0 || !c.holdsOwnID(i == 0, i == len(alike)-1, isUnused) {
			return result{}, c.doubt(alike)
		}
		held = alike[i]
	}
	if c.stream == nil {
		return c.answerWith(ctx, held)
	}
	return result{outcome: unfinished}, c.gate.recordKey(ctx, c.stream, held.version.ID)
}

// holdsOwnID reports whether the topic's records are sure to have the id of the caller's own spelling.
func (c *call) holdsOwnID(isNewest, isOldest, isUnused bool) bool {
	switch {
	case c.kind == keyLookUpRoute: // anyone may look any spelling up
		return false
	case isUnused: // for which this proxy gives every spelling the oldest one's id
		return isOldest
	}
	return isNewest || c.isNewToProxies // the proxy of an earlier release gave every spelling the newest one's
}

func haveOneID(keys []knownKey) bool {
	return !slices.ContainsFunc(keys, func(key knownKey) bool { return key.version.ID != keys[0].version.ID })
}

func (c *call) doubt(alike []knownKey) *refusal {
	var ids []string
	for _, key := range slices.Backward(alike) {
		ids = append(ids, fmt.Sprint(key.version.ID))
	}
	name, first := c.topic, "Create the stream. "
	if c.stream != nil {
		name, first = c.stream.Ref.Stream, ""
	}
	return &refusal{
		rule:    keyIDInDoubt,
		message: fmt.Sprintf("%s has keys with the ids %s, and any but the one in use would move rows", c.subject, strings.Join(ids, ", ")),
		advice:  first + fmt.Sprintf("Read the id from bytes 2 to 5 of the topic's newest key, run 'registry topic set %s --key-id ID', and start the producer again", name),
	}
}

// takeNewKey registers a key for which no record has been written in this epoch. Another may win a race with
// it, so the call is then judged again.
func (c *call) takeNewKey(ctx context.Context) (result, error) {
	id, err := c.idOfPosted(ctx)
	switch {
	case err != nil || id == 0:
		return result{outcome: accepted}, err
	case c.stream == nil:
		return result{outcome: unfinished}, nil
	}
	return result{outcome: unfinished}, c.gate.recordKey(ctx, c.stream, id)
}

// idOfPosted returns the upstream's id for the posted schema. That is 0 for a look-up that finds none.
func (c *call) idOfPosted(ctx context.Context) (int32, error) {
	if c.kind == keyLookUpRoute {
		found, err := c.caller.Find(ctx, c.request)
		if found == nil {
			return 0, err
		}
		return found.ID, nil
	}
	if err := c.forward(ctx); err != nil {
		return 0, err
	}
	reply := c.reply
	c.reply = nil
	return reply.ID()
}

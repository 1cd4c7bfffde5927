package proxy

import (
	"context"

	"github.com/streamschema/registry/internal/pipeline/upstream"
)

// A connector cannot skip what is in its source's log: records of a migration that was undone, or older ones that it
// sends again. A topic that is being filled has no consumers, so the proxy lets all of those pass there. A rekey then
// empties the topic, before the snapshot that consumers get.

func (c *call) isFilling() bool { return c.stream != nil && c.stream.place.GetFillingTopic() != "" }

// admitKeyWhileFilling records the id of the epoch's key. Any other is forwarded.
func (c *call) admitKeyWhileFilling(ctx context.Context, posted upstream.AnyKey) (result, error) {
	isMeant := posted.Record == nil || len(c.stream.Schema.KeyFieldNames) == 0 || c.isStreamsKey(posted)
	if awaited := c.stream.place.GetAwaitedKey(); awaited != "" {
		isMeant = awaited == posted.Digest
	}
	if !isMeant {
		return result{outcome: ungated, reason: filling}, nil
	}
	return c.takeNewKey(ctx)
}

package proxy

import (
	"context"

	"github.com/streamschema/registry/internal/pipeline/upstream"
)

// A connector cannot skip what is in its source's log: records of a migration that was undone, or older ones that it
// sends again. So a rekey may have the proxy let all schemas through to a topic that it is filling, which has no
// consumers. It empties that topic if it must, and restarts the connector, which then forgets the ids that it has had.

func (c *call) takesAnySchema() bool { return c.stream != nil && c.stream.place.GetTakesAnySchema() }

// admitKeyWhileFilling records the id of the epoch's key, whatever other keys the topic has had by then.
func (c *call) admitKeyWhileFilling(ctx context.Context, posted upstream.AnyKey) (result, error) {
	isMeant := posted.Record == nil || len(c.stream.Schema.KeyFieldNames) == 0 || c.isStreamsKey(posted)
	if awaited := c.stream.place.GetAwaitedKey(); awaited != "" {
		isMeant = awaited == posted.Digest
	}
	if !isMeant {
		return c.changeKey(ctx, posted, knownKey{})
	}
	return c.takeNewKey(ctx)
}

package proxy

import (
	"context"

	"github.com/streamschema/registry/internal/pipeline/upstream"
)

// admitOtherKey is for a key under another naming strategy, or in another context. No stream can record its id
// or approve a new one. So only the subject's first key is forwarded, and any that it has keeps its id.
func (c *call) admitOtherKey(ctx context.Context) (result, error) {
	res := result{outcome: ungated, reason: otherSubject}
	found, err := c.caller.Find(ctx, c.request)
	if err != nil {
		return res, err
	}
	if found != nil {
		c.reply, err = replyOf(&registered{found.ID, found.GUID})
		return res, err
	}
	if isUsed, err := c.caller.HasHadVersions(ctx, c.subject); !isUsed {
		return res, err
	}
	return res, &refusal{
		rule:    newKeyID,
		message: c.subject + " has had another key, and a new id would move rows",
		advice:  "Only a subject TOPIC" + upstream.KeySuffix + " in the default context can have that approved. If it is meant, register the key behind the proxy",
	}
}

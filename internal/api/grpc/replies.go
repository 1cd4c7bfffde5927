package grpcapi

import (
	"context"

	"github.com/maypok86/otter/v2"
	"google.golang.org/protobuf/proto"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// replies keeps what reads of versions and schemas answer, marshalled. It decides nothing: the use
// case runs for every call, and its result is the key.
type replies struct {
	cache *otter.Cache[replyKey, []byte]
}

// A replyKey has a version or else a fingerprint. No restore can change what either stands for,
// as it can a number or an id.
type replyKey struct {
	version     *model.Version
	fingerprint schema.Fingerprint
	asJSON      bool
}

func newReplies(budget uint64) replies {
	const entryOverhead = 400
	return replies{otter.Must(&otter.Options[replyKey, []byte]{
		MaximumWeight: max(budget, 1),
		Weigher:       func(_ replyKey, reply []byte) uint32 { return uint32(len(reply)) + entryOverhead },
	})}
}

// fill makes an empty reply stand for the one that build returns. All who miss at one time, as
// watchers do when a head moves, share one build.
func (r replies) fill(ctx context.Context, reply proto.Message, key replyKey, build func() proto.Message) (err error) {
	marshalled, ok := r.cache.GetIfPresent(key)
	if !ok {
		marshalled, err = r.cache.Get(ctx, key, otter.LoaderFunc[replyKey, []byte](func(context.Context, replyKey) ([]byte, error) {
			return proto.Marshal(build())
		}))
	}
	standFor(reply, marshalled)
	return err
}

// standFor makes an empty message good only for sending. It holds the marshalled bytes as unknown
// fields, which go out as they are.
func standFor(m proto.Message, marshalled []byte) { m.ProtoReflect().SetUnknown(marshalled) }

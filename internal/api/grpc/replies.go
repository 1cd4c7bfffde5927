package grpcapi

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/maypok86/otter/v2"
	"google.golang.org/protobuf/proto"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/schema"
)

// replies caches the replies to reads of versions and schemas, since building and marshalling one
// costs more than the rest of such a call. Grants and freshness are still checked on every call:
// the use case always runs, and what it returns is the key.
type replies struct {
	cache *otter.Cache[replyKey, cachedReply]
	// marshalled has the bytes of each message that is in the cache.
	marshalled sync.Map
}

// A replyKey has a version or else a fingerprint. Version numbers and schema ids would not do,
// since a restore can give them to other schemas.
type replyKey struct {
	version           *model.Version
	fingerprint       schema.Fingerprint
	retracted, asJSON bool
}

type cachedReply struct {
	message proto.Message
	weight  uint32
}

func newReplies(budget uint64) *replies {
	r := &replies{}
	r.cache = otter.Must(&otter.Options[replyKey, cachedReply]{
		MaximumWeight: max(budget, 1),
		Weigher:       func(_ replyKey, reply cachedReply) uint32 { return reply.weight },
		OnDeletion:    func(e otter.DeletionEvent[replyKey, cachedReply]) { r.marshalled.Delete(e.Value.message) },
	})
	return r
}

// cached returns the reply for a key, and builds it if it is missing. s is the schema in the reply, for
// weighing it. The reply is shared and must not be changed. Concurrent misses share one call of build.
func cached[Reply proto.Message](ctx context.Context, r *replies, key replyKey, s *schema.Schema, build func() Reply) (Reply, error) {
	found, err := r.cache.Get(ctx, key, otter.LoaderFunc[replyKey, cachedReply](func(context.Context, replyKey) (cachedReply, error) {
		return r.keep(build(), s)
	}))
	reply, _ := found.message.(Reply)
	return reply, err
}

func (r *replies) keep(message proto.Message, s *schema.Schema) (cachedReply, error) {
	const entryOverhead, memoryPerWireByte, memoryPerMetadataValue = 800, 4, 200
	marshalled, err := proto.Marshal(message)
	if err != nil {
		return cachedReply{}, err
	}
	r.marshalled.Store(message, marshalled)
	weight := entryOverhead + memoryPerWireByte*len(marshalled) + memoryPerMetadataValue*metadataValues(schema.FieldSchema{Type: schema.Struct{Fields: s.Fields}})
	return cachedReply{message, uint32(weight)}, nil
}

// metadataValues estimates the values in all of a field's metadata. As messages, they take far more
// memory than they do on the wire.
func metadataValues(f schema.FieldSchema) (n int) {
	if !f.Metadata.IsZero() {
		json := f.Metadata.String()
		n = strings.Count(json, ",") + strings.Count(json, "[") + 2*strings.Count(json, "{")
	}
	switch t := f.Type.(type) {
	case schema.Struct:
		for _, field := range t.Fields {
			n += metadataValues(field.FieldSchema)
		}
	case schema.Array:
		n += metadataValues(t.Items)
	case schema.Map:
		n += metadataValues(t.Key) + metadataValues(t.Value)
	}
	return n
}

// marshal returns a reply's bytes. Those of a cached reply are shared.
func (r *replies) marshal(reply any) ([]byte, error) {
	value, _ := r.marshalled.Load(reply)
	if marshalled, ok := value.([]byte); ok {
		return marshalled, nil
	}
	message, ok := reply.(proto.Message)
	if !ok {
		return nil, fmt.Errorf("the reply is a %T, and not protobuf", reply)
	}
	return proto.Marshal(message)
}

package client

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/maypok86/otter/v2"
	"google.golang.org/protobuf/proto"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/schema"
)

// Version is one immutable state of a branch. It is cached, and so does not say whether it has been
// retracted since; [Client.Lookup] does.
type Version struct {
	Ref Ref
	// Epoch is shared by versions with one key and one CDC setting.
	Epoch    int32
	SchemaID int32
	// KeySchemaID is the id of the key fields alone, or 0 if there is no key.
	KeySchemaID int32
	// Schema is the caller's own copy.
	Schema          *schema.Schema
	Author, Message string
	CreateTime      time.Time
}

// Version returns a version. A head is asked of the server each time, and reflects every write
// that any replica has acknowledged.
func (c *Client) Version(ctx context.Context, ref Ref) (*Version, error) {
	if hit, ok := c.cache.GetIfPresent(cacheKey{ref: ref}); ok {
		return hit.copy(), nil
	}
	reply, err := c.api.GetVersion(ctx, &pb.GetVersionRequest{Stream: ref.Stream, Branch: ref.Branch, Number: ref.Number})
	if err != nil {
		return nil, err
	}
	return c.cacheVersion(ref.Branch, reply.GetVersion())
}

// Lookup returns the current epoch's newest version that has a schema. It needs only the reader role,
// so a producer that calls it at start needs no right to change schemas. It always asks the server.
// The error matches [ErrNotFound] or, if only retracted versions have the schema, [ErrRetracted].
func (c *Client) Lookup(ctx context.Context, branch Ref, s *schema.Schema) (*Version, error) {
	if err := validate(s); err != nil {
		return nil, err
	}
	body := s.Proto()
	reply, err := c.api.LookupSchema(ctx, &pb.LookupSchemaRequest{Stream: branch.Stream, Branch: branch.Branch, Body: &pb.LookupSchemaRequest_Schema{Schema: body}})
	if err != nil {
		return nil, err
	}
	found := cmp.Or(reply.GetVersion(), new(pb.Version))
	found.Body = &pb.Version_Schema{Schema: body}
	return c.cacheVersion(branch.Branch, found)
}

// Schema returns the caller's own copy of the schema with an id.
func (c *Client) Schema(ctx context.Context, id int32) (*schema.Schema, error) {
	if hit, ok := c.cache.GetIfPresent(cacheKey{id: id}); ok {
		return hit.Schema.Clone(), nil
	}
	reply, err := c.api.GetSchema(ctx, &pb.GetSchemaRequest{SchemaId: id})
	if err != nil {
		return nil, err
	}
	entry, err := newCached(reply.GetSchema())
	if err != nil {
		return nil, err
	}
	c.cache.Set(cacheKey{id: id}, entry)
	return entry.Schema.Clone(), nil
}

// A cacheKey holds either a ref with a version number, or a schema id.
type cacheKey struct {
	ref Ref
	id  int32
}

type cached struct {
	Version
	weight uint32
}

func newCache(bytes uint64) *otter.Cache[cacheKey, cached] {
	return otter.Must(&otter.Options[cacheKey, cached]{
		MaximumWeight: max(bytes, 1),
		Weigher:       func(_ cacheKey, entry cached) uint32 { return entry.weight + uint32(len(entry.Message)) },
	})
}

func newCached(m *pb.StreamSchema) (cached, error) {
	const modelBytesPerWireByte, fixed = 4, 512
	s, findings := schema.FromProto(m)
	if s == nil {
		return cached{}, fmt.Errorf("the registry's reply needs a newer client: %w", &schema.InvalidError{Findings: findings})
	}
	return cached{Version{Schema: s}, uint32(modelBytesPerWireByte*proto.Size(m) + fixed)}, nil
}

func (entry cached) copy() *Version {
	entry.Schema = entry.Schema.Clone()
	return &entry.Version
}

// cacheVersion caches a version under its schema id and under its ref, and returns a copy. The ref
// has the branch as the caller gave it, which is empty for the default branch.
func (c *Client) cacheVersion(branch string, m *pb.Version) (*Version, error) {
	entry, err := newCached(m.GetSchema())
	if err != nil {
		return nil, err
	}
	entry.Version = Version{
		Ref: Ref{m.GetStream(), m.GetBranch(), m.GetNumber()}, Epoch: m.GetEpoch(), SchemaID: m.GetSchemaId(), KeySchemaID: m.GetKeySchemaId(),
		Schema: entry.Schema, Author: m.GetAuthor(), Message: m.GetMessage(), CreateTime: m.GetCreateTime().AsTime(),
	}
	c.cache.Set(cacheKey{ref: Ref{m.GetStream(), branch, m.GetNumber()}}, entry)
	c.cache.Set(cacheKey{id: m.GetSchemaId()}, entry)
	return entry.copy(), nil
}

package proxy

import (
	"context"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/convert"
)

// maxVersionsSearched is how far back an old producer's schema is looked for.
const maxVersionsSearched = 1000

// versionWith returns the newest version that matches a value, or nil. It returns a retracted one only if the
// head's epoch has no other match. Comparing fingerprints would not do, since people add metadata.
func (g gate) versionWith(ctx context.Context, head *stream, value *convert.Value) (*pb.Version, error) {
	reply, err := g.client.API().ListVersions(ctx, &pb.ListVersionsRequest{
		Stream: head.Ref.Stream, Branch: head.Ref.Branch, NewestFirst: true, PageSize: maxVersionsSearched,
	})
	if err != nil {
		return nil, err
	}
	var retracted *pb.Version
	for _, version := range reply.GetVersions() {
		if version.GetEpoch() > head.Epoch {
			return nil, errStreamMoved
		}
		if retracted != nil && version.GetEpoch() < head.Epoch {
			break
		}
		s, err := g.client.Schema(ctx, version.GetSchemaId())
		switch {
		case err != nil:
			return nil, err
		case !value.Matches(s):
		case !version.GetRetracted():
			return version, nil
		case retracted == nil:
			retracted = version
		}
	}
	return retracted, nil
}

// epochWith returns the newest epoch before the head's that had this key, or 0. The key may be nil.
func (g gate) epochWith(ctx context.Context, head *stream, key *convert.Key) (int32, error) {
	for epoch := head.Epoch - 1; epoch > 0 && key != nil; epoch-- {
		reply, err := g.client.API().ListVersions(ctx, &pb.ListVersionsRequest{
			Stream: head.Ref.Stream, Branch: head.Ref.Branch, Epoch: epoch, NewestFirst: true, PageSize: 1,
		})
		if err != nil {
			return 0, err
		}
		for _, last := range reply.GetVersions() {
			s, err := g.client.Schema(ctx, last.GetSchemaId())
			if err != nil {
				return 0, err
			}
			if key.Fits(s) {
				return epoch, nil
			}
		}
	}
	return 0, nil
}

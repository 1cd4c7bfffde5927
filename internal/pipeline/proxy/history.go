package proxy

import (
	"context"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/convert"
)

// maxVersionsSearched is how far back an old producer's schema is looked for.
const maxVersionsSearched = 1000

// versions returns the last of a stream's, newest first. There is at least the head.
func (g gate) versions(ctx context.Context, head *stream) ([]*pb.Version, error) {
	reply, err := g.client.API().ListVersions(ctx, &pb.ListVersionsRequest{
		Stream: head.Ref.Stream, Branch: head.Ref.Branch, NewestFirst: true, PageSize: maxVersionsSearched,
	})
	if err != nil {
		return nil, err
	}
	if versions := reply.GetVersions(); len(versions) > 0 && versions[0].GetNumber() == head.Ref.Number {
		return versions, nil
	}
	return nil, errStreamMoved
}

// versionWith returns the newest version that matches a value, or nil. It returns a retracted one only if the
// head's epoch has no other match. Comparing fingerprints would not do, since people add metadata.
func (g gate) versionWith(ctx context.Context, versions []*pb.Version, value *convert.Value) (*pb.Version, error) {
	var retracted *pb.Version
	for _, version := range versions {
		if retracted != nil && version.GetEpoch() < versions[0].GetEpoch() {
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

package grpcapi

import (
	"context"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/search"
)

func (s *service) SearchFields(ctx context.Context, req *pb.SearchFieldsRequest) (*pb.SearchFieldsResponse, error) {
	filter := search.FieldFilter{
		Stream: req.GetStream(), Branch: req.GetBranch(), Field: req.GetField(),
		Metadata: req.GetMetadata(), NoMetadata: req.GetNoMetadata(), Labels: req.GetLabels(), Type: req.GetType(),
	}
	list, err := s.Search.Fields(ctx, callerOf(ctx), filter, pageOf(req))
	if err != nil {
		return nil, err
	}
	return &pb.SearchFieldsResponse{Fields: each(list.Items, foundFieldMessage), NextPageToken: list.Next}, nil
}

func foundFieldMessage(f search.FoundField) *pb.FoundField {
	return &pb.FoundField{
		Stream: f.Head.Stream, Branch: f.Head.Branch, Version: f.Head.Number, Path: f.Path, Type: f.Type, Nullable: f.Nullable,
		KeyPosition: int32(f.KeyPosition), Deletion: f.Deletion, Ordering: f.Ordering, MatchedMetadata: f.Metadata, MatchedLabels: f.Labels,
	}
}

package grpcapi

import (
	"context"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/wire"
)

func (s *service) CreateStream(ctx context.Context, req *pb.CreateStreamRequest) (*pb.CreateStreamResponse, error) {
	result, err := s.make(ctx, req)
	if err != nil {
		return nil, err
	}
	reply := &pb.CreateStreamResponse{Stream: streamMessage(result.After.Visible()), Version: fullVersion(result.Version, false)}
	reply.Findings, reply.OmittedFindings = fit(reply, wire.Findings(result.Findings))
	return reply, nil
}

func (s *service) GetStream(ctx context.Context, req *pb.GetStreamRequest) (*pb.GetStreamResponse, error) {
	stream, err := s.Registry.Stream(ctx, callerOf(ctx), req.GetStream(), req.GetShowDeleted())
	if err != nil {
		return nil, err
	}
	reply := &pb.GetStreamResponse{Stream: streamMessage(stream)}
	if branch := stream.Branch(stream.DefaultBranch); branch != nil {
		reply.Place = wire.Place(branch.Place())
	}
	return reply, nil
}

func (s *service) ListStreams(ctx context.Context, req *pb.ListStreamsRequest) (*pb.ListStreamsResponse, error) {
	filter := registry.StreamFilter{Prefix: req.GetPrefix(), Labels: req.GetLabels(), ShowDeleted: req.GetShowDeleted()}
	list, err := s.Registry.Streams(ctx, callerOf(ctx), filter, pageOf(req))
	if err != nil {
		return nil, err
	}
	return &pb.ListStreamsResponse{Streams: each(list.Items, streamMessage), NextPageToken: list.Next}, nil
}

func (s *service) UpdateStream(ctx context.Context, req *pb.UpdateStreamRequest) (*pb.UpdateStreamResponse, error) {
	result, err := s.make(ctx, req)
	if err != nil {
		return nil, err
	}
	return &pb.UpdateStreamResponse{Stream: streamMessage(result.After.Visible())}, nil
}

func (s *service) DeleteStream(ctx context.Context, req *pb.DeleteStreamRequest) (*pb.DeleteStreamResponse, error) {
	result, err := s.make(ctx, req)
	if err != nil {
		return nil, err
	}
	return &pb.DeleteStreamResponse{Stream: streamMessage(result.After.Visible())}, nil
}

func (s *service) UndeleteStream(ctx context.Context, req *pb.UndeleteStreamRequest) (*pb.UndeleteStreamResponse, error) {
	result, err := s.make(ctx, req)
	if err != nil {
		return nil, err
	}
	return &pb.UndeleteStreamResponse{Stream: streamMessage(result.After.Visible())}, nil
}

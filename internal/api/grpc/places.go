package grpcapi

import (
	"context"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/wire"
)

func (s *service) FindTopic(ctx context.Context, req *pb.FindTopicRequest) (*pb.FindTopicResponse, error) {
	branch, err := s.Registry.FindTopic(ctx, callerOf(ctx), req.GetTopic())
	if err != nil {
		return nil, err
	}
	return &pb.FindTopicResponse{Branch: branchMessage(branch)}, nil
}

func (s *service) SetPlace(ctx context.Context, req *pb.SetPlaceRequest) (*pb.SetPlaceResponse, error) {
	result, err := s.make(ctx, req)
	if err != nil {
		return nil, err
	}
	reply := &pb.SetPlaceResponse{Branch: branchMessage(result.Branch), Changed: result.Changed}
	reply.Findings, _ = fit(reply, wire.Findings(result.Findings))
	return reply, nil
}

func (s *service) NoteProducer(ctx context.Context, req *pb.NoteProducerRequest) (*pb.NoteProducerResponse, error) {
	if _, err := s.make(ctx, req); err != nil {
		return nil, err
	}
	return &pb.NoteProducerResponse{}, nil
}

// A destined request says where a new epoch's records go.
type destined interface {
	GetPlace() *pb.Place
	GetInPlace() bool
}

func destinationOf(req destined) change.Destination {
	return change.Destination{Place: wire.FromPlace(req.GetPlace()), InPlace: req.GetInPlace()}
}

package grpcapi

import (
	"context"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/wire"
)

func (s *service) DeclareConsumer(ctx context.Context, req *pb.DeclareConsumerRequest) (*pb.DeclareConsumerResponse, error) {
	result, err := s.make(ctx, req)
	if err != nil {
		return nil, err
	}
	return &pb.DeclareConsumerResponse{Consumer: consumerMessage(result.Consumer), Changed: result.Changed, Schema: wire.Schema(result.Reader)}, nil
}

func (s *service) ListConsumers(ctx context.Context, req *pb.ListConsumersRequest) (*pb.ListConsumersResponse, error) {
	filter := registry.ConsumerFilter{Stream: req.GetStream(), Branch: req.GetBranch(), Field: req.GetField()}
	list, err := s.Registry.Consumers(ctx, callerOf(ctx), filter, pageOf(req))
	if err != nil {
		return nil, err
	}
	return &pb.ListConsumersResponse{Consumers: each(list.Items, consumerMessage), NextPageToken: list.Next}, nil
}

func (s *service) RetireConsumer(ctx context.Context, req *pb.RetireConsumerRequest) (*pb.RetireConsumerResponse, error) {
	result, err := s.make(ctx, req)
	if err != nil {
		return nil, err
	}
	return &pb.RetireConsumerResponse{Consumer: consumerMessage(result.Consumer)}, nil
}

func consumerMessage(c state.Consumer) *pb.Consumer {
	return &pb.Consumer{
		Stream: c.Stream, Branch: c.Branch, Name: c.Name, Contact: c.Contact, Owner: c.Owner.Name,
		Fields: c.Fields, OwnSchema: c.OwnSchema, Fingerprint: c.Schema.String(), Version: c.Version, Epoch: c.Epoch, Behind: c.Behind, Unreadable: c.Unreadable,
		CreateTime: timestamp(c.CreateTime), UpdateTime: timestamp(c.UpdateTime), RetireTime: timestamp(c.RetireTime),
	}
}

package grpcapi

import (
	"cmp"
	"context"

	"google.golang.org/grpc"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/wire"
)

func (s *service) ListEvents(ctx context.Context, req *pb.ListEventsRequest) (*pb.ListEventsResponse, error) {
	filter := registry.EventFilter{Stream: req.GetStream(), Branch: req.GetBranch()}
	audit, err := auditFilterOf(req)
	if err != nil {
		return nil, err
	}
	list, err := s.Registry.Events(ctx, callerOf(ctx), filter, audit, req.GetNewestFirst(), pageOf(req))
	if err != nil {
		return nil, err
	}
	return &pb.ListEventsResponse{Events: each(list.Items, EventMessage), NextPageToken: list.Next}, nil
}

func auditFilterOf(req *pb.ListEventsRequest) (registry.AuditFilter, error) {
	since, sinceErr := optionalTime("since", req.GetSince())
	until, untilErr := optionalTime("until", req.GetUntil())
	filter := registry.AuditFilter{Since: since, Until: until, Author: req.GetAuthor(), Rule: req.GetRule(), Proposal: req.GetProposalId()}
	for _, kind := range req.GetKinds() {
		if _, known := pb.EventKind_name[int32(kind)]; !known || kind == pb.EventKind_EVENT_KIND_UNSPECIFIED {
			return filter, fault.Invalid("kinds", "has %d, which is not a kind of event", kind)
		}
		filter.Kinds = append(filter.Kinds, model.EventKind(wire.FromEventKind(kind)))
	}
	return filter, cmp.Or(sinceErr, untilErr)
}

func (s *service) Watch(req *pb.WatchRequest, stream grpc.ServerStreamingServer[pb.WatchResponse]) error {
	ctx := stream.Context()
	watcher, err := s.Registry.Watch(ctx, callerOf(ctx), registry.EventFilter{Stream: req.GetStream(), Branch: req.GetBranch()}, req.GetCursor())
	if err != nil {
		return err
	}
	defer s.metrics.Watching()()
	if req.GetCursor() == "" {
		err = stream.Send(&pb.WatchResponse{Event: &pb.Event{Kind: pb.EventKind_EVENT_KIND_WATCH_STARTED, Cursor: watcher.Cursor()}})
	} else {
		err = stream.SendHeader(nil) // so that the client knows that it is watching
	}
	// The token is looked up again and again, since a watch may outlast its grants.
	whoNow := func() (*auth.Caller, error) { return authenticate(ctx, s.Authenticator) }
	for err == nil {
		var e model.Event
		if e, err = watcher.Next(ctx, whoNow); err == nil {
			err = stream.Send(&pb.WatchResponse{Event: EventMessage(e)})
		}
	}
	return err
}

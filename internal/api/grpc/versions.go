package grpcapi

import (
	"cmp"
	"context"
	"strings"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/state"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/wire"
)

func (s *service) RegisterSchema(ctx context.Context, req *pb.RegisterSchemaRequest) (*pb.RegisterSchemaResponse, error) {
	result, err := s.make(ctx, req)
	if err != nil {
		return nil, err
	}
	reply := &pb.RegisterSchemaResponse{Version: fullVersion(result.Version, false), Created: result.Created}
	reply.Findings, reply.OmittedFindings = fit(reply, wire.Findings(result.Findings))
	return reply, nil
}

func (s *service) CheckSchema(ctx context.Context, req *pb.CheckSchemaRequest) (*pb.CheckSchemaResponse, error) {
	verdict, err := s.Registry.Check(ctx, callerOf(ctx), change.Register{
		Stream: req.GetStream(), Branch: req.GetBranch(), Schema: sourceOf(req.GetBody() != nil, req),
		AllowMissing: req.GetAllowMissing(), AllowRemoval: req.GetAllowRemoval(), Exceptions: waiverOf(req),
	})
	if err != nil {
		return nil, err
	}
	reply := checkMessage(verdict)
	reply.Findings, reply.OmittedFindings = fit(reply, wire.Findings(verdict.Findings))
	reply.Changes, reply.OmittedChanges = fit(reply, wire.Changes(verdict.Changes))
	return reply, nil
}

func (s *service) LookupSchema(ctx context.Context, req *pb.LookupSchemaRequest) (*pb.LookupSchemaResponse, error) {
	version, err := s.Registry.Lookup(ctx, callerOf(ctx), req.GetStream(), req.GetBranch(), sourceOf(req.GetBody() != nil, req))
	if err != nil {
		return nil, err
	}
	return &pb.LookupSchemaResponse{Version: versionMessage(version)}, nil
}

func (s *service) GetVersion(ctx context.Context, req *pb.GetVersionRequest) (*pb.GetVersionResponse, error) {
	version, err := s.findVersion(ctx, req)
	if err != nil {
		return nil, err
	}
	key := replyKey{version: version.Version, retracted: version.Retracted(), asJSON: req.GetAsJson()}
	return cached(ctx, s.replies, key, version.Schema.Parsed, func() *pb.GetVersionResponse {
		return &pb.GetVersionResponse{Version: fullVersion(version, req.GetAsJson())}
	})
}

func (s *service) findVersion(ctx context.Context, req *pb.GetVersionRequest) (state.Version, error) {
	at, err := optionalTime("at_time", req.GetAtTime())
	if err != nil {
		return state.Version{}, err
	}
	if at != nil {
		return s.Registry.VersionAt(ctx, callerOf(ctx), refOf(req), *at)
	}
	return s.Registry.Version(ctx, callerOf(ctx), refOf(req), req.GetAllowStale())
}

func (s *service) ListVersions(ctx context.Context, req *pb.ListVersionsRequest) (*pb.ListVersionsResponse, error) {
	filter := registry.VersionFilter{Stream: req.GetStream(), Branch: req.GetBranch(), Epoch: req.GetEpoch(), NewestFirst: req.GetNewestFirst()}
	list, err := s.Registry.Versions(ctx, callerOf(ctx), filter, pageOf(req))
	if err != nil {
		return nil, err
	}
	return &pb.ListVersionsResponse{Versions: each(list.Items, versionMessage), NextPageToken: list.Next}, nil
}

func (s *service) DiffVersions(ctx context.Context, req *pb.DiffVersionsRequest) (*pb.DiffVersionsResponse, error) {
	if err := cmp.Or(refuseUnknownFields(req.GetBefore()), refuseUnknownFields(req.GetAfter())); err != nil {
		return nil, err
	}
	changes, err := s.Registry.Diff(ctx, callerOf(ctx), refOf(req.GetBefore()), refOf(req.GetAfter()))
	if err != nil {
		return nil, err
	}
	reply := new(pb.DiffVersionsResponse)
	reply.Changes, reply.OmittedChanges = fit(reply, wire.Changes(changes))
	return reply, nil
}

func (s *service) GetSchema(ctx context.Context, req *pb.GetSchemaRequest) (*pb.GetSchemaResponse, error) {
	found, err := s.Registry.Schema(ctx, callerOf(ctx), req.GetSchemaId())
	if err != nil {
		return nil, err
	}
	return cached(ctx, s.replies, replyKey{fingerprint: found.Fingerprint, asJSON: req.GetAsJson()}, found.Parsed, func() *pb.GetSchemaResponse {
		m := &pb.GetSchemaResponse{Fingerprint: found.Fingerprint.String()}
		if req.GetAsJson() {
			m.Body = &pb.GetSchemaResponse_SchemaJson{SchemaJson: string(found.Canonical)}
		} else {
			m.Body = &pb.GetSchemaResponse_Schema{Schema: wire.Schema(found.Parsed)}
		}
		return m
	})
}

func (s *service) ExportSchema(ctx context.Context, req *pb.ExportSchemaRequest) (*pb.ExportSchemaResponse, error) {
	name := strings.TrimPrefix(req.GetFormat().String(), "SCHEMA_FORMAT_")
	text, losses, err := s.Registry.Export(ctx, callerOf(ctx), req.GetSchemaId(), document.Format(strings.ToLower(strings.ReplaceAll(name, "_", "-"))))
	if err != nil {
		return nil, err
	}
	reply := &pb.ExportSchemaResponse{Text: string(text)}
	reply.Findings, reply.OmittedFindings = fit(reply, wire.Findings(losses))
	return reply, nil
}

package grpcapi

import (
	"context"

	"google.golang.org/protobuf/proto"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/wire"
)

func (s *service) ValidateRecords(ctx context.Context, req *pb.ValidateRecordsRequest) (*pb.ValidateRecordsResponse, error) {
	version, faults, err := s.Registry.ValidateRecords(ctx, callerOf(ctx), refOf(req), req.GetRecords())
	if err != nil {
		return nil, err
	}
	reply := &pb.ValidateRecordsResponse{Valid: true, VersionNumber: version.Number}
	// Each record may use its share of the room that is left, so that the last are not crowded out.
	const perResult = 16
	room := maxReplyBytes - perResult*len(faults)
	for i, findings := range faults {
		result := &pb.RecordResult{Valid: findings == nil}
		result.Findings, result.OmittedFindings = fitInto(room/(len(faults)-i), wire.Findings(findings))
		room -= proto.Size(result)
		reply.Valid = reply.GetValid() && result.GetValid()
		reply.Results = append(reply.Results, result)
	}
	return reply, nil
}

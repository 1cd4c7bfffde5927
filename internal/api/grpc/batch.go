package grpcapi

import (
	"context"
	"errors"

	"google.golang.org/protobuf/proto"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/api"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/wire"
)

func (s *service) BatchChange(ctx context.Context, req *pb.BatchChangeRequest) (*pb.BatchChangeResponse, error) {
	// The registry refuses a batch that is over the limit, so there is no need to parse all of one.
	items := req.GetItems()[:min(len(req.GetItems()), registry.MaxBatchItems+1)]
	changes, err := batchChangesOf(items)
	if err != nil {
		return nil, err
	}
	batch := registry.Batch{Items: changes, CreateBranches: req.GetCreateBranches(), ValidateOnly: req.GetValidateOnly()}
	results, err := s.Registry.Batch(ctx, callerOf(ctx), batch)
	if err != nil {
		return nil, err
	}
	if !req.GetValidateOnly() {
		s.recordRefusals(ctx, results)
	}
	return batchMessage(results), nil
}

// maxLocatedBatchBytes is the largest batch whose findings get line numbers. Those come from each schema's
// syntax tree, which can be forty times as large as its text, and a batch holds all of its schemas at once.
const maxLocatedBatchBytes = 4 << 20

// batchChangesOf parses the items' schemas.
func batchChangesOf(items []*pb.BatchItem) ([]registry.BatchChange, error) {
	size := 0
	for _, item := range items {
		size += proto.Size(item)
	}
	changes := make([]registry.BatchChange, len(items))
	for i, item := range items {
		c, err := batchItemOf(item)
		if err != nil {
			return nil, err
		}
		changes[i] = registry.NewBatchChange(c, len(items))
		if size > maxLocatedBatchBytes {
			changes[i].DropSyntaxTree()
		}
	}
	return changes, nil
}

func batchItemOf(item *pb.BatchItem) (change.Change, error) {
	call := callIn(item)
	if call == nil {
		return nil, fault.Invalid("items", "has one with no change that this server knows")
	}
	if isDryRun(call) {
		return nil, fault.Invalid("items", "has one with validate_only, which belongs on the whole batch")
	}
	c, err := changeOf(call)
	return c, fault.First(err, refuseUnknownFields(item), refuseUnknownFields(call))
}

// recordRefusals counts and logs a batch's refused changes. The edge does not see them, since the call succeeds.
func (s *service) recordRefusals(ctx context.Context, results []registry.BatchResult) {
	const mostLogged = 20
	logged := 0
	for _, result := range results {
		if refused, ok := errors.AsType[*change.RefusedError](result.Err); ok {
			s.metrics.Refused(refused.Rules())
		}
		if result.Err != nil && logged < mostLogged {
			logged++
			s.LogRefusal(ctx, api.Write{Caller: callerOf(ctx), Method: "BatchChange", Stream: result.Stream, Branch: result.Against.Branch}, result.Err)
		}
	}
}

// batchMessage builds the results without their findings and changes, and then divides the rest of the
// reply's room equally among those lists.
func batchMessage(results []registry.BatchResult) *pb.BatchChangeResponse {
	reply := &pb.BatchChangeResponse{Allowed: true, Results: each(results, batchResultMessage)}
	const framing = 32
	share := (maxReplyBytes-proto.Size(reply))/len(results) - framing
	for i, m := range reply.GetResults() {
		result, check := results[i], m.GetCheck()
		reply.Allowed = reply.GetAllowed() && check.GetAllowed()
		room := share + proto.Size(check)
		check.Findings, check.OmittedFindings = fitInto(room-proto.Size(check), wire.Findings(result.Findings))
		check.Changes, check.OmittedChanges = fitInto(room-proto.Size(check), wire.Changes(result.Changes))
		check.OmittedFindings += int32(result.OmittedFindings)
		check.OmittedChanges += int32(result.OmittedChanges)
	}
	return reply
}

func batchResultMessage(result registry.BatchResult) *pb.BatchResult {
	const longest = 700
	m := &pb.BatchResult{
		Stream: text.Shorten(result.Stream, longest), Check: checkMessage(result.Verdict), Changed: result.Changed, BranchCreated: result.BranchCreated,
		AwaitsRekey: result.AwaitsRekey, Behind: result.IsBehind, Accepted: result.Accepted,
	}
	m.Check.Allowed = result.Err == nil
	if _, refused := errors.AsType[*change.RefusedError](result.Err); result.Err != nil && !refused {
		e := registry.Classify(result.Err)
		m.Failure = &pb.BatchFailure{Code: int32(api.StatusOf(e.Code).GRPC), Reason: e.Reason, Message: text.Shorten(e.Message, longest)}
	}
	if result.Denied != nil {
		m.Denied = text.Shorten(result.Denied.Error(), longest)
	}
	if v := result.Version; v != nil {
		m.Version, m.SchemaId = v.Number, v.SchemaID
		m.StartsEpoch = v.StartsEpoch && result.Changed && !result.BranchCreated && result.Against.Number > 0
	}
	if source := result.Source; source.Number > 0 {
		m.Source = refMessage(source)
	} else if v := result.Version; v != nil && v.SourceBranch != "" && result.BranchCreated {
		m.Source = refMessage(model.Ref{Stream: v.Stream, Branch: v.SourceBranch, Number: v.SourceVersion})
	}
	return m
}

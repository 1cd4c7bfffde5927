package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/text"
)

// runBatch makes a batch's changes, or with validate_only checks them. Past the limits of one call it
// takes several, and then checks all before it writes any.
func (a *app) runBatch(ctx context.Context, req *pb.BatchChangeRequest) (*pb.BatchChangeResponse, error) {
	parts := splitBatch(req.GetItems())
	if len(parts) == 1 {
		reply, err := a.sendPart(ctx, req, parts[0], req.GetValidateOnly())
		if !canBeHalved(parts[0], err) {
			return reply, err
		}
		parts = halves(parts[0])
	}
	checked, parts, err := a.checkParts(ctx, req, parts)
	if err != nil {
		return nil, err
	}
	if len(parts) > 1 {
		a.stderr.Line(output.Yellow, "%s are too many for one call, so this takes %d; each is all or nothing, and all are checked first",
			text.Count(len(req.GetItems()), "change"), len(parts))
	}
	if !req.GetValidateOnly() {
		failDenied(checked)
	}
	if req.GetValidateOnly() || !checked.GetAllowed() {
		return checked, nil
	}
	written := &pb.BatchChangeResponse{Allowed: true}
	for _, part := range parts {
		reply, err := a.sendPart(ctx, req, part, false)
		if err == nil && !reply.GetAllowed() {
			err = &exitError{exitRefused, errors.New("a stream has changed since it was checked, and its change is now refused")}
		}
		if err != nil {
			return nil, fmt.Errorf("stopped after the first %d of %s: %w", len(written.GetResults()), text.Count(len(req.GetItems()), "change"), err)
		}
		written.Results = append(written.Results, reply.GetResults()...)
	}
	return written, nil
}

// sendPart makes one call, with some of a batch's items.
func (a *app) sendPart(ctx context.Context, req *pb.BatchChangeRequest, part []*pb.BatchItem, validateOnly bool) (*pb.BatchChangeResponse, error) {
	reply, err := a.api().BatchChange(ctx, &pb.BatchChangeRequest{Items: part, ValidateOnly: validateOnly, CreateBranches: req.GetCreateBranches()})
	if status.Code(err) == codes.Unimplemented {
		return nil, errNoBatches
	}
	return reply, err
}

var errNoBatches = errors.New("the server is of an older release, which cannot change many streams in one call; upgrade it")

// checkParts checks every part, and halves those that make too many bytes of schemas, which only the
// server can tell. It returns all the results, and the parts that fit.
func (a *app) checkParts(ctx context.Context, req *pb.BatchChangeRequest, parts [][]*pb.BatchItem) (checked *pb.BatchChangeResponse, fitting [][]*pb.BatchItem, _ error) {
	checked = &pb.BatchChangeResponse{Allowed: true}
	for len(parts) > 0 {
		part := parts[0]
		parts = parts[1:]
		reply, err := a.sendPart(ctx, req, part, true)
		if canBeHalved(part, err) {
			parts = slices.Concat(halves(part), parts)
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		checked.Allowed = checked.GetAllowed() && reply.GetAllowed()
		checked.Results = append(checked.Results, reply.GetResults()...)
		fitting = append(fitting, part)
	}
	return checked, fitting, nil
}

// canBeHalved reports whether a call failed only because its part was too large, and there are smaller ones.
func canBeHalved(part []*pb.BatchItem, err error) bool {
	failed, ok := errors.AsType[*client.Error](err)
	return ok && failed.Reason == registry.BatchTooLarge && len(part) > 1
}

func halves(part []*pb.BatchItem) [][]*pb.BatchItem {
	return [][]*pb.BatchItem{part[:len(part)/2], part[len(part)/2:]}
}

// splitBatch returns the items in runs that each fit one call.
func splitBatch(items []*pb.BatchItem) (parts [][]*pb.BatchItem) {
	const maxBytes, framing = 16 << 20, 8
	start, size := 0, 0
	for i, item := range items {
		itemSize := item.SizeVT() + framing
		if i-start == registry.MaxBatchItems || size+itemSize > maxBytes {
			parts = append(parts, items[start:i])
			start, size = i, 0
		}
		size += itemSize
	}
	if start < len(items) {
		parts = append(parts, items[start:])
	}
	return parts
}

// failDenied makes a check's answer that of the real call, for which a denial is a failure.
func failDenied(reply *pb.BatchChangeResponse) {
	for _, result := range reply.GetResults() {
		if result.GetDenied() != "" && result.GetCheck().GetAllowed() {
			result.Failure = &pb.BatchFailure{Code: int32(codes.PermissionDenied), Reason: "PERMISSION_DENIED", Message: result.GetDenied()}
			result.Check.Allowed = false
			reply.Allowed = false
		}
	}
}

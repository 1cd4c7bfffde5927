package grpcapi

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/proto"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/wire"
)

// make makes the change that a request asks for.
func (s *service) make(ctx context.Context, req proto.Message) (*change.Outcome, error) {
	c, err := changeOf(req)
	if err != nil {
		return nil, err
	}
	return s.Registry.Make(ctx, callerOf(ctx), c, isDryRun(req))
}

// changeOf translates a request, whether it is made directly, proposed or part of a batch.
func changeOf(call proto.Message) (change.Change, error) {
	switch req := call.(type) {
	case *pb.RegisterSchemaRequest:
		return change.Register{
			Stream: req.GetStream(), Branch: req.GetBranch(), Schema: sourceOf(req.GetBody() != nil, req), Message: req.GetMessage(),
			ExpectedVersion: req.GetExpectedVersion(), AllowMissing: req.GetAllowMissing(), AllowRemoval: req.GetAllowRemoval(), Reuse: req.GetReuse(),
			Accept: each(req.GetAccept(), acceptanceOf), LeaveIfBehind: req.GetLeaveIfBehind(), Exceptions: waiverOf(req),
		}, nil
	case *pb.MergeBranchRequest:
		return change.Merge{
			Stream: req.GetStream(), Source: req.GetSource(), Target: req.GetTarget(), SourceVersion: req.GetSourceVersion(),
			ExpectedVersion: req.GetExpectedVersion(), AllowRemoval: req.GetAllowRemoval(), Resolution: sourceOf(req.GetBody() != nil, req),
			Exceptions: change.Exceptions{Acknowledge: req.GetAcknowledge(), Waive: req.GetWaive(), Reason: req.GetReason()},
			Message:    req.GetMessage(),
		}, nil
	case *pb.ResetBranchRequest:
		return change.Reset{
			Stream: req.GetStream(), Branch: req.GetBranch(), Schema: sourceOf(req.GetBody() != nil, req), FromParent: req.GetFromParent(),
			ExpectedVersion: req.GetExpectedVersion(), ExpectedParentVersion: req.GetExpectedParentVersion(),
			Exceptions: acknowledgementOf(req), Message: req.GetMessage(), AwaitedKey: req.GetAwaitedKey(), Destination: destinationOf(req),
		}, nil
	case *pb.SetPlaceRequest:
		return change.SetPlace{
			Stream: req.GetStream(), Branch: req.GetBranch(), Place: wire.FromPlace(req.GetPlace()), IsFilled: req.GetFilled(),
			ExpectedEpoch: req.GetExpectedEpoch(), ExpectedVersion: req.GetExpectedVersion(), Exceptions: acknowledgementOf(req),
		}, nil
	case *pb.NoteProducerRequest:
		return change.NoteProducer{
			Stream: req.GetStream(), Branch: req.GetBranch(), Message: req.GetMessage(), Warnings: req.GetWarnings(), Proposal: req.GetProposalId(),
		}, nil
	case *pb.RevertBranchRequest:
		return change.Revert{
			Stream: req.GetStream(), Branch: req.GetBranch(), Version: req.GetVersion(), ExpectedVersion: req.GetExpectedVersion(),
			Exceptions: waiverOf(req), Message: req.GetMessage(),
		}, nil
	case *pb.CreateBranchRequest:
		return change.CreateBranch{
			Stream: req.GetStream(), Branch: req.GetBranch(), Parent: req.GetParent(), ParentVersion: req.GetParentVersion(),
			Schema: sourceOf(req.GetBody() != nil, req), Exceptions: acknowledgementOf(req), Message: req.GetMessage(),
		}, nil
	case *pb.UpdateBranchRequest:
		return branchUpdateOf(req)
	case *pb.DeleteBranchRequest:
		return change.DeleteBranch{Stream: req.GetStream(), Branch: req.GetBranch(), Reason: req.GetReason()}, nil
	case *pb.CreateStreamRequest:
		return change.CreateStream{
			Stream: req.GetStream(), Branch: req.GetBranch(), Schema: sourceOf(req.GetBody() != nil, req), Mode: wire.FromMode(req.GetMode()),
			Description: req.GetDescription(), Labels: req.GetLabels(), Message: req.GetMessage(),
		}, nil
	case *pb.UpdateStreamRequest:
		return streamUpdateOf(req)
	case *pb.DeleteStreamRequest:
		return change.DeleteStream{Stream: req.GetStream(), Reason: req.GetReason()}, nil
	case *pb.UndeleteStreamRequest:
		return change.UndeleteStream{Stream: req.GetStream(), Reason: req.GetReason()}, nil
	case *pb.DeclareConsumerRequest:
		return change.Declare{
			Stream: req.GetStream(), Branch: req.GetBranch(), Name: req.GetName(), Fields: req.GetFields(),
			Schema: sourceOf(req.GetBody() != nil, req), Contact: req.GetContact(), Refresh: req.GetRefresh(),
		}, nil
	case *pb.RetireConsumerRequest:
		return change.Retire{Stream: req.GetStream(), Branch: req.GetBranch(), Name: req.GetName(), Reason: req.GetReason()}, nil
	}
	return nil, fmt.Errorf("%T is no change", call)
}

func acceptanceOf(m *pb.Acceptance) change.Acceptance {
	return change.Acceptance{Rule: m.GetRule(), Path: m.GetPath(), Reason: m.GetReason()}
}

// callIn returns the request that a proposal or a batch's item has as its oneof "change", or nil.
func callIn(holder proto.Message) proto.Message {
	m := holder.ProtoReflect()
	chosen := m.WhichOneof(m.Descriptor().Oneofs().ByName("change"))
	if chosen == nil {
		return nil
	}
	return m.Get(chosen).Message().Interface()
}

func isDryRun(call proto.Message) bool {
	dryRun, ok := call.(interface{ GetValidateOnly() bool })
	return ok && dryRun.GetValidateOnly()
}

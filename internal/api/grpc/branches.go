package grpcapi

import (
	"context"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/wire"
)

func (s *service) CreateBranch(ctx context.Context, req *pb.CreateBranchRequest) (*pb.CreateBranchResponse, error) {
	result, err := s.make(ctx, req)
	if err != nil {
		return nil, err
	}
	reply := &pb.CreateBranchResponse{Branch: branchMessage(result.Version.On), Version: fullVersion(result.Version, false)}
	reply.Findings, reply.OmittedFindings = fit(reply, wire.Findings(result.Findings))
	return reply, nil
}

func (s *service) GetBranch(ctx context.Context, req *pb.GetBranchRequest) (*pb.GetBranchResponse, error) {
	branch, err := s.Registry.Branch(ctx, callerOf(ctx), req.GetStream(), req.GetBranch(), req.GetShowDeleted())
	if err != nil {
		return nil, err
	}
	return &pb.GetBranchResponse{Branch: branchMessage(branch)}, nil
}

func (s *service) ListBranches(ctx context.Context, req *pb.ListBranchesRequest) (*pb.ListBranchesResponse, error) {
	filter := registry.BranchFilter{Stream: req.GetStream(), Prefix: req.GetPrefix(), ShowDeleted: req.GetShowDeleted()}
	list, err := s.Registry.Branches(ctx, callerOf(ctx), filter, pageOf(req))
	if err != nil {
		return nil, err
	}
	return &pb.ListBranchesResponse{Branches: each(list.Items, branchMessage), NextPageToken: list.Next}, nil
}

func (s *service) UpdateBranch(ctx context.Context, req *pb.UpdateBranchRequest) (*pb.UpdateBranchResponse, error) {
	result, err := s.make(ctx, req)
	if err != nil {
		return nil, err
	}
	reply := &pb.UpdateBranchResponse{Branch: branchMessage(result.Branch)}
	reply.Findings, reply.OmittedFindings = fit(reply, wire.Findings(result.Findings))
	return reply, nil
}

func (s *service) DeleteBranch(ctx context.Context, req *pb.DeleteBranchRequest) (*pb.DeleteBranchResponse, error) {
	result, err := s.make(ctx, req)
	if err != nil {
		return nil, err
	}
	return &pb.DeleteBranchResponse{Branch: branchMessage(result.Branch)}, nil
}

func (s *service) ResetBranch(ctx context.Context, req *pb.ResetBranchRequest) (*pb.ResetBranchResponse, error) {
	result, err := s.make(ctx, req)
	if err != nil {
		return nil, err
	}
	reply := &pb.ResetBranchResponse{Version: fullVersion(result.Version, false)}
	reply.Findings, reply.OmittedFindings = fit(reply, wire.Findings(result.Findings))
	return reply, nil
}

func (s *service) RevertBranch(ctx context.Context, req *pb.RevertBranchRequest) (*pb.RevertBranchResponse, error) {
	result, err := s.make(ctx, req)
	if err != nil {
		return nil, err
	}
	reply := &pb.RevertBranchResponse{Version: fullVersion(result.Version, false)}
	reply.Findings, reply.OmittedFindings = fit(reply, wire.Findings(result.Findings))
	reply.Changes, reply.OmittedChanges = fit(reply, wire.Changes(result.Changes))
	return reply, nil
}

func (s *service) MergeBranch(ctx context.Context, req *pb.MergeBranchRequest) (*pb.MergeBranchResponse, error) {
	result, err := s.make(ctx, req)
	if err != nil {
		return nil, err
	}
	reply := &pb.MergeBranchResponse{Version: fullVersion(result.Version, false), Created: result.Created}
	reply.Findings, reply.OmittedFindings = fit(reply, wire.Findings(result.Findings))
	return reply, nil
}

func (s *service) CheckMerge(ctx context.Context, req *pb.CheckMergeRequest) (*pb.CheckMergeResponse, error) {
	verdict, err := s.Registry.Check(ctx, callerOf(ctx), change.Merge{
		Stream: req.GetStream(), Source: req.GetSource(), Target: req.GetTarget(), SourceVersion: req.GetSourceVersion(), AllowRemoval: req.GetAllowRemoval(),
		ExpectedVersion: req.GetExpectedVersion(), Resolution: sourceOf(req.GetBody() != nil, req), Exceptions: waiverOf(req), WantsDraft: req.GetDraft(),
	})
	if err != nil {
		return nil, err
	}
	reply := &pb.CheckMergeResponse{
		Allowed: verdict.Findings.Allowed(), Source: refMessage(verdict.Source), Target: refMessage(verdict.Against),
		ProposalId: verdict.Proposal, RequiredApprovals: verdict.RequiredApprovals,
	}
	if verdict.Draft != nil {
		reply.DraftJson = string(verdict.Draft.Canonical())
	}
	reply.Findings, reply.OmittedFindings = fit(reply, wire.Findings(verdict.Findings))
	reply.Changes, reply.OmittedChanges = fit(reply, wire.Changes(verdict.Changes))
	return reply, nil
}

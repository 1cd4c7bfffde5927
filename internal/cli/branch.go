package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/wire"
)

func (a *app) branchCommand() *cobra.Command {
	return parentCommand("branch", "Create, list, change and delete branches",
		a.branchCreateCommand(), a.branchListCommand(), a.branchSetCommand(), a.branchDeleteCommand())
}

func (a *app) branchCreateCommand() *cobra.Command {
	var (
		req     pb.CreateBranchRequest
		from    string
		propose bool
	)
	cmd := &cobra.Command{
		Use:               "create STREAM@BRANCH [FILE]",
		Short:             "Start a branch as a copy of its parent, or with a file's schema",
		Example:           "  registry branch create orders@feature/email\n  registry branch create orders@fix --from orders@master:3",
		Args:              arguments(1, 2),
		ValidArgsFunction: a.completeRefThenFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			ref, file, err := a.branchAndFile(args)
			if err != nil {
				return err
			}
			if ref.Branch == "" {
				return usagef("name the new branch, as in %s@dev", ref.Stream)
			}
			if from != "" {
				parent, err := a.versionRef(from)
				if err != nil {
					return err
				}
				if parent.Stream != ref.Stream {
					return usagef("--from takes a ref in the same stream, such as %s@%s", ref.Stream, strings.TrimPrefix(from, parent.Stream+"@"))
				}
				req.Parent, req.ParentVersion = parent.Branch, parent.Number
			}
			req.Stream, req.Branch = ref.Stream, ref.Branch
			if file != nil {
				req.Body = &pb.CreateBranchRequest_Schema{Schema: file.Schema.Proto()}
			}
			if propose {
				return a.propose(cmd.Context(), ref, file, &pb.CreateProposalRequest{Change: &pb.CreateProposalRequest_CreateBranch{CreateBranch: &req}})
			}
			reply, err := a.api().CreateBranch(cmd.Context(), &req)
			if err != nil {
				return a.printRefusal(err, ref.String(), file)
			}
			a.printReply(reply, file, "%s: created from %s", ref, parentOf(reply.GetBranch()))
			return nil
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "the `REF` to copy (default: the default branch's head)")
	acknowledgementFlags(cmd, &req.Acknowledge, &req.Reason)
	proposeFlag(cmd, &propose, &req.Reason)
	messageFlag(cmd, &req.Message)
	return cmd
}

func parentOf(b *pb.Branch) string {
	if b.GetParent() == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", b.GetParent(), b.GetParentVersion())
}

func (a *app) branchListCommand() *cobra.Command {
	var deleted bool
	cmd := &cobra.Command{Use: "list STREAM", Short: "List a stream's branches", Example: "  registry branch list orders"}
	cmd.Flags().BoolVar(&deleted, "deleted", false, "deleted branches too")
	return a.onStream(cmd, func(ctx context.Context, stream string) error {
		branches, err := collect(0, func(token string) ([]*pb.Branch, string, error) {
			reply, err := a.api().ListBranches(ctx, &pb.ListBranchesRequest{Stream: stream, ShowDeleted: deleted, PageSize: pageSize, PageToken: token})
			return reply.GetBranches(), reply.GetNextPageToken(), err
		})
		if err != nil {
			return err
		}
		if a.format == jsonOutput {
			a.stdout.Message(&pb.ListBranchesResponse{Branches: branches})
			return nil
		}
		printList(a, branches, "no branches", "BRANCH HEAD EPOCH MODE FROM APPROVALS", func(b *pb.Branch) []string {
			return []string{
				markDeleted(b.GetName(), b.GetDeleteTime() != nil), fmt.Sprint(b.GetHeadVersion()), fmt.Sprint(b.GetEpoch()), string(wire.FromMode(b.GetMode())), parentOf(b),
				describeProtection(b),
			}
		})
		return nil
	})
}

// describeProtection returns the approvals that a branch requires, if it is protected.
func describeProtection(b *pb.Branch) string {
	if b.GetRequiredApprovals() <= 1 {
		return ""
	}
	return fmt.Sprint(b.GetRequiredApprovals())
}

// onBranch makes cmd take a branch as its only argument, and call run with it.
func (a *app) onBranch(cmd *cobra.Command, run func(ctx context.Context, ref client.Ref) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = arguments(1, 1), a.completeRef
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ref, err := a.branchRef(args[0])
		if err != nil {
			return err
		}
		return run(cmd.Context(), ref)
	}
	return cmd
}

func (a *app) branchSetCommand() *cobra.Command {
	var (
		req     pb.UpdateBranchRequest
		mode    compat.Mode
		propose bool
	)
	cmd := &cobra.Command{
		Use:     "set REF [--mode MODE] [--approvals N]",
		Short:   "Change a branch's compatibility mode, or how many admins an exception needs",
		Example: "  registry branch set orders@dev --mode FULL\n  registry branch set orders --approvals 2",
	}
	modeFlag(cmd, &mode, "the new mode")
	cmd.Flags().Int32Var(&req.RequiredApprovals, "approvals", 0, "the `N` admins that an exception needs; 2 or more protects the branch")
	proposeFlag(cmd, &propose, &req.Reason)
	cmd.MarkFlagsOneRequired("mode", "approvals")
	return a.onBranch(cmd, func(ctx context.Context, ref client.Ref) error {
		if cmd.Flags().Changed("approvals") {
			if err := registry.CheckApprovals("--approvals", req.GetRequiredApprovals()); err != nil {
				return &exitError{exitUsage, err}
			}
		}
		req.Stream, req.Branch, req.Mode = ref.Stream, ref.Branch, wire.Mode(mode)
		if propose {
			return a.propose(ctx, ref, nil, &pb.CreateProposalRequest{Change: &pb.CreateProposalRequest_UpdateBranch{UpdateBranch: &req}})
		}
		reply, err := a.api().UpdateBranch(ctx, &req)
		if err != nil {
			return err
		}
		var settings []string
		if mode != "" {
			settings = append(settings, "the mode is "+string(mode))
		}
		if n := req.GetRequiredApprovals(); n != 0 {
			settings = append(settings, "an exception needs "+text.Count(n, "admin"))
		}
		a.printReply(reply, nil, "%s@%s: %s", ref.Stream, reply.GetBranch().GetName(), strings.Join(settings, ", and "))
		return nil
	})
}

func (a *app) branchDeleteCommand() *cobra.Command {
	var (
		req     pb.DeleteBranchRequest
		propose bool
	)
	cmd := &cobra.Command{Use: "delete REF", Short: "Delete a branch; its versions stay readable by number", Example: "  registry branch delete orders@dev"}
	proposeFlag(cmd, &propose, &req.Reason)
	return a.onBranch(cmd, func(ctx context.Context, ref client.Ref) error {
		req.Stream, req.Branch = ref.Stream, ref.Branch
		if propose {
			return a.propose(ctx, ref, nil, &pb.CreateProposalRequest{Change: &pb.CreateProposalRequest_DeleteBranch{DeleteBranch: &req}})
		}
		reply, err := a.api().DeleteBranch(ctx, &req)
		if err == nil {
			a.printReply(reply, nil, "%s: deleted", ref)
		}
		return err
	})
}

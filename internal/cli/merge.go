package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/text"
)

func (a *app) mergeCommand() *cobra.Command {
	var req pb.MergeBranchRequest
	cmd := &cobra.Command{
		Use:   "merge REF",
		Short: "Merge a branch into its parent, or a parent into its branch",
		Example: `  registry merge orders@dev
  registry merge orders@dev --dry-run --output github
  registry merge orders@master --into dev`,
		Args:              arguments(1, 1),
		ValidArgsFunction: a.completeRef,
		RunE: func(cmd *cobra.Command, args []string) error {
			ref, err := a.versionRef(args[0])
			if err != nil {
				return err
			}
			req.Stream, req.Source, req.SourceVersion = ref.Stream, ref.Branch, ref.Number
			req.Target = strings.TrimPrefix(req.GetTarget(), ref.Stream+"@")
			return a.merge(cmd.Context(), &req)
		},
	}
	cmd.Flags().StringVar(&req.Target, "into", "", "the target `BRANCH` (default: the source's parent)")
	allowRemovalFlag(cmd, &req.AllowRemoval)
	expectedVersionFlag(cmd, &req.ExpectedVersion)
	acknowledgementFlags(cmd, &req.Acknowledge, &req.Reason)
	messageFlag(cmd, &req.Message)
	dryRunFlag(cmd, &req.ValidateOnly)
	return cmd
}

func (a *app) merge(ctx context.Context, req *pb.MergeBranchRequest) error {
	check, err := a.api().CheckMerge(ctx, &pb.CheckMergeRequest{
		Stream: req.GetStream(), Source: req.GetSource(), Target: req.GetTarget(), SourceVersion: req.GetSourceVersion(), AllowRemoval: req.GetAllowRemoval(),
	})
	if err != nil {
		return err
	}
	source, head := check.GetSource(), check.GetTarget()
	from := text.Ref(source.GetStream(), source.GetBranch(), source.GetNumber())
	into := branchOf(head)
	if len(req.GetAcknowledge()) > 0 {
		req.ExpectedVersion = cmp.Or(req.GetExpectedVersion(), head.GetNumber())
	} else if !check.GetAllowed() {
		if a.format == jsonOutput {
			a.stdout.Message(check)
			return errRefused
		}
		a.stdout.Line(output.Bold, "%s: merging %s is refused against version %d", into, from, head.GetNumber())
		a.printDetails("", check)
		a.suggestEpoch(check, fmt.Sprintf("merge %s --into %s --expected-version %d", from, into.Branch, head.GetNumber()))
		return errRefused
	}

	if a.format == jsonOutput && req.GetValidateOnly() && len(req.GetAcknowledge()) == 0 {
		a.stdout.Message(check)
		return nil
	}
	req.SourceVersion = source.GetNumber()
	reply, err := a.api().MergeBranch(ctx, req)
	if err != nil {
		return a.printRefusal(err, into.String(), nil)
	}
	if a.format == jsonOutput {
		a.stdout.Message(reply)
		return nil
	}
	made := reply.GetVersion()
	outcome := "merged"
	if req.GetValidateOnly() {
		outcome = "would merge"
	}
	switch {
	case !reply.GetCreated():
		a.stdout.Line(output.Plain, "%s: nothing to merge from %s", into, from)
		return nil
	case len(made.GetAcknowledged()) > 0:
		a.stdout.Line(output.Plain, "%s: %s %s as version %d, starting epoch %d", into, outcome, from, made.GetNumber(), made.GetEpoch())
	default:
		a.stdout.Line(output.Plain, "%s: %s %s as version %d", into, outcome, from, made.GetNumber())
	}
	check.Allowed = true
	check.Findings = reply.GetFindings()
	check.OmittedFindings = reply.GetOmittedFindings()
	if made.GetNumber() != head.GetNumber()+1 { // the target moved after the check, so its changes are out of date
		check.Changes, check.OmittedChanges = nil, 0
	}
	a.printDetails("", check)
	return nil
}

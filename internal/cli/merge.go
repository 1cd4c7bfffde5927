package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

func mergeCommand(a *app) *cobra.Command {
	var (
		req            pb.MergeBranchRequest
		resolve, draft string
		propose        bool
	)
	cmd := &cobra.Command{
		Use:   "merge REF",
		Short: "Merge a branch into its parent, or a parent into its branch",
		Example: `  registry merge orders@dev
  registry merge orders@dev --dry-run --output github
  registry merge orders@master --into dev
  registry merge orders@dev --dry-run --draft merged.json
  registry merge orders@dev --resolve merged.json
  registry merge 'sales.*@staging'`,
	}
	cmd.Flags().StringVar(&req.Target, "into", "", "the target `BRANCH` (default: the source's parent)")
	cmd.Flags().StringVar(&resolve, "resolve", "", "the `FILE` with the merged schema, to resolve a conflict")
	cmd.Flags().StringVar(&draft, "draft", "", "with --dry-run, write the merged schema to this new `FILE`, with the target's side of each conflict")
	allowRemovalFlag(cmd, &req.AllowRemoval)
	expectedVersionFlag(cmd, &req.ExpectedVersion)
	acknowledgementFlags(cmd, &req.Acknowledge, &req.Reason)
	waiverFlags(cmd, &req.Waive, &req.Reason)
	proposeFlag(cmd, &propose, &req.Reason)
	messageFlag(cmd, &req.Message)
	dryRunFlag(cmd, &req.ValidateOnly)
	cmd.MarkFlagsMutuallyExclusive("draft", "resolve")
	return onRef(&a.conn, cmd, a.conn.versionRef, func(ctx context.Context, ref client.Ref) (err error) {
		req.Stream, req.Source, req.SourceVersion = ref.Stream, ref.Branch, ref.Number
		req.Target = strings.TrimPrefix(req.GetTarget(), ref.Stream+"@")
		if draft != "" && (!req.GetValidateOnly() || isPattern(ref)) {
			return usagef("--draft needs --dry-run, and is about one stream")
		}
		if draft != "" {
			return draftMerge(ctx, a, &req, draft)
		}
		if isPattern(ref) {
			return mergeBranches(a, cmd, ref, &req, propose)
		}
		var resolution *schemaFile
		if resolve != "" {
			if resolution, err = a.readValidated(resolve); err != nil {
				return err
			}
			req.Body = &pb.MergeBranchRequest_Schema{Schema: resolution.Schema.Proto()}
		}
		if propose {
			return a.propose(ctx, ref, resolution, &pb.CreateProposalRequest{Change: &pb.CreateProposalRequest_MergeBranch{MergeBranch: &req}})
		}
		return runMerge(ctx, a, &req, resolution)
	})
}

// runMerge checks a merge, and then makes it. resolution is the file that holds req's schema, or nil.
func runMerge(ctx context.Context, a *app, req *pb.MergeBranchRequest, resolution *schemaFile) error {
	check, err := a.conn.api().CheckMerge(ctx, mergeQuestion(req))
	if err != nil {
		return err
	}
	resolution.locate(check.GetFindings())
	head := check.GetTarget()
	if len(check.GetChanges()) > 0 {
		if err := expectHead(branchOf(head), head.GetNumber(), req.GetExpectedVersion()); err != nil {
			return err
		}
	}
	acknowledged := len(req.GetAcknowledge()) > 0
	// A dry run stops at the check, so that it needs only the reader role. But a check takes no
	// acknowledgements, so with those it goes on to the call.
	if !acknowledged && (!check.GetAllowed() || req.GetValidateOnly()) {
		return printMergeCheck(a, check, resolution)
	}
	req.SourceVersion = check.GetSource().GetNumber()
	if acknowledged || resolution != nil {
		req.ExpectedVersion = cmp.Or(req.GetExpectedVersion(), head.GetNumber())
	}
	reply, err := a.conn.api().MergeBranch(ctx, req)
	if err != nil {
		return printRefusal(a.out, err, branchOf(head).String(), resolution)
	}
	resolution.locate(reply.GetFindings())
	a.out.Message(reply)
	made := reply.GetVersion()
	check.Allowed = true
	check.Findings = reply.GetFindings()
	check.OmittedFindings = reply.GetOmittedFindings()
	if made.GetNumber() != head.GetNumber()+1 { // the target moved after the check, so its changes are out of date
		check.Changes, check.OmittedChanges = nil, 0
	}
	outcome := "merged"
	if req.GetValidateOnly() {
		outcome = "would merge"
	}
	result := fmt.Sprint("version ", made.GetNumber(), howMade(made))
	printMerged(a.out, check, reply.GetCreated(), outcome, result, resolution)
	return nil
}

// draftMerge checks a merge, and writes its draft to a file.
func draftMerge(ctx context.Context, a *app, req *pb.MergeBranchRequest, path string) error {
	question := mergeQuestion(req)
	question.Draft = true
	check, err := a.conn.api().CheckMerge(ctx, question)
	if err != nil {
		return err
	}
	if draft := check.GetDraftJson(); draft != "" {
		if err := writeNewFile(path, append(document.Indent([]byte(draft)), '\n')); err != nil {
			return err
		}
		a.out.Notes().Line(output.Plain, "wrote %s, with the target's side of any conflict; edit it, and give it to --resolve", path)
	}
	return printMergeCheck(a, check, nil)
}

// writeNewFile replaces no file, since someone may have begun to edit that.
func writeNewFile(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// mergeQuestion returns the check of a merge.
func mergeQuestion(req *pb.MergeBranchRequest) *pb.CheckMergeRequest {
	question := &pb.CheckMergeRequest{
		Stream: req.GetStream(), Source: req.GetSource(), Target: req.GetTarget(), SourceVersion: req.GetSourceVersion(),
		AllowRemoval: req.GetAllowRemoval(), Waive: req.GetWaive(),
	}
	if req.GetSchema() != nil {
		question.Body = &pb.CheckMergeRequest_Schema{Schema: req.GetSchema()}
	}
	return question
}

// printMergeCheck prints what a merge would do, and returns [errRefused] for a refusal.
func printMergeCheck(a *app, check *pb.CheckMergeResponse, resolution *schemaFile) error {
	from, head := versionOf(check.GetSource()), check.GetTarget()
	a.out.Message(check)
	if check.GetAllowed() {
		result := fmt.Sprint("version ", head.GetNumber()+1)
		if check.GetProposalId() != 0 {
			result += "; allowed" + byProposal(check.GetProposalId())
		}
		printMerged(a.out, check, len(check.GetChanges()) > 0, "would merge", result, resolution)
		return nil
	}
	a.out.Text().Line(output.Bold, "%s: merging %s is refused against version %d", branchOf(head), from, head.GetNumber())
	printDetails(a.out, resolution.path(), check)
	command := fmt.Sprintf("merge %s --into %s --expected-version %d", from, head.GetBranch(), head.GetNumber())
	if resolution != nil {
		command += " --resolve " + resolution.argument()
	}
	suggestException(a, check, command, command)
	if wire.FromFindings(check.GetFindings()).Has(schema.Conflict) {
		if check.GetDraftJson() == "" {
			suggest(a.out, "To start a file with all that does not conflict:", commandLine(a.command, command+" --dry-run --draft FILE", "dry-run"))
		}
		suggest(a.out, "To merge these two versions as a file says:", commandLine(a.command, command+" --resolve FILE", "draft"))
	}
	return errRefused
}

func printMerged(out output.Renderer, check *pb.CheckMergeResponse, changed bool, outcome, result string, resolution *schemaFile) {
	from, into := versionOf(check.GetSource()), branchOf(check.GetTarget())
	switch {
	case changed:
		out.Text().Line(output.Plain, "%s: %s %s as %s", into, outcome, from, result)
	case resolution != nil:
		out.Text().Line(output.Plain, "%s: %s %s, keeping version %d", into, outcome, from, check.GetTarget().GetNumber())
	default:
		out.Text().Line(output.Plain, "%s: nothing to merge from %s", into, from)
	}
	printDetails(out, resolution.path(), check)
}

func versionOf(ref *pb.VersionRef) client.Ref {
	return client.Ref{Stream: ref.GetStream(), Branch: ref.GetBranch(), Number: ref.GetNumber()}
}

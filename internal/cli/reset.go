package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

func resetCommand(a *app) *cobra.Command {
	var (
		req          pb.ResetBranchRequest
		yes, propose bool
	)
	cmd := &cobra.Command{
		Use:   "reset REF [FILE | --from-parent]",
		Short: "Start a new epoch, which consumers must replay: the way to change a key or CDC",
		Long: `Start a new epoch, which consumers must replay: the way to change a key or CDC.

The epoch starts with the file's schema, the parent's head, or else the branch's own. On a terminal
this shows what would change, and asks. Elsewhere it needs --reason, and --acknowledge for each
GATED rule.`,
		Example: `  registry reset orders orders.json
  registry reset orders orders.json --acknowledge KEY_TYPE_CHANGED --reason 'Ids are numbers now'
  registry reset orders@dev --from-parent --reason 'Start again'`,
		Args:              arguments(1, 2),
		ValidArgsFunction: a.conn.completeRefThenFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 && req.GetFromParent() {
				return usagef("give a file or --from-parent, not both")
			}
			ref, file, err := a.branchAndFile(args)
			if err != nil {
				return err
			}
			if file != nil {
				req.Body = &pb.ResetBranchRequest_Schema{Schema: file.Schema.Proto()}
			}
			req.Stream, req.Branch = ref.Stream, ref.Branch
			if propose {
				return a.propose(cmd.Context(), ref, file, &pb.CreateProposalRequest{Change: &pb.CreateProposalRequest_ResetBranch{ResetBranch: &req}})
			}
			interactive := a.out.AllowsPrompts() && !a.files.stdinTaken && a.stdout.IsTerminal() && term.IsTerminal(int(a.files.stdin.Fd()))
			ask := interactive && !yes && !req.GetValidateOnly()
			return runReset(cmd.Context(), a, ref, file, &req, ask)
		},
	}
	cmd.Flags().BoolVar(&req.FromParent, "from-parent", false, "copy the parent's head")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask; go by the flags alone")
	inPlaceFlag(cmd, &req.InPlace)
	acknowledgementFlags(cmd, &req.Acknowledge, &req.Reason)
	proposeFlag(cmd, &propose, &req.Reason)
	expectedVersionFlag(cmd, &req.ExpectedVersion)
	messageFlag(cmd, &req.Message)
	dryRunFlag(cmd, &req.ValidateOnly)
	return cmd
}

func runReset(ctx context.Context, a *app, ref client.Ref, file *schemaFile, req *pb.ResetBranchRequest, ask bool) error {
	check, err := previewReset(ctx, a, ref, file, req)
	if err != nil {
		return err
	}
	ref.Branch = check.GetBranch()
	head := check.GetHeadVersion()
	if err := expectHead(ref, head, req.GetExpectedVersion()); err != nil {
		return err
	}
	req.Branch, req.ExpectedVersion = ref.Branch, head
	command := "reset " + ref.String()
	if file != nil {
		command = command + " " + file.argument()
	} else if req.GetFromParent() {
		command += " --from-parent"
	}

	ask = ask && check.GetRequiredApprovals() <= 1 // a protected branch needs a proposal, whatever the user answers
	gated := wire.FromFindings(check.GetFindings()).Rules(schema.Gated)
	unacknowledged := slices.ContainsFunc(gated, func(rule string) bool { return !slices.Contains(req.GetAcknowledge(), rule) })
	if !ask && unacknowledged {
		err := printVerdict(a.out, ref.String(), fmt.Sprint("version ", head), file.path(), check)
		command = fmt.Sprintf("%s --expected-version %d", command, head)
		suggestException(a, check, command, command)
		return err
	}
	if req.GetValidateOnly() {
		req.Reason = cmp.Or(req.GetReason(), "dry run")
	}
	if !ask && req.GetReason() == "" {
		return usagef("a reset needs --reason")
	}
	a.out.Text().Line(output.Bold, "%s: a reset from version %d", ref, head)
	check.Allowed = true // the gated findings are acknowledged, or about to be
	printDetails(a.out, file.path(), check)
	a.out.Text().Blank()
	if ask {
		if err := confirmReset(ctx, a, req, gated); err != nil {
			return err
		}
	}
	reply, err := a.conn.api().ResetBranch(ctx, req)
	if err != nil {
		return printRefusal(a.out, err, ref.String(), file)
	}
	file.locate(reply.GetFindings())
	a.out.Message(reply)
	outcome := "starts"
	if req.GetValidateOnly() {
		outcome = "would start"
	}
	a.out.Text().Line(output.Plain, "%s: version %d %s epoch %d", ref, reply.GetVersion().GetNumber(), outcome, reply.GetVersion().GetEpoch())
	return nil
}

// previewReset returns the changes and findings that a reset would have, and makes req expect the
// version of the parent that they were computed for.
func previewReset(ctx context.Context, a *app, ref client.Ref, file *schemaFile, req *pb.ResetBranchRequest) (*pb.CheckSchemaResponse, error) {
	if file == nil {
		origin := ref
		if req.GetFromParent() {
			branch, err := a.conn.api().GetBranch(ctx, &pb.GetBranchRequest{Stream: ref.Stream, Branch: ref.Branch})
			if err != nil {
				return nil, err
			}
			origin.Branch = branch.GetBranch().GetParent() // if there is no parent, the server refuses the reset
		}
		version, err := a.conn.client.Version(ctx, origin)
		if err != nil {
			return nil, err
		}
		req.ExpectedParentVersion = version.Ref.Number
		file = &schemaFile{Source: &schema.Source{Schema: version.Schema}}
	}
	check, err := a.conn.checkSchema(ctx, ref, file, nil)
	findings := wire.FromFindings(check.GetFindings())
	compat.DowngradeToWarnings(findings)
	if err == nil {
		check.Findings = wire.Findings(findings)
	}
	return check, err
}

// confirmReset asks the person at the terminal, and completes the request from the answers.
func confirmReset(ctx context.Context, a *app, req *pb.ResetBranchRequest, gated []string) error {
	answers := bufio.NewScanner(a.files.stdin)
	// A read from a terminal cannot be cancelled, so its goroutine is abandoned if ctx ends.
	ask := func(question string) string {
		a.stderr.Prompt(question)
		answer := make(chan string, 1)
		go func() {
			answers.Scan()
			answer <- strings.TrimSpace(answers.Text())
		}()
		select {
		case line := <-answer:
			return line
		case <-ctx.Done():
			return ""
		}
	}
	declined := &exitError{exitRefused, errors.New("nothing was reset")}
	if answer := strings.ToLower(ask("Consumers will have to replay. Start a new epoch? [y/N] ")); answer != "y" && answer != "yes" {
		return declined
	}
	if req.GetReason() == "" {
		req.Reason = ask("Reason: ")
		if req.GetReason() == "" {
			return declined
		}
	}
	req.Acknowledge = gated
	return nil
}

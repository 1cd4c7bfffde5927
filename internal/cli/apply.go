package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/folderfile"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/text"
)

type applyOptions struct {
	branch, message, reason                                string
	createBranch, recursive, allowRemoval, dryRun, propose bool
}

func applyCommand(a *app) *cobra.Command {
	var options applyOptions
	cmd := &cobra.Command{
		Use:   "apply DIR",
		Short: "Bring many streams to the state of their files",
		Long: `Bring many streams to the state of their files, and create those that are missing.

DIR holds one STREAM.json, STREAM.yaml or STREAM.yml a stream. All are written, or none. Streams
that have no file are left alone, and so is one whose file is an older version. DIR/.registry.yaml
may hold flags, and accept the removal of single fields.`,
		Example: `  registry apply schemas --dry-run --output github
  registry apply schemas --branch staging --create-branch
  registry apply schemas -m "$(git log -1 --format=%s)"`,
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			folder, err := readSettings(cmd, args[0])
			if err != nil {
				return err
			}
			if options.createBranch && options.branch == "" {
				return usagef("--create-branch needs --branch")
			}
			if options.createBranch && options.propose {
				return usagef("--propose cannot go with --create-branch, since a proposal needs its branch; first run: %s",
					commandLine(a.command, "branch create "+text.ShellWord("PATTERN@"+options.branch), "propose", "reason"))
			}
			return runApply(cmd.Context(), a, args[0], folder, options)
		},
	}
	cmd.Flags().StringVar(&options.branch, "branch", "", "the `BRANCH` of each stream (default: its default branch)")
	cmd.Flags().BoolVar(&options.createBranch, "create-branch", false, "start that branch, where it is missing, as a copy of the default branch")
	cmd.Flags().BoolVarP(&options.recursive, "recursive", "r", false, "read subfolders too")
	allowRemovalFlag(cmd, &options.allowRemoval)
	messageFlag(cmd, &options.message)
	dryRunFlag(cmd, &options.dryRun)
	proposeFlag(cmd, &options.propose, &options.reason)
	cmd.MarkFlagsMutuallyExclusive("dry-run", "propose")
	cmd.MarkFlagsRequiredTogether("propose", "reason")
	return cmd
}

func runApply(ctx context.Context, a *app, dir string, folder *folderfile.File, options applyOptions) error {
	changes, err := readChanges(a, dir, options)
	if err != nil {
		return err
	}
	if err := a.conn.open(); err != nil {
		return err
	}
	valid := slices.DeleteFunc(slices.Clone(changes), func(c *batchChange) bool { return c.file.Schema == nil })
	sendEntries(folder, valid)
	req := &pb.BatchChangeRequest{CreateBranches: options.createBranch, ValidateOnly: options.dryRun || options.propose || len(valid) < len(changes)}
	outcome, err := a.runBatch(ctx, req, valid)
	if err != nil {
		return err
	}
	warnUnmatchedChanges(a.out, folder, changes)
	if options.propose {
		return proposeEach(ctx, a, changes, options.reason)
	}
	var t tally
	denied := denialsOf(outcome)
	for i, c := range changes { // an invalid file makes the batch a dry run, so i is the item's index if any was written
		if outcome.WasCutOff(i) {
			printChangeData(a.out, c)
			continue
		}
		t.count(c.result)
		if c.result.GetFailure() != nil {
			t.status = max(t.status, printFailedChange(a, c))
			continue
		}
		printChange(a, folder, c, i < outcome.Written, denied)
	}
	denied.printOnce(a.out)
	return printTally(a.out, t, outcome)
}

// registration returns the call that makes a change. The schema goes as text, because the server
// limits how many protobuf messages a call holds, and each field would be several.
func (c *batchChange) registration(options applyOptions) *pb.RegisterSchemaRequest {
	return &pb.RegisterSchemaRequest{
		Stream: c.ref.Stream, Branch: c.ref.Branch, Body: &pb.RegisterSchemaRequest_SchemaJson{SchemaJson: string(c.file.Schema.Canonical())},
		AllowMissing: true, AllowRemoval: options.allowRemoval, Message: options.message, LeaveIfBehind: true,
	}
}

// printChange prints what came of one file, or would have.
func printChange(a *app, folder *folderfile.File, c *batchChange, written bool, denied denials) {
	result, check := c.result, c.result.GetCheck()
	if result == nil {
		_ = printValidity(a.out, c.file) // the caller has counted the refusal
		a.out.Text().Blank()
		return
	}
	printChangeData(a.out, c)
	ref := client.Ref{Stream: c.ref.Stream, Branch: check.GetBranch()}
	switch {
	case result.GetAwaitsRekey():
		printAwaitsRekey(a, ref, check)
	case result.GetBehind():
		printBehind(a, folder, ref, c)
	case check.GetAllowed() && !result.GetChanged():
	case written:
		outcome := "registered as"
		if result.GetBranchCreated() {
			outcome = "created, with"
		}
		if c.startsStreamAndBranch() {
			a.out.Text().Line(output.Plain, "%s: created, with version 1 (schema id %d), %s", c.defaultBranch(), result.GetSchemaId(), whyOnDefaultBranch)
		}
		a.out.Text().Line(output.Plain, "%s: %s version %d (schema id %d)%s", ref, outcome, result.GetVersion(), result.GetSchemaId(), howLanded(result))
		printFindings(a.out, c.file.name, check)
	default:
		if c.startsStreamAndBranch() {
			a.out.Text().Line(output.Plain, "%s: would be created, %s", c.defaultBranch(), whyOnDefaultBranch)
		}
		if result.GetBranchCreated() && check.GetHeadVersion() > 0 {
			a.out.Text().Line(output.Plain, "%s: would start as a copy of the default branch", ref)
		}
		describeCheck(a, c.ref, c.file, check)
		suggestEntries(a.out, folder, "To drop a field that no consumer reads", refusedRemovals(c))
		denied.printFor(a.out, c.file.name, result)
		a.out.Text().Blank()
	}
}

func printAwaitsRekey(a *app, ref client.Ref, check *pb.CheckSchemaResponse) {
	a.out.Text().Line(output.Yellow, "%s: proposal %d is approved, and lands with a new topic. Once the migration is deployed, run: registry topic rekey %[1]s --to TOPIC", ref, check.GetProposalId())
}

// printFailedChange prints a change that has a failure, and returns the exit status.
func printFailedChange(a *app, c *batchChange) int {
	printChangeData(a.out, c)
	return printFailure(a, c.file.path(), c.result)
}

// printChangeData prints the answer to one change for programs.
func printChangeData(out output.Renderer, c *batchChange) {
	var members []output.Member
	if c.file != nil {
		members = append(members, output.Member{Name: "file", Value: c.file.name})
	}
	members = append(members, output.Member{Name: "stream", Value: c.ref.Stream})
	if c.fate != "" {
		members = append(members, output.Member{Name: "outcome", Value: c.fate})
	}
	if denied := c.result.GetDenied(); denied != "" {
		members = append(members, output.Member{Name: "denied", Value: denied})
	}
	if failure := c.result.GetFailure(); failure != nil {
		members = append(members, output.Member{Name: "failure", Value: failure})
	}
	if c.result.GetAwaitsRekey() {
		members = append(members, output.Member{Name: "awaitsRekey", Value: true})
	}
	if c.result.GetBehind() {
		members = append(members, output.Member{Name: "behind", Value: true})
	}
	if c.startsStreamAndBranch() {
		members = append(members, output.Member{Name: "alsoOn", Value: model.DefaultBranch})
	}
	out.Message(c.result.GetCheck(), members...)
}

const whyOnDefaultBranch = "since a new stream's schema goes live on its default branch too"

// startsStreamAndBranch reports whether the change makes a stream, and another branch as a copy of its default one.
func (c *batchChange) startsStreamAndBranch() bool {
	check := c.result.GetCheck()
	return check.GetAllowed() && check.GetHeadVersion() == 0 && c.result.GetBranchCreated()
}

func (c *batchChange) defaultBranch() client.Ref {
	return client.Ref{Stream: c.ref.Stream, Branch: model.DefaultBranch}
}

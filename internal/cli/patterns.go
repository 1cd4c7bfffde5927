package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/batch"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/text"
)

func isPattern(ref client.Ref) bool { return text.IsPattern(ref.Stream) || text.IsPattern(ref.Branch) }

// refuseWithPattern returns an error if a flag was given that is about one stream alone.
func refuseWithPattern(cmd *cobra.Command, ref client.Ref, flags ...string) error {
	if ref.Number != 0 {
		return usagef("%s is a pattern, and a version number is that of one branch", ref)
	}
	for _, flag := range flags {
		if cmd.Flags().Changed(flag) {
			return usagef("%s is a pattern, and --%s is about one stream; name that stream, or use --propose", ref, flag)
		}
	}
	return nil
}

// listBranches returns the branches that a ref matches. A ref with no branch matches all of them.
func (c *connection) listBranches(ctx context.Context, ref client.Ref, deleted bool) ([]*pb.Branch, error) {
	req := &pb.ListBranchesRequest{Stream: ref.Stream, Prefix: text.PatternPrefix(ref.Branch), ShowDeleted: deleted, PageSize: pageSize}
	branches, err := collect(ctx, c.api().ListBranches, req, &req.PageToken, (*pb.ListBranchesResponse).GetBranches, 0)
	return slices.DeleteFunc(branches, func(b *pb.Branch) bool { return !text.Matches(cmp.Or(ref.Branch, "*"), b.GetName()) }), err
}

// expand returns the live branches that a pattern matches. With no branch it means each stream's default
// branch, as any ref does. There must be at least one.
func (c *connection) expand(ctx context.Context, pattern client.Ref) ([]client.Ref, error) {
	branches, err := c.listBranches(ctx, pattern, false)
	if err != nil {
		return nil, err
	}
	var refs []client.Ref
	for _, b := range branches {
		if pattern.Branch != "" || b.GetParent() == "" {
			refs = append(refs, client.Ref{Stream: b.GetStream(), Branch: b.GetName()})
		}
	}
	if len(refs) == 0 {
		return nil, errNoMatch(pattern)
	}
	return refs, nil
}

func errNoMatch(pattern client.Ref) error {
	return fmt.Errorf("%s matches no branch that you may read", pattern)
}

// A patternRun is one change, to each of the branches that a pattern matches.
type patternRun struct {
	// item returns the change to one branch, and describe says what it did.
	item     func(client.Ref) *pb.BatchItem
	describe func(*pb.BatchResult) string
	// dryRun and propose are the command's flags.
	dryRun, propose bool
}

// onPattern makes a change to all the branches that a pattern matches, or to none.
func onPattern(ctx context.Context, a *app, pattern client.Ref, run patternRun) error {
	refs, err := a.conn.expand(ctx, pattern)
	if err != nil {
		return err
	}
	var changes []*batchChange
	for _, ref := range refs {
		changes = append(changes, &batchChange{ref: ref, item: run.item(ref)})
	}
	outcome, err := a.runBatch(ctx, &pb.BatchChangeRequest{ValidateOnly: run.dryRun || run.propose}, changes)
	if err != nil {
		return err
	}
	if run.propose && !run.dryRun {
		return proposeEach(ctx, a, changes, "") // each item has the reason
	}
	printPatternData(a.out, outcome)
	var t tally
	denied := denialsOf(outcome)
	defer a.out.SetSubject("")
	for i, result := range outcome.Reply.GetResults() {
		if outcome.WasCutOff(i) {
			continue
		}
		a.out.SetSubject(changedBranch(result).String())
		t.count(result)
		if result.GetFailure() != nil {
			t.status = max(t.status, printFailure(a, "", result))
			continue
		}
		printPatternResult(a.out, result, run.describe(result), i < outcome.Written)
		denied.printFor(a.out, "", result)
	}
	denied.printOnce(a.out)
	return printTally(a.out, t, outcome)
}

// printPatternData prints the reply, and how far the batch came if it stopped part of the way.
func printPatternData(out output.Renderer, outcome *batch.Outcome) {
	var members []output.Member
	if outcome.Stopped != nil {
		members = []output.Member{{Name: "written", Value: outcome.Written}, {Name: "unknown", Value: outcome.Unknown}}
	}
	out.Message(outcome.Reply, members...)
}

// changedBranch returns the branch that a change is to. After a failure it may have only the stream.
func changedBranch(result *pb.BatchResult) client.Ref {
	return client.Ref{Stream: result.GetStream(), Branch: result.GetCheck().GetBranch()}
}

func printPatternResult(out output.Renderer, result *pb.BatchResult, outcome string, written bool) {
	check := result.GetCheck()
	ref := changedBranch(result)
	switch {
	case !check.GetAllowed():
		out.Text().Line(output.Bold, "%s: refused against version %d", ref, check.GetHeadVersion())
	case !result.GetChanged():
		return
	case written:
		out.Text().Line(output.Plain, "%s: %s%s", ref, outcome, howLanded(result))
	default:
		out.Text().Line(output.Plain, "%s: would be %s%s", ref, outcome, howLanded(result))
	}
	printDetails(out, "", check)
	if len(check.GetChanges())+len(check.GetFindings()) > 0 {
		out.Text().Blank()
	}
}

package cli

import (
	"cmp"
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/batch"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/text"
)

// A batchChange is what a command knows of one change of its batch.
type batchChange struct {
	ref client.Ref
	// file is nil if the change comes from a pattern.
	file *schemaFile
	// item and result are nil if the file is invalid.
	item   *pb.BatchItem
	result *pb.BatchResult
	// fate is set if the batch stopped part of the way, and says whether the change is stored.
	fate string
}

// runBatch sends changes with the options in req, and gives each its result.
func (a *app) runBatch(ctx context.Context, req *pb.BatchChangeRequest, changes []*batchChange) (*batch.Outcome, error) {
	for _, c := range changes {
		req.Items = append(req.Items, c.item)
	}
	outcome, err := batch.Run(ctx, a.conn.api(), req, func(calls int) {
		a.stderr.Line(output.Yellow, "%s are too many for one call, so this takes %d; each is all or nothing, and all are checked first",
			text.Count(len(changes), "change"), calls)
	})
	if err != nil {
		return nil, err
	}
	for i, result := range outcome.Reply.GetResults() {
		changes[i].result = result
		changes[i].file.locate(result.GetCheck().GetFindings())
		if outcome.Stopped != nil {
			changes[i].fate = outcome.Fate(i)
		}
	}
	return outcome, nil
}

// printFailure prints a change's error, such as a missing branch, and returns the exit status. file may be empty.
func printFailure(a *app, file string, result *pb.BatchResult) int {
	failure := result.GetFailure()
	a.out.Failure(file, failure.GetReason(), failure.GetMessage())
	exit := statusOf(status.Error(codes.Code(failure.GetCode()), ""))
	return a.printError(&exitError{exit, fmt.Errorf("%s: %s", cmp.Or(file, result.GetStream()), failure.GetMessage())})
}

// denials says which changes of a dry run the caller could not make.
type denials struct {
	// first is the first such change's cause, and some is set if the caller could make another.
	first string
	some  bool
}

func denialsOf(outcome *batch.Outcome) (d denials) {
	for _, result := range outcome.Reply.GetResults() {
		if result.GetFailure() == nil {
			d.first = cmp.Or(d.first, result.GetDenied())
			d.some = d.some || result.GetChanged() && result.GetDenied() == ""
		}
	}
	return d
}

// printFor warns of a change that stands out, since the caller could make others. file may be empty.
func (d denials) printFor(out output.Renderer, file string, result *pb.BatchResult) {
	if d.some && result.GetDenied() != "" {
		out.Warning(file, "WRITE_DENIED", "you could not write this: "+result.GetDenied(), "the real run needs a token that can")
	}
}

// printOnce says that the caller could make none of the changes. That is no warning: a pull request's token is meant to be so.
func (d denials) printOnce(out output.Renderer) {
	if !d.some && d.first != "" {
		out.Notes().Line(output.Faint, "the real run needs another token: %s", d.first)
	}
}

// A tally counts a batch's changes by what came of them.
type tally struct {
	refused, changed, unchanged int
	// status is the exit status that the refusals give.
	status int
}

func (t *tally) count(result *pb.BatchResult) {
	switch {
	case !result.GetCheck().GetAllowed():
		t.refused++
		t.status = max(t.status, exitRefused)
	case result.GetChanged():
		t.changed++
	default:
		t.unchanged++
	}
}

// printTally prints a batch's last line, and returns the command's error.
func printTally(out output.Renderer, t tally, outcome *batch.Outcome) error {
	if outcome.Stopped != nil && t.refused > 0 {
		return &exitError{t.status, outcome.Stopped}
	}
	if outcome.Stopped != nil {
		return outcome.Stopped
	}
	if outcome.Written > 0 {
		out.Summary("%d changed, %d unchanged", t.changed, t.unchanged)
		return nil
	}
	out.Summary("%d refused, %d to change, %d unchanged; nothing was written", t.refused, t.changed, t.unchanged)
	return exitWith(t.status)
}

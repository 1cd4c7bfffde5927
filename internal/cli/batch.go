package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/cli/output"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// runBatch makes a batch's changes, or with validate_only checks them. Past the limits of one call it
// takes several, and then checks all before it writes any.
func (a *app) runBatch(ctx context.Context, req *pb.BatchChangeRequest) (*pb.BatchChangeResponse, error) {
	parts := splitBatch(req.GetItems())
	send := func(items []*pb.BatchItem, validateOnly bool) (*pb.BatchChangeResponse, error) {
		reply, err := a.api().BatchChange(ctx, &pb.BatchChangeRequest{Items: items, ValidateOnly: validateOnly, CreateBranches: req.GetCreateBranches()})
		if status.Code(err) == codes.Unimplemented {
			return nil, errors.New("the server is of an older release, which cannot change many streams in one call; upgrade it")
		}
		return reply, err
	}
	if len(parts) == 1 {
		return send(parts[0], req.GetValidateOnly())
	}
	if len(parts) > 1 {
		a.stderr.Line(output.Yellow, "%s are too many for one call, so this takes %d; each is all or nothing, and all are checked first",
			text.Count(len(req.GetItems()), "change"), len(parts))
	}

	checked := &pb.BatchChangeResponse{Allowed: true}
	for _, part := range parts {
		reply, err := send(part, true)
		if err != nil {
			return nil, err
		}
		checked.Allowed = checked.GetAllowed() && reply.GetAllowed()
		checked.Results = append(checked.Results, reply.GetResults()...)
	}
	if !req.GetValidateOnly() {
		failDenied(checked)
	}
	if req.GetValidateOnly() || !checked.GetAllowed() {
		return checked, nil
	}

	written := &pb.BatchChangeResponse{Allowed: true}
	for _, part := range parts {
		reply, err := send(part, false)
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

// printFailure prints why a change has failed for another cause than its findings, as an annotation too,
// and returns the exit status. file may be empty.
func (a *app) printFailure(file string, result *pb.BatchResult) int {
	failure := result.GetFailure()
	if a.format == githubOutput {
		a.stdout.Findings(file, schema.Findings{{Rule: failure.GetReason(), Severity: schema.Invalid, Message: failure.GetMessage()}}, 0)
	}
	exit := statusOf(status.Error(codes.Code(failure.GetCode()), ""))
	return a.printError(&exitError{exit, fmt.Errorf("%s: %s", cmp.Or(file, result.GetStream()), failure.GetMessage())})
}

// printDenied warns that the caller could not make a change which a dry run allows. file may be empty.
func (a *app) printDenied(file string, result *pb.BatchResult) {
	if result.GetDenied() != "" && result.GetFailure() == nil {
		a.warn(file, "WRITE_DENIED", "you could not write this: "+result.GetDenied(), "the real run needs a token that can")
	}
}

// warn prints a warning about a file: as an annotation for GitHub, and otherwise on standard error.
func (a *app) warn(file, rule, message, hint string) {
	if a.format == githubOutput {
		a.stdout.Findings(file, schema.Findings{{Rule: rule, Severity: schema.Warning, Message: message, Hint: hint}}, 0)
		return
	}
	if file != "" {
		message = file + ": " + message
	}
	a.stderr.Line(output.Yellow, "warning: %s; %s", message, hint)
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
func (a *app) printTally(t tally, written bool) error {
	if written {
		a.printSummary("%d changed, %d unchanged", t.changed, t.unchanged)
		return nil
	}
	a.printSummary("%d refused, %d to change, %d unchanged; nothing was written", t.refused, t.changed, t.unchanged)
	if t.refused > 0 {
		return &exitError{status: t.status}
	}
	return nil
}

// printSummary prints a closing line. It goes to standard error if standard output is JSON.
func (a *app) printSummary(format string, args ...any) {
	out := a.stdout
	if a.format == jsonOutput {
		out = a.stderr
	}
	out.Line(output.Bold, format, args...)
}

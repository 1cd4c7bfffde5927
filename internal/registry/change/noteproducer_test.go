package change_test

import (
	"testing"

	"github.com/streamschema/registry/internal/registry/change"
)

func TestNoteProducer(t *testing.T) {
	note := func(message string, proposal int64, warnings ...string) change.NoteProducer {
		return change.NoteProducer{Stream: stream, Message: message, Proposal: proposal, Warnings: warnings}
	}
	runRows(t, []row{
		{name: "on a protected branch", given: after(protect), by: writer, change: note("x", 0, "FIELD_REMOVED:note"), want: "PRODUCER_NOTED master"},
		{name: "by a consumer", by: consumer, change: note("x", 0), want: "PERMISSION_DENIED"},
		{name: "with no message", change: note(" ", 0), want: "INVALID_ARGUMENT message"},
		{name: "with a warning that has no path", change: note("x", 0, "FIELD_REMOVED"), want: "INVALID_ARGUMENT warnings"},
		{name: "on no proposal of the branch", change: note("x", 9), want: "PROPOSAL_NOT_FOUND"},
	})
}

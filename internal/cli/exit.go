package cli

import (
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/pipeline/pull"
	"github.com/streamschema/registry/internal/pipeline/topic/rekey"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/store/backup"
)

// The exit statuses.
const (
	exitRefused = 1 // invalid, gated, breaking or in conflict
	exitUsage   = 2 // wrong usage, or a file that cannot be opened
	exitFailed  = 3 // anything else
)

// exitError is an error with its exit status. The cause is nil if the command has
// already printed why it failed.
type exitError struct {
	status int
	cause  error
}

func (e *exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprint("exit status ", e.status)
	}
	return e.cause.Error()
}

func (e *exitError) Unwrap() error { return e.cause }

// errRefused ends a command that has already printed why it was refused.
var errRefused = &exitError{status: exitRefused}

// exitWith ends a command that has printed its failures, with the worst of their statuses, which may be 0.
func exitWith(status int) error {
	if status == 0 {
		return nil
	}
	return &exitError{status: status}
}

func usagef(format string, args ...any) error {
	return &exitError{exitUsage, fmt.Errorf(format, args...)}
}

// statusOf returns the exit status for an error, which may be a server's.
func statusOf(err error) int {
	_, refused := errors.AsType[*client.RefusedError](err)
	if refused || errors.Is(err, backup.ErrDamaged) || errors.Is(err, store.ErrNotEmpty) || errors.As(err, new(pull.SchemaError)) || errors.As(err, new(rekey.RefusedError)) {
		return exitRefused
	}
	if errors.Is(err, store.ErrLocation) || errors.Is(err, daemon.ErrExposed) || errors.Is(err, upstream.ErrCleartext) || errors.As(err, new(pull.NameError)) {
		return exitUsage
	}
	switch status.Code(err) {
	case codes.FailedPrecondition, codes.Aborted:
		return exitRefused
	case codes.InvalidArgument:
		return exitUsage
	default:
		return exitFailed
	}
}

// expectHead fails unless --expected-version is 0 or the number of a branch's head.
func expectHead(branch client.Ref, head, expected int32) error {
	if expected == 0 || expected == head {
		return nil
	}
	return &exitError{exitRefused, fmt.Errorf("the head of %s is version %d, not %d", branch, head, expected)}
}

// Package fault has the errors that the registry's callers may be shown.
package fault

import (
	"cmp"
	"errors"
	"fmt"
)

// Code is a kind of failure.
type Code uint8

// The codes.
const (
	InvalidArgument Code = iota + 1
	NotFound
	AlreadyExists
	// Precondition means that the call makes no sense in the present state.
	Precondition
	// Outdated means that what the caller last saw no longer holds.
	Outdated
	Denied
	Unauthenticated
	// Unavailable means that the same call may work later, or on another server.
	Unavailable
	DeadlineExceeded
	Canceled
	// Internal is a fault of the registry's own, which belongs in its log.
	Internal
)

// Error is a failure whose message may be shown to the caller.
type Error struct {
	Code Code
	// Reason is a stable name for the cause, such as STREAM_NOT_FOUND.
	Reason string
	// Field is the request's field at fault, for [InvalidArgument].
	Field   string
	Message string
}

func (e *Error) Error() string { return e.Message }

// HasCode reports whether err is an [*Error] with this code.
func HasCode(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// New returns an error with a formatted message.
func New(code Code, reason, format string, args ...any) *Error {
	return &Error{Code: code, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Invalid returns the error for a bad argument. The message follows the field's name.
func Invalid(field, format string, args ...any) error {
	return &Error{Code: InvalidArgument, Reason: "INVALID_ARGUMENT", Field: field, Message: field + " " + fmt.Sprintf(format, args...)}
}

// First returns the first error that is not nil.
func First(errs ...error) error { return cmp.Or(errs...) }

// ApprovalRequired is the reason of the error for a change that only a proposal can let through.
const ApprovalRequired = "APPROVAL_REQUIRED"

// GroupLandsTogether is the reason of the error for a change that would land without the rest of its group.
const GroupLandsTogether = "GROUP_LANDS_TOGETHER"

// RekeyRequired is the reason of the error for a change of key that has been given no new topic.
const RekeyRequired = "REKEY_REQUIRED"

package client

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

// Use [errors.Is] to compare an [*Error] with these. It may instead match [context.Canceled] or
// [context.DeadlineExceeded], or nothing at all.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
	// ErrOutdated means that the expected version is not the head, or that a cursor is no longer
	// in the event log.
	ErrOutdated = errors.New("outdated")
	// ErrRetracted means that a revert has undone the version, so that its schema must not be used.
	ErrRetracted = errors.New("retracted")
	// ErrDenied means that the token is missing or unknown, or lacks the role.
	ErrDenied = errors.New("denied")
	// ErrUnavailable means that the server or its database cannot be reached. A write may or may
	// not have been stored.
	ErrUnavailable = errors.New("unavailable")
)

// Error is a failed call, other than a refusal.
type Error struct {
	// Reason is the server's stable name for the cause, such as STREAM_DELETED. It is empty if the
	// server did not answer.
	Reason string

	message string
	status  *status.Status
}

func (e *Error) Error() string { return e.message }

// GRPCStatus lets [status.Code] see through the error.
func (e *Error) GRPCStatus() *status.Status { return e.status }

// Unwrap returns the kind of error that it is.
func (e *Error) Unwrap() error {
	if e.Reason == "VERSION_RETRACTED" {
		return ErrRetracted
	}
	switch e.status.Code() {
	case codes.NotFound:
		return ErrNotFound
	case codes.AlreadyExists:
		return ErrExists
	case codes.Aborted:
		return ErrOutdated
	case codes.Unauthenticated, codes.PermissionDenied:
		return ErrDenied
	case codes.Unavailable:
		return ErrUnavailable
	case codes.DeadlineExceeded:
		return context.DeadlineExceeded
	case codes.Canceled:
		return context.Canceled
	default:
		return nil
	}
}

// RefusedError is the error for an invalid schema, or for a gated, breaking or conflicting change.
type RefusedError struct {
	// Findings holds the first finding of each rule that refused the change, and as many more as fit
	// in a gRPC status.
	Findings schema.Findings
	// Omitted counts the findings that did not fit. [Client.Check] returns them too.
	Omitted int32
	// Branch and HeadVersion are what the schema was checked against; zero if it is invalid.
	Branch      string
	HeadVersion int32

	status *status.Status
}

func (e *RefusedError) Error() string { return e.status.Message() }

// GRPCStatus lets [status.Code] see through the error.
func (e *RefusedError) GRPCStatus() *status.Status { return e.status }

// translateError turns a gRPC status into a [*RefusedError] or an [*Error].
func (c *Client) translateError(err error) error {
	st, ok := status.FromError(err)
	if err == nil || !ok {
		return err
	}
	e := &Error{message: st.Message(), status: st}
	for _, detail := range st.Details() {
		switch detail := detail.(type) {
		case *pb.Refusal:
			return &RefusedError{wire.FromFindings(detail.GetFindings()), detail.GetOmittedFindings(), detail.GetBranch(), detail.GetHeadVersion(), st}
		case *errdetails.ErrorInfo:
			e.Reason = detail.GetReason()
		}
	}
	switch {
	case e.Reason != "":
	case st.Code() == codes.Unavailable:
		e.message = fmt.Sprintf("cannot reach the registry at %s: %s", c.address, st.Message())
	case st.Code() == codes.DeadlineExceeded:
		e.message = fmt.Sprintf("the registry at %s did not answer in time", c.address)
	}
	return e
}

// validate returns the error that the server would return for an invalid schema, or nil for a valid one.
func validate(s *schema.Schema) error {
	if s == nil {
		return errors.New("registry client: the schema is nil")
	}
	findings := s.Validate()
	if findings.Allowed() {
		return nil
	}
	return &RefusedError{Findings: findings, status: status.New(codes.InvalidArgument, (&schema.InvalidError{Findings: findings}).Error())}
}

package grpcapi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/protoadapt"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/store"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/wire"
	"github.com/streamschema/registry/schema"
)

const errorDomain = "streamschema.v1"

// statusOf returns what a client is told of an error. Only the registry's own messages get
// through, and never a driver's.
func statusOf(err error) *status.Status {
	if refused, ok := errors.AsType[*registry.RefusedError](err); ok {
		return refusalStatus(refused)
	}
	if e, ok := errors.AsType[*registry.Error](err); ok {
		return errorStatus(e)
	}
	switch {
	case errors.Is(err, errDraining):
		return newStatus(codes.Unavailable, "SHUTTING_DOWN", "the server is shutting down; try another, or again shortly")
	case errors.Is(err, auth.ErrUnknownToken):
		return newStatus(codes.Unauthenticated, "UNAUTHENTICATED", `the token is missing or not known; send it as "authorization: Bearer TOKEN", or with --token`)
	case errors.Is(err, store.ErrUnavailable):
		return newStatus(codes.Unavailable, "DATABASE_UNAVAILABLE",
			"the registry cannot reach its database; try again shortly (a write may or may not have been stored)")
	case errors.Is(err, context.DeadlineExceeded):
		return newStatus(codes.DeadlineExceeded, "DEADLINE_EXCEEDED", "the call ran past its deadline")
	case errors.Is(err, context.Canceled):
		return newStatus(codes.Canceled, "CANCELLED", "the call was cancelled")
	}
	if st, ok := status.FromError(err); ok { // it is gRPC's own
		return st
	}
	return newStatus(codes.Internal, "INTERNAL", "the registry has failed; its log has the cause")
}

func errorStatus(e *registry.Error) *status.Status {
	code := codes.Internal
	var details []protoadapt.MessageV1
	switch e.Code {
	case registry.InvalidArgument:
		code = codes.InvalidArgument
		details = append(details, &errdetails.BadRequest{
			FieldViolations: []*errdetails.BadRequest_FieldViolation{{Field: e.Field, Description: e.Message}},
		})
	case registry.NotFound:
		code = codes.NotFound
	case registry.AlreadyExists:
		code = codes.AlreadyExists
	case registry.Precondition:
		code = codes.FailedPrecondition
		details = append(details, &errdetails.PreconditionFailure{
			Violations: []*errdetails.PreconditionFailure_Violation{{Type: e.Reason, Description: e.Message}},
		})
	case registry.Outdated:
		code = codes.Aborted
	case registry.Denied:
		code = codes.PermissionDenied
	}
	return newStatus(code, e.Reason, e.Message, details...)
}

func newStatus(code codes.Code, reason, message string, details ...protoadapt.MessageV1) *status.Status {
	st := status.New(code, message)
	detailed, err := st.WithDetails(append([]protoadapt.MessageV1{&errdetails.ErrorInfo{Reason: reason, Domain: errorDomain}}, details...)...)
	if err != nil {
		return st
	}
	return detailed
}

// maxTrailerBytes leaves room for other trailers below the 8 KiB at which stock clients give up.
const maxTrailerBytes = 7 << 10

// trailerBytes is a status's size on the wire: the message percent-encoded, and the whole in base64.
func trailerBytes(st *status.Status) int {
	size := proto.Size(st.Proto()) * 4 / 3
	for _, b := range []byte(st.Message()) {
		if size++; b < ' ' || b > '~' || b == '%' {
			size += 2
		}
	}
	return size
}

// refusalStatus carries as many findings as fit. The first of each rule is the last to go.
func refusalStatus(e *registry.RefusedError) *status.Status {
	const atMost, spelledOut = 30, 3
	var firsts, repeats schema.Findings
	for _, f := range e.Findings {
		if !slices.ContainsFunc(firsts, func(first schema.Finding) bool { return first.Rule == f.Rule }) && f.Severity != schema.Warning {
			firsts = append(firsts, f)
		} else if len(repeats) < atMost {
			repeats = append(repeats, f)
		}
	}
	ranked := slices.Concat(firsts, repeats)
	for n := min(len(ranked), atMost); ; n-- {
		shown := slices.Clone(ranked[:n])
		for i := range shown {
			f := &shown[i]
			f.Path, f.Pointer, f.Message = text.Shorten(f.Path, 250), text.Shorten(f.Pointer, 700), text.Shorten(f.Message, 350)
		}
		message := refusalMessage(e, shown[:min(n, spelledOut)])
		shown.Sort()
		if st := refusalWith(e, message, shown); n == 0 || trailerBytes(st) <= maxTrailerBytes {
			return st
		}
	}
}

func refusalMessage(e *registry.RefusedError, spelledOut schema.Findings) string {
	sentences := []string{e.Error() + "."}
	for _, f := range spelledOut {
		sentence := string(f.Severity) + " " + f.String()
		if !strings.HasSuffix(sentence, "?") {
			sentence += "."
		}
		sentences = append(sentences, sentence)
	}
	if more := len(e.Findings) - len(spelledOut); more > 0 {
		check := "CheckSchema"
		if e.Source.Number > 0 {
			check = "CheckMerge"
		}
		sentences = append(sentences, fmt.Sprintf("Not shown here: %s; %s lists them all.", text.Count(more, "finding"), check))
	}
	if e.Remedy != "" {
		sentences = append(sentences, e.Remedy)
	}
	return strings.Join(sentences, " ")
}

func refusalWith(e *registry.RefusedError, message string, shown schema.Findings) *status.Status {
	refusal := &pb.Refusal{
		Findings: wire.Findings(shown), OmittedFindings: int32(len(e.Findings) - len(shown)),
		Branch: e.Against.Branch, HeadVersion: e.Against.Number,
	}
	var (
		bad    errdetails.BadRequest
		failed errdetails.PreconditionFailure
	)
	for _, f := range shown {
		if f.Severity != schema.Warning {
			bad.FieldViolations = append(bad.FieldViolations, &errdetails.BadRequest_FieldViolation{Field: f.Path, Reason: f.Rule, Description: f.Message})
			failed.Violations = append(failed.Violations, &errdetails.PreconditionFailure_Violation{Type: f.Rule, Subject: f.Path, Description: f.Message})
		}
	}
	if e.InvalidSchema() {
		return newStatus(codes.InvalidArgument, "SCHEMA_INVALID", message, &bad, refusal)
	}
	return newStatus(codes.FailedPrecondition, "CHANGE_REFUSED", message, &failed, refusal)
}

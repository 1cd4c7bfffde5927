// Package api holds what the transports in its folders share.
package api

import (
	"log/slog"
	"net/http"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"

	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/load"
	"github.com/streamschema/registry/internal/registry"
)

// Backend is what every transport serves from.
type Backend struct {
	Registry      *registry.Registry
	Authenticator auth.Authenticator
	Limiter       *load.Limiter
	Log           *slog.Logger
	// StrangerLimit, unless nil, bounds the log's lines about callers who have no grant at all.
	// Anyone can get such a token from a public issuer.
	StrangerLimit *rate.Limiter
}

// Status is how one kind of failure is sent.
type Status struct {
	GRPC codes.Code
	HTTP int
}

// StatusOf returns the status for a code of [registry.Classify].
func StatusOf(code registry.Code) Status { return statuses[code] }

var statuses = map[registry.Code]Status{
	registry.InvalidArgument:  {codes.InvalidArgument, http.StatusBadRequest},
	registry.NotFound:         {codes.NotFound, http.StatusNotFound},
	registry.AlreadyExists:    {codes.AlreadyExists, http.StatusConflict},
	registry.Precondition:     {codes.FailedPrecondition, http.StatusBadRequest},
	registry.Outdated:         {codes.Aborted, http.StatusConflict},
	registry.Denied:           {codes.PermissionDenied, http.StatusForbidden},
	registry.Unauthenticated:  {codes.Unauthenticated, http.StatusUnauthorized},
	registry.Unavailable:      {codes.Unavailable, http.StatusServiceUnavailable},
	registry.DeadlineExceeded: {codes.DeadlineExceeded, http.StatusServiceUnavailable},
	registry.Canceled:         {codes.Canceled, http.StatusServiceUnavailable},
	registry.Internal:         {codes.Internal, http.StatusInternalServerError},
}

// Explain classifies the error that an HTTP request has failed with, and logs it if it is ours.
func (b Backend) Explain(r *http.Request, err error) *registry.Error {
	e := registry.Classify(err)
	if e.Code == registry.Internal {
		b.Log.ErrorContext(r.Context(), "a request failed", "route", r.Pattern, "error", err)
	}
	return e
}

package grpcapi

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/streamschema/registry/internal/load"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
)

var errDraining = &fault.Error{
	Code: fault.Unavailable, Reason: "SHUTTING_DOWN", Message: "the server is shutting down; try another, or again shortly",
}

// The edge is what a call passes on its way to its handler, in this order:
//
//  1. [edge.enter], which records it, guards against panics and admits it
//  2. [readRequest], which waits until the server has room
//  3. for a unary call, the interceptors readmit, those of [Config.Options], and mapErrors
//
// A stream's chained interceptors come between the first two, and end with mapStreamErrors.
// Every reply leaves through [edge.outgoing].
type edge struct {
	Config
	// draining ends when shutdown begins.
	draining context.Context
	// Health and reflection streams need no token, so they have their own limit and cannot use up the watches'.
	watches, publicStreams *semaphore.Weighted
	replies                *replies
	connections            connections
}

const maxWatches, maxPublicStreams = 20_000, 2_000

// A handler is the rest of a call, whether that is unary or a stream.
type handler func(context.Context) error

// enter takes a call through the steps that come before its request is read. gRPC runs its unary
// interceptors only after decoding, which can take fifty times the request's size: too much to
// spend on a caller who has not been authenticated.
func (e *edge) enter(ctx context.Context, c *call, rest handler) (err error) {
	ctx = e.Limiter.Begin(ctx)
	defer load.Release(ctx)
	if isPublic(c.method) {
		return withStatus(rest(ctx))
	}
	start := time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		err = withStatus(err)
		e.record(ctx, c, err, time.Since(start))
	}()
	if c.caller, err = e.admit(ctx, c.method); err != nil {
		return err
	}
	return rest(withCaller(ctx, c.caller))
}

// record counts and logs how a call has ended.
func (e *edge) record(ctx context.Context, c *call, err error, took time.Duration) {
	name, code := path.Base(c.method), status.Code(err)
	e.Metrics.Called(name, code.String(), took)
	if refused, ok := errors.AsType[*change.RefusedError](err); ok {
		e.Metrics.Refused(refused.Rules())
	}
	e.logRefusal(ctx, c, err)
	level := slog.LevelDebug
	// gRPC itself says INTERNAL of a client that breaks the protocol, which is no fault of ours.
	if _, ours := errors.AsType[*statusError](err); ours && code == codes.Internal {
		level = slog.LevelError
	}
	if e.Log.Enabled(ctx, level) {
		e.Log.Log(ctx, level, "call", "method", name, "code", code.String(), "took", took, "error", err)
	}
}

// mapErrors is the last unary interceptor, so that the others see the status of a handler's error.
func mapErrors(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	reply, err := handle(ctx, req)
	return reply, withStatus(err)
}

func mapStreamErrors(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	return withStatus(handle(server, stream))
}

// guard returns a copy of a service whose unary calls pass [edge.enter].
func (e *edge) guard(service grpc.ServiceDesc) *grpc.ServiceDesc {
	service.Methods = slices.Clone(service.Methods)
	for i, m := range service.Methods {
		service.Methods[i].Handler = e.guardUnary("/"+service.ServiceName+"/"+m.MethodName, m.Handler)
	}
	return &service
}

func (e *edge) guardUnary(method string, handle grpc.MethodHandler) grpc.MethodHandler {
	return func(server any, ctx context.Context, _ func(any) error, interceptors grpc.UnaryServerInterceptor) (reply any, err error) {
		c := &call{method: method}
		err = e.enter(ctx, c, func(ctx context.Context) (err error) {
			read := func(req any) error {
				c.request = req
				return readRequest(ctx, method, false, req)
			}
			message, err := handle(server, ctx, read, interceptors)
			if err != nil {
				return err
			}
			reply, err = e.outgoing(ctx, method, message)
			return err
		})
		return reply, err
	}
}

// guardStream is the first stream interceptor, which gRPC runs before anything is read. It also
// ends the call at shutdown, since a watch would never end by itself.
func (e *edge) guardStream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	defer context.AfterFunc(e.draining, cancel)()
	return e.enter(ctx, &call{method: info.FullMethod}, func(ctx context.Context) error {
		open := e.watches
		if isPublic(info.FullMethod) {
			open = e.publicStreams
		}
		if !open.TryAcquire(1) {
			return load.ErrBusy
		}
		defer open.Release(1)
		err := handle(server, guardedStream{ServerStream: stream, edge: e, ctx: ctx, info: info})
		if e.draining.Err() != nil {
			return errDraining
		}
		return err
	})
}

// A guardedStream has the edge's context, and reads requests and sends replies as a unary call does.
type guardedStream struct {
	grpc.ServerStream
	edge *edge
	ctx  context.Context
	info *grpc.StreamServerInfo
}

func (s guardedStream) Context() context.Context { return s.ctx }

func (s guardedStream) SendMsg(reply any) error {
	marshalled, err := s.edge.outgoing(s.ctx, s.info.FullMethod, reply)
	if err != nil {
		return err
	}
	return s.ServerStream.SendMsg(marshalled)
}

// RecvMsg releases the request's share of memory at once, since a stream may stay open for ever.
func (s guardedStream) RecvMsg(req any) error {
	defer load.Release(s.ctx)
	return readRequest(s.ctx, s.info.FullMethod, s.info.IsClientStream, req)
}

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

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/streamschema/registry/internal/registry"
)

var errDraining = errors.New("the server is shutting down")

// edge is what every call passes through, on its way in and out.
type edge struct {
	Config
	// draining ends when shutdown begins.
	draining context.Context
}

// guard returns a service whose unary calls pass through the edge. An interceptor would admit a
// call only after its request was decoded, which can take fifty times the request's size.
func (e *edge) guard(service grpc.ServiceDesc) *grpc.ServiceDesc {
	service.Methods = slices.Clone(service.Methods)
	for i, m := range service.Methods {
		service.Methods[i].Handler = e.unary("/"+service.ServiceName+"/"+m.MethodName, m.Handler)
	}
	return &service
}

func (e *edge) unary(method string, handler grpc.MethodHandler) grpc.MethodHandler {
	// A request may come long after its headers, when its token has been revoked.
	var readmit grpc.UnaryServerInterceptor
	if e.Tokens != nil {
		readmit = func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, call grpc.UnaryHandler) (any, error) {
			admitted, err := admit(ctx, e.Tokens, method)
			if err != nil {
				return nil, err
			}
			return call(admitted, req)
		}
	}
	return func(server any, ctx context.Context, receive func(any) error, _ grpc.UnaryServerInterceptor) (reply any, err error) {
		err = e.serve(ctx, method, func(ctx context.Context) (err error) {
			reply, err = handler(server, ctx, func(req any) error { return readRequest(receive, req) }, readmit)
			return err
		})
		return reply, err
	}
}

// stream also ends a call at shutdown, since a watch would never end by itself.
func (e *edge) stream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	defer context.AfterFunc(e.draining, cancel)()
	if isPublic(info.FullMethod) {
		return handler(server, scopedStream{stream, ctx})
	}
	return e.serve(ctx, info.FullMethod, func(ctx context.Context) error {
		err := handler(server, checkedStream{scopedStream{stream, ctx}})
		if e.draining.Err() != nil {
			return errDraining
		}
		return err
	})
}

type scopedStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s scopedStream) Context() context.Context { return s.ctx }

// A checkedStream reads its request as a unary call does.
type checkedStream struct{ grpc.ServerStream }

func (s checkedStream) RecvMsg(req any) error { return readRequest(s.ServerStream.RecvMsg, req) }

// serve admits a call and runs it, records how it ended, and returns its error as a status.
func (e *edge) serve(ctx context.Context, method string, call func(context.Context) error) (err error) {
	start := time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		err = e.record(ctx, path.Base(method), time.Since(start), err)
	}()
	admitted, err := admit(ctx, e.Tokens, method)
	if err != nil {
		return err
	}
	return call(admitted)
}

func (e *edge) record(ctx context.Context, method string, took time.Duration, cause error) (err error) {
	code, level := codes.OK, slog.LevelDebug
	if cause != nil {
		st := statusOf(cause)
		code, err = st.Code(), st.Err()
		// gRPC itself says INTERNAL of a client that breaks the protocol, which is no fault of ours.
		if _, fromGRPC := status.FromError(cause); code == codes.Internal && !fromGRPC {
			level = slog.LevelError
		}
		if refused, ok := errors.AsType[*registry.RefusedError](cause); ok {
			e.Metrics.Refused(refused.Rules())
		}
	}
	e.Metrics.Called(method, code.String(), took)
	if e.Log.Enabled(ctx, level) {
		e.Log.Log(ctx, level, "call", "method", method, "code", code.String(), "took", took, "error", cause)
	}
	return err
}

package client

import (
	"context"
	"math/rand/v2"
	"path"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
)

const maxAttempts = 4

// invoke gives every unary call its deadline, its retries and its kind of error.
func (c *Client) invoke(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, call grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	for attempt := 1; ; attempt++ {
		err := call(ctx, method, req, reply, conn, options...)
		retry := status.Code(err) == codes.Unavailable && attempt < maxAttempts && repeatable(method, req)
		if !retry {
			return c.translateError(err)
		}
		if !pause(ctx, attempt) {
			return c.translateError(err)
		}
	}
}

// repeatable reports whether a call may be sent again though it may have taken effect.
func repeatable(method string, req any) bool {
	switch req := req.(type) {
	case *pb.RegisterSchemaRequest:
		// Without one of these, a retry could undo a change that someone made after the first attempt.
		return req.GetExpectedVersion() > 0 || req.GetReuse()
	case *pb.MergeBranchRequest:
		return req.GetSourceVersion() > 0 || req.GetValidateOnly() // a version is merged only once
	case *pb.SetPlaceRequest:
		// Without one of these, a retry could give a later epoch the key id of an earlier one.
		return req.GetExpectedEpoch() > 0 || req.GetExpectedVersion() > 0 || req.GetValidateOnly()
	case *pb.DeclareConsumerRequest, *pb.CreateProposalRequest:
		return true // the same again writes nothing
	case interface{ GetValidateOnly() bool }:
		return req.GetValidateOnly()
	}
	service := pb.File_streamschema_v1_registry_proto.Services().ByName("RegistryService")
	options, _ := service.Methods().ByName(protoreflect.Name(path.Base(method))).Options().(*descriptorpb.MethodOptions)
	return options.GetIdempotencyLevel() == descriptorpb.MethodOptions_NO_SIDE_EFFECTS
}

// pause waits before a retry, for longer the more failures there were. It returns false if ctx ends first.
func pause(ctx context.Context, failures int) bool {
	longest := 100 * time.Millisecond << min(failures, 5)
	select {
	case <-time.After(longest/2 + rand.N(longest/2)):
		return true
	case <-ctx.Done():
		return false
	}
}

package grpcapi

import (
	"context"
	"path"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/streamschema/registry/internal/api"
	"github.com/streamschema/registry/internal/auth"
)

// A call is what the edge has learned of one so far.
type call struct {
	method string
	// caller is nil until it is known, and request until a unary call's has been read.
	caller  *auth.Caller
	request any
}

// logRefusal logs a call that has failed, if it is a write that was refused or denied.
func (e *edge) logRefusal(ctx context.Context, c *call, err error) {
	if err == nil || !isWrite(c.method) {
		return
	}
	write := api.Write{Caller: c.caller, Method: path.Base(c.method)}
	if request, ok := c.request.(interface{ GetStream() string }); ok {
		write.Stream = request.GetStream()
	}
	switch request := c.request.(type) {
	case interface{ GetBranch() string }:
		write.Branch = request.GetBranch()
	case interface{ GetTarget() string }:
		write.Branch = request.GetTarget()
	}
	e.LogRefusal(ctx, write, err)
}

// isWrite reports whether a method may change something: its proto does not say NO_SIDE_EFFECTS.
func isWrite(method string) bool {
	name := strings.ReplaceAll(strings.TrimPrefix(method, "/"), "/", ".")
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(name))
	if found == nil {
		return true
	}
	options, _ := found.Options().(*descriptorpb.MethodOptions)
	return options.GetIdempotencyLevel() != descriptorpb.MethodOptions_NO_SIDE_EFFECTS
}

package grpcapi

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/streamschema/registry/internal/registry"
)

// readRequest fills in the message req from what gRPC receives.
func readRequest(method string, receive func(any) error, req any) error {
	var in incoming
	in.message, _ = req.(proto.Message)
	if err := receive(&in); err != nil {
		return err
	}
	if in.fault != nil || isPublic(method) {
		return in.fault
	}
	return refuseUnknownFields(in.message)
}

// An incoming request keeps its fault to itself, since gRPC would call it an internal error.
type incoming struct {
	message proto.Message
	fault   error
}

// refuseUnknownFields keeps a newer client's option, which may be a safeguard, from being ignored.
func refuseUnknownFields(m proto.Message) error {
	if unknown := m.ProtoReflect().GetUnknown(); len(unknown) > 0 {
		number, _, _ := protowire.ConsumeTag(unknown)
		return registry.Invalid("request", "has field number %d, which this server does not know; upgrade it, or leave the field unset", number)
	}
	return nil
}

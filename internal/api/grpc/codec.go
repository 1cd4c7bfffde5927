package grpcapi

import (
	"google.golang.org/grpc/encoding"
	stock "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"github.com/streamschema/registry/internal/wire"
)

// codec is gRPC's own, with a quicker way to marshal replies. Requests do not pass through it; see [readRequest].
type codec struct {
	encoding.CodecV2
	replies *replies
}

func newCodec(r *replies) codec { return codec{encoding.GetCodecV2(stock.Name), r} }

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	if marshalled, ok := c.replies.bytesOf(v); ok {
		return mem.BufferSlice{mem.SliceBuffer(marshalled)}, nil
	}
	m, ok := v.(proto.Message)
	if !ok {
		return c.CodecV2.Marshal(v)
	}
	marshalled, err := wire.Marshal(m)
	return mem.BufferSlice{mem.SliceBuffer(marshalled)}, err
}

package grpcapi

import (
	"google.golang.org/grpc/encoding"
	stock "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/wire"
)

// codec is gRPC's own, with short cuts for the registry's requests and replies.
type codec struct {
	encoding.CodecV2
	replies *replies
}

func newCodec(r *replies) codec { return codec{encoding.GetCodecV2(stock.Name), r} }

func (c codec) Unmarshal(data mem.BufferSlice, v any) error {
	in, ok := v.(*incoming)
	if !ok {
		return c.CodecV2.Unmarshal(data, v)
	}
	buffer := data.MaterializeToBuffer(mem.DefaultBufferPool())
	defer buffer.Free()
	if err := wire.Unmarshal(buffer.ReadOnlyData(), in.message); err != nil {
		in.fault = registry.Invalid("request", "is not a %s: %v", proto.MessageName(in.message), err)
	}
	return nil
}

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	if marshalled, ok := c.replies.bytesOf(v); ok {
		return mem.BufferSlice{mem.SliceBuffer(marshalled)}, nil
	}
	m, _ := v.(proto.Message)
	marshalled, err := wire.Marshal(m)
	return mem.BufferSlice{mem.SliceBuffer(marshalled)}, err
}

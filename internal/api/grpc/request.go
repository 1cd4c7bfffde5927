package grpcapi

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/streamschema/registry/internal/load"
	"github.com/streamschema/registry/internal/registry/change"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/text/document"
	"github.com/streamschema/registry/internal/wire"
)

const (
	// maxRequestBytes is above the limit on a schema's text, so that a text just over that gets a finding
	// which names the limit, and not a bare RESOURCE_EXHAUSTED.
	maxRequestBytes = document.MaxBytes + 1<<20
	// maxPublicRequestBytes is for health checks and reflection, which anyone may call.
	maxPublicRequestBytes = 16 << 10
)

// readRequest decodes a call's next message into req, once the server has room for it. If the client
// may send many, it returns [io.EOF] after the last.
func readRequest(ctx context.Context, method string, isClientStream bool, req any) error {
	stream, isReadable := grpc.ServerTransportStreamFromContext(ctx).(transportStream)
	message, isMessage := req.(proto.Message)
	if !isReadable || !isMessage {
		return errors.New("gRPC's stream cannot be read, or the request is not protobuf")
	}
	sender := &sender{stream: stream, limit: maxRequestBytes, isClientStream: isClientStream}
	if isPublic(method) {
		sender.limit = maxPublicRequestBytes
	}
	request, err := load.Receive(ctx, sender)
	switch {
	case err != nil:
		return err
	case !sender.started && !isClientStream:
		return status.Error(codes.Internal, "the call has no request message")
	case !sender.started:
		return io.EOF
	}
	if err := wire.CheckSize(request, message.ProtoReflect().Descriptor()); err != nil {
		return change.TooLarge(err.Error())
	}
	if err := wire.Unmarshal(request, message); err != nil {
		return fault.Invalid("request", "is not a %s: %v", proto.MessageName(message), err)
	}
	if isPublic(method) {
		return nil
	}
	return refuseUnknownFields(message)
}

// refuseUnknownFields keeps a newer client's option, which may be a safeguard, from being ignored.
func refuseUnknownFields(m proto.Message) error {
	if unknown := m.ProtoReflect().GetUnknown(); len(unknown) > 0 {
		number, _, _ := protowire.ConsumeTag(unknown)
		return fault.Invalid("request", "has field number %d, which this server does not know; upgrade it, or leave the field unset", number)
	}
	return nil
}

// transportStream has the methods of gRPC's internal stream that read a message in parts. The public RecvMsg
// buffers a whole message, of up to 17 MiB, before it tells its size or its progress. With it, either
// all calls read at once and memory has no bound, or they take turns and small calls wait behind large
// and stalled ones. gRPC does not promise these methods: if an upgrade changes them, every test of a call fails.
type transportStream interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
	WriteStatus(*status.Status) error
}

// A sender is one message of a call, as a [load.Sender].
type sender struct {
	stream         transportStream
	limit          uint32
	isClientStream bool

	// started is set once the message's header has been read. left then counts the bytes still to come.
	started bool
	left    int
}

func (s *sender) Next(n int) ([]byte, error) {
	if !s.started {
		if err := s.readHeader(); err != nil {
			return nil, err
		}
	}
	if s.left == 0 {
		return nil, s.end()
	}
	data, err := s.stream.Read(min(n, s.left))
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, unreadable(err)
	}
	defer data.Free()
	s.left -= data.Len()
	return data.Materialize(), nil
}

// A message's header is a byte that says whether it is compressed, and its length.
type header [5]byte

func (s *sender) readHeader() error {
	var h header
	if err := s.stream.ReadMessageHeader(h[:]); err != nil {
		return unreadable(err)
	}
	length := binary.BigEndian.Uint32(h[1:])
	if h[0] != 0 {
		return status.Error(codes.Unimplemented, "the server takes no compressed requests")
	}
	if length > s.limit {
		return status.Errorf(codes.ResourceExhausted, "the request has %d bytes, and this call takes at most %d", length, s.limit)
	}
	s.started, s.left = true, int(length)
	return nil
}

// end returns [io.EOF], or an error if the method takes one message and a second follows.
func (s *sender) end() error {
	if s.isClientStream {
		return io.EOF
	}
	var h header
	if err := s.stream.ReadMessageHeader(h[:]); err != nil {
		return unreadable(err)
	}
	return status.Error(codes.Internal, "the call has more than one request message")
}

// unreadable gives a read error a status, so that a client's broken stream is not logged as the server's fault.
func unreadable(err error) error {
	if errors.Is(err, io.EOF) {
		return err
	}
	if _, hasStatus := status.FromError(err); hasStatus {
		return err
	}
	return status.Errorf(codes.Internal, "the request cannot be read: %v", err)
}

func (s *sender) Abort() { _ = s.stream.WriteStatus(status.Convert(withStatus(load.ErrBusy))) }

// Package grpcapi is the gRPC transport: it turns messages into use cases, and errors into statuses.
//
// A call is recorded, guarded against panics and admitted before its request is read; edge.go has the order. gRPC's
// public API tells a message's size only once it has buffered all of it, so request.go reads the transport's stream
// itself. A reply outlasts its call, so it is counted apart until its reader has taken it.
package grpcapi

import (
	"context"
	"net"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/api"
)

const (
	// streamWindow is what a client may send of a request before the server asks for it. Left to
	// itself, gRPC raises that to 16 MiB a call.
	streamWindow     = 64 << 10
	connectionWindow = 4 << 20
	maxHeaderBytes   = 64 << 10
	// handshakeTimeout is well under a shutdown's grace period, which waits for every handshake.
	handshakeTimeout = 5 * time.Second
)

type service struct {
	pb.UnimplementedRegistryServiceServer
	api.Backend
	metrics Metrics
	replies *replies
}

// Metrics is told of calls.
type Metrics interface {
	Called(method, code string, took time.Duration)
	// Refused is given the rules that refused a call.
	Refused(rules []string)
	// Watching counts a watcher until done is called.
	Watching() (done func())
}

// Config is what a server is made of.
type Config struct {
	api.Backend
	Health  grpc_health_v1.HealthServer
	Metrics Metrics
	// ReplyBytes bounds the replies that are kept to be sent again.
	ReplyBytes uint64
	// MaxConnectionAge, unless 0, is when a client is asked to connect again. Its open calls go on.
	MaxConnectionAge time.Duration
	// Options may add credentials, stats handlers and chained interceptors, which see only
	// admitted calls. Messages share their parts, so clone one before changing it.
	Options []grpc.ServerOption
}

// Server is a gRPC server with the registry's service, health checking and reflection. It does not
// hand out the [grpc.Server] inside, so no service can be registered past the edge.
type Server struct {
	grpc       *grpc.Server
	edge       *edge
	endStreams context.CancelFunc
}

// New returns a server.
func New(config Config) *Server {
	draining, endStreams := context.WithCancel(context.Background())
	replies := newReplies(config.ReplyBytes)
	e := &edge{
		Config: config, draining: draining, replies: replies,
		watches: semaphore.NewWeighted(maxWatches), publicStreams: semaphore.NewWeighted(maxPublicStreams),
	}
	options := []grpc.ServerOption{
		grpc.StaticStreamWindowSize(streamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.ConnectionTimeout(handshakeTimeout),
		grpc.NumStreamWorkers(64), // reusing goroutines saves growing a new stack for each call
		grpc.ForceServerCodecV2(newCodec()),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute, MaxConnectionAge: config.MaxConnectionAge}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		grpc.ChainStreamInterceptor(e.guardStream),
		grpc.ChainUnaryInterceptor(e.readmit),
	}
	options = append(options, config.Options...)
	options = append(options, grpc.ChainUnaryInterceptor(mapErrors), grpc.ChainStreamInterceptor(mapStreamErrors))

	s := &Server{grpc: grpc.NewServer(options...), edge: e, endStreams: endStreams}
	pb.RegisterRegistryServiceServer(s, &service{Backend: config.Backend, metrics: config.Metrics, replies: replies})
	grpc_health_v1.RegisterHealthServer(s, config.Health)
	reflection.Register(s)
	return s
}

// RegisterService implements [grpc.ServiceRegistrar]. The service's methods are denied to all until
// [roleOf] lists them.
func (s *Server) RegisterService(desc *grpc.ServiceDesc, implementation any) {
	s.grpc.RegisterService(s.edge.guard(*desc), implementation)
}

// GetServiceInfo lists the services, for reflection.
func (s *Server) GetServiceInfo() map[string]grpc.ServiceInfo { return s.grpc.GetServiceInfo() }

// Serve takes calls until the server is drained or stopped.
func (s *Server) Serve(listener net.Listener) error {
	return s.grpc.Serve(recordingListener{listener, &s.edge.connections})
}

// Drain takes no more calls, ends the watches, and waits for the other calls to finish.
func (s *Server) Drain() {
	s.endStreams()
	s.grpc.GracefulStop()
}

// Stop ends all calls at once.
func (s *Server) Stop() { s.grpc.Stop() }

// Package grpcapi is the gRPC transport: it turns messages into use cases, and errors into statuses.
package grpcapi

import (
	"context"
	"crypto/tls"
	"log/slog"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/daemon/metrics"
	"github.com/streamschema/registry/internal/registry"
	"github.com/streamschema/registry/internal/text/document"
)

// maxRequestBytes lets a text just over the limit in, to be refused by name and not by gRPC.
const maxRequestBytes = document.MaxBytes + 1<<20

type service struct {
	pb.UnimplementedRegistryServiceServer
	registry *registry.Registry
	tokens   *auth.Tokens
	metrics  *metrics.Metrics
	replies  replies
}

// Config is what a server is made of. Tokens and TLS may be nil.
type Config struct {
	Registry *registry.Registry
	Health   grpc_health_v1.HealthServer
	Tokens   *auth.Tokens
	TLS      *tls.Config
	Metrics  *metrics.Metrics
	Log      *slog.Logger
	// ReplyBytes bounds the replies that are kept to be sent again.
	ReplyBytes uint64
}

// Server is a gRPC server with the registry's service, health checking and reflection.
type Server struct {
	*grpc.Server
	endStreams context.CancelFunc
}

// New returns a server.
func New(config Config) *Server {
	draining, endStreams := context.WithCancel(context.Background())
	e := &edge{Config: config, draining: draining}
	options := []grpc.ServerOption{
		grpc.MaxRecvMsgSize(maxRequestBytes),
		grpc.NumStreamWorkers(64), // whose stacks have grown already, as a new goroutine's must on each call
		grpc.ForceServerCodecV2(newCodec()),
		grpc.StreamInterceptor(e.stream),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
	}
	if config.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(config.TLS)))
	}
	server := grpc.NewServer(options...)
	server.RegisterService(e.guard(pb.RegistryService_ServiceDesc), &service{
		registry: config.Registry, tokens: config.Tokens, metrics: config.Metrics, replies: newReplies(config.ReplyBytes),
	})
	grpc_health_v1.RegisterHealthServer(server, config.Health)
	reflection.Register(server)
	return &Server{server, endStreams}
}

// Drain takes no more calls, ends the watches, and waits for the other calls to finish.
func (s *Server) Drain() {
	s.endStreams()
	s.GracefulStop()
}

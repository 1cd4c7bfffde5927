package daemon

import (
	"context"
	"io"
	"net/http"
	"time"

	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/feed"
)

// readiness reports, over gRPC and HTTP, whether the server can reach its database.
type readiness struct {
	feed *feed.Feed
	grpc *health.Server
}

func newReadiness(f *feed.Feed) *readiness {
	r := &readiness{f, health.NewServer()}
	r.publish()
	return r
}

func (r *readiness) run(ctx context.Context) {
	tick := time.NewTicker(100 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			r.publish()
		case <-ctx.Done():
			return
		}
	}
}

func (r *readiness) publish() {
	status := grpc_health_v1.HealthCheckResponse_SERVING
	if r.feed.Err() != nil {
		status = grpc_health_v1.HealthCheckResponse_NOT_SERVING
	}
	r.grpc.SetServingStatus("", status)
	r.grpc.SetServingStatus(pb.RegistryService_ServiceDesc.ServiceName, status)
}

// alive answers even in an outage: a restart cannot bring a database back, and would lose the caches.
func alive(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }

func (r *readiness) route(mux *http.ServeMux) {
	mux.HandleFunc("GET /healthz", alive)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if r.feed.Err() != nil {
			http.Error(w, "the database is unavailable", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
}

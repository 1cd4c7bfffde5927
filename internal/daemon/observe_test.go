package daemon_test

import (
	"context"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

// get returns the status and the body of a reply.
func get(t *testing.T, addr, path string) (int, string) {
	t.Helper()
	response, err := http.DefaultClient.Do(must.Get(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+addr+path, nil))(t))
	must.Do(t, err)
	defer response.Body.Close()
	return response.StatusCode, string(must.Get(io.ReadAll(response.Body))(t))
}

func TestHTTPRequestsAreCountedByRoute(t *testing.T) {
	server := servertest.Start(t, dbtest.SQLite(t))
	for _, path := range []string{"/ui/streams/secret", "/subjects/secret-value/versions", "/subjects", "/secret"} {
		get(t, server.HTTPAddr, path)
	}
	_, metrics := get(t, server.HTTPAddr, "/metrics")
	for _, want := range []string{
		`registry_http_requests_total{code="404",route="GET /ui/streams/{stream}"} 1`,
		`registry_http_requests_total{code="404",route="GET /subjects/{subject}/versions"} 1`,
		`registry_http_request_duration_seconds_count{route="GET /subjects"} 1`,
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("no %s", want)
		}
	}
	if strings.Contains(metrics, "secret") {
		t.Error("a label holds a user's text")
	}
}

// A spanCollector keeps the text of the spans that it is sent, by trace.
type spanCollector struct {
	collector.UnimplementedTraceServiceServer
	mu      sync.Mutex
	byTrace map[string]string
}

func (c *spanCollector) Export(_ context.Context, req *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range req.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				c.byTrace[hex.EncodeToString(span.GetTraceId())] += span.String()
			}
		}
	}
	return &collector.ExportTraceServiceResponse{}, nil
}

func TestACallersTraceReachesPostgres(t *testing.T) {
	spans, receiver := &spanCollector{byTrace: map[string]string{}}, grpc.NewServer()
	collector.RegisterTraceServiceServer(receiver, spans)
	listener := must.Get(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	go func() { _ = receiver.Serve(listener) }()
	defer receiver.Stop()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+listener.Addr().String())
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")

	const trace = "0123456789abcdef0123456789abcdef"
	server := servertest.Start(t, dbtest.Postgres(t))
	ctx := metadata.AppendToOutgoingContext(t.Context(), "traceparent", "00-"+trace+"-0123456789abcdef-01")
	must.Get(server.CreateStream(ctx, &pb.CreateStreamRequest{Stream: "secret", Body: &pb.CreateStreamRequest_SchemaJson{SchemaJson: "{}"}}))(t)
	server.Stop()

	spans.mu.Lock()
	defer spans.mu.Unlock()
	got := spans.byTrace[trace]
	if !strings.Contains(got, "RegistryService/CreateStream") || !strings.Contains(got, "INSERT INTO events") || strings.Contains(got, "secret") {
		t.Errorf("the trace has %s", got)
	}
	if len(spans.byTrace) != 1 {
		t.Errorf("%d traces, though the poll should make none", len(spans.byTrace))
	}
}

package daemon

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/api"
	"github.com/streamschema/registry/internal/daemon/metrics"
	"github.com/streamschema/registry/internal/load"
	"github.com/streamschema/registry/internal/pipeline/proxy"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/registry/fault"
)

// ProxyConfig says how to stand in front of another registry.
type ProxyConfig struct {
	Serving
	Addr     string
	Upstream *upstream.Registry
	Gate     *client.Client
	Observe  bool
}

// Proxy is a proxy process, which serves from the moment that it is open.
type Proxy struct {
	config   ProxyConfig
	listener net.Listener
	http     *httpServer
	gate     *proxy.Proxy
}

// OpenProxy starts to serve. [Proxy.Run] stops it.
func OpenProxy(ctx context.Context, config ProxyConfig) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Addr)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	measures := metrics.NewProxy()
	gate := proxy.New(proxy.Config{Upstream: config.Upstream, Gate: config.Gate, Observe: config.Observe, ReadBody: readProxied, Count: measures.Wrote, Log: config.Log})
	p := &Proxy{config, listener, startHTTP(listener, config.Serving), gate}
	p.http.routes.Store(new(config.routes(gate, measures)))
	return p, nil
}

func (c ProxyConfig) routes(gate *proxy.Proxy, measures *metrics.Proxy) http.Handler {
	proxied := c.requireCertificate(api.Backend{Limiter: load.NewLimiter()}.Limit(gate))
	measured := c.requireCertificate(measures)
	// A ServeMux would redirect a path that is not clean, and the upstream may take it as it is.
	return measures.Instrument(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch route := r.Method + " " + r.URL.Path; route {
		case "GET /healthz", "GET /readyz": // it is of use even while the gate is down
			r.Pattern = route
			alive(w, r)
		case "GET /metrics":
			r.Pattern = route
			measured.ServeHTTP(w, r)
		default:
			proxied.ServeHTTP(w, r)
		}
	}))
}

func readProxied(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	body, err := api.ReadBody(w, r, limit)
	if fault.HasCode(err, fault.InvalidArgument) {
		return nil, &proxy.RequestError{Message: err.Error()}
	}
	return body, err
}

// Addr returns the address that the proxy listens on.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Run serves until ctx ends, and then lets the requests in flight finish.
func (p *Proxy) Run(ctx context.Context) error {
	p.config.Log.Info("proxying", "listen", p.Addr(), "upstream", p.config.Upstream.URL.String(), "observe", p.config.Observe)
	go p.gate.WarnOfVeto(ctx)
	go limitMemory(ctx, DefaultCacheBytes) // a proxy has no --cache-size, and gets a default server's limit
	select {
	case err := <-p.http.stopped:
		return err
	case <-ctx.Done():
	}
	p.config.Log.Info("shutting down")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), gracePeriod)
	defer cancel()
	_ = p.http.Shutdown(ctx) // what is left after that is cut off
	return errors.Join(p.http.Close(), <-p.http.stopped)
}

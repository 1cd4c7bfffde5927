package daemon

import (
	"crypto/tls"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/streamschema/registry/internal/api"
	"github.com/streamschema/registry/internal/api/confluent"
	"github.com/streamschema/registry/internal/api/console"
	"github.com/streamschema/registry/internal/daemon/metrics"
)

// serveHTTP sets up the HTTP server and its routes.
func (d *Daemon) serveHTTP(config Config, backend api.Backend, measures *metrics.Metrics) {
	pages, kafka := console.New(backend), confluent.New(backend)
	if !backend.Authenticator.Required() {
		pages = config.requireHost(pages)
		// Where others are meant to come, Kafka clients may know the server by any name.
		if !config.AllowAnonymous {
			kafka = config.requireHost(kafka)
		}
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", measures)
	routes.Handle(console.Root, pages)
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" && strings.Contains(r.Header.Get("Accept"), "text/html") {
			http.Redirect(w, r, console.Root, http.StatusFound)
			return
		}
		kafka.ServeHTTP(w, r)
	})

	var handler http.Handler = routes
	if config.TLS != nil {
		settings := config.TLS.Clone()
		if settings.ClientAuth == tls.RequireAndVerifyClientCert {
			// Probes have no certificate, so it is demanded by route and not in the handshake.
			settings.ClientAuth = tls.VerifyClientCertIfGiven
			handler = requireCertificate(routes)
		}
		d.httpListener = tls.NewListener(d.httpListener, settings)
	}
	mux := http.NewServeMux()
	mux.Handle("/", handler)
	d.health.route(mux)
	d.http = &http.Server{
		Handler: measures.Instrument(mux), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(d.log.Handler(), slog.LevelDebug),
	}
}

// requireHost keeps a web page from reading the registry through a name of its own that it has
// pointed at this machine. With access control there is no need, as the page would have no token.
func (c Config) requireHost(next http.Handler) http.Handler {
	hostOf := func(addr string) string { return strings.ToLower((&url.URL{Host: addr}).Hostname()) }
	known := []string{"localhost", "127.0.0.1", "::1", hostOf(c.HTTPAddr)}
	for _, host := range c.HTTPHosts {
		known = append(known, hostOf(host))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !slices.Contains(known, hostOf(r.Host)) {
			http.Error(w, "the server does not go by this name; start it with --http-host NAME, or with --auth", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func requireCertificate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.TLS == nil || len(r.TLS.VerifiedChains) == 0 {
			http.Error(w, "a client certificate is required", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

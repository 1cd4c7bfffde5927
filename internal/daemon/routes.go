package daemon

import (
	"crypto/tls"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/api"
	"github.com/streamschema/registry/internal/api/confluent"
	"github.com/streamschema/registry/internal/api/console"
	"github.com/streamschema/registry/internal/daemon/metrics"
)

// routes returns all that the HTTP port serves.
func routes(config Config, backend api.Backend, measures *metrics.Metrics, health *readiness) http.Handler {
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

	mux := http.NewServeMux()
	mux.Handle("/", config.requireCertificate(routes))
	health.route(mux)
	return mux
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
			http.Error(w, "the server does not go by this name; start it with --http-host NAME, or with --auth or --oidc", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// requireCertificate demands a client's certificate, if the settings ask for one.
func (s Serving) requireCertificate(next http.Handler) http.Handler {
	if s.TLS == nil || s.TLS.ClientAuth != tls.RequireAndVerifyClientCert {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.TLS == nil || len(r.TLS.VerifiedChains) == 0 {
			http.Error(w, "a client certificate is required", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

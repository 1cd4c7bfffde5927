package daemon

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// An httpServer serves from the moment that its port is open, so that a long migration is not
// taken for a dead process.
type httpServer struct {
	http.Server
	// routes has only /healthz until the database is open.
	routes  atomic.Pointer[http.Handler]
	maxAge  time.Duration
	stopped chan error
}

type connectedAtKey struct{}

func startHTTP(listener net.Listener, config Serving) *httpServer {
	s := &httpServer{maxAge: config.MaxConnectionAge, stopped: make(chan error, 1)}
	s.routes.Store(new(whileStarting()))
	s.Server = http.Server{
		Handler: s, MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(config.Log.Handler(), slog.LevelDebug),
		ConnContext: func(ctx context.Context, _ net.Conn) context.Context {
			return context.WithValue(ctx, connectedAtKey{}, time.Now())
		},
	}
	if config.TLS != nil {
		settings := config.TLS.Clone()
		if settings.ClientAuth == tls.RequireAndVerifyClientCert {
			// Probes have no certificate, so it is demanded by route and not in the handshake.
			settings.ClientAuth = tls.VerifyClientCertIfGiven
		}
		listener = tls.NewListener(listener, settings)
	}
	go func() { s.stopped <- unless(s.Serve(listener), http.ErrServerClosed) }()
	return s
}

func (s *httpServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	connectedAt, _ := r.Context().Value(connectedAtKey{}).(time.Time)
	if s.maxAge > 0 && time.Since(connectedAt) > s.maxAge {
		w.Header().Set("Connection", "close")
	}
	routes := *s.routes.Load()
	routes.ServeHTTP(w, r)
}

func whileStarting() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", alive)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the server is starting", http.StatusServiceUnavailable)
	})
	return mux
}

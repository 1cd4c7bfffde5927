package certs

import (
	"crypto/tls"
	"log/slog"
	"sync"
	"time"
)

const renewalInterval = time.Minute

// A renewer holds a server's certificate, and replaces it when its files change.
type renewer struct {
	certFile, keyFile string
	log               *slog.Logger

	mu       sync.Mutex
	pair     *tls.Certificate
	lastRead time.Time
	// failure is the error of the last read, or empty if it succeeded.
	failure string
}

// certificate returns the certificate for a handshake.
func (r *renewer) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.lastRead) >= renewalInterval {
		r.renew()
	}
	return r.pair, nil
}

// renew reads the files again. A failure is logged once, however long it lasts.
func (r *renewer) renew() {
	r.lastRead = time.Now()
	pair, err := readPair(r.certFile, r.keyFile)
	switch {
	case err == nil:
		r.pair = pair
		r.failure = ""
	case err.Error() != r.failure:
		r.failure = err.Error()
		r.log.Error("the certificate cannot be renewed, so the previous one stays in use", "error", err)
	}
}

// Package certs turns PEM files into TLS settings.
package certs

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"
)

// Client returns a client's settings. Without caFile it trusts the system's authorities, and
// without the other two it shows no certificate.
func Client(caFile, certFile, keyFile string) (config *tls.Config, err error) {
	config = &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile != "" {
		if config.RootCAs, err = readPool(caFile); err != nil {
			return nil, err
		}
	}
	if certFile != "" || keyFile != "" {
		pair, err := readPair(certFile, keyFile)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{*pair}
	}
	return config, nil
}

func readPair(certFile, keyFile string) (*tls.Certificate, error) {
	if certFile == "" || keyFile == "" {
		return nil, errors.New("a certificate and its key must be given together")
	}
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("read the certificate %s: %w", certFile, err)
	}
	return &pair, nil
}

func readPool(file string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return pool, nil
}

// Server returns a server's settings. With clientCAFile, clients must show a certificate that it
// vouches for. The server's own certificate is read again at most once a minute, so that it can be
// renewed. If that fails, the server logs why and keeps the certificate that it has.
func Server(certFile, keyFile, clientCAFile string, log *slog.Logger) (*tls.Config, error) {
	pair, err := readPair(certFile, keyFile)
	if err != nil {
		return nil, err
	}
	r := &renewer{certFile: certFile, keyFile: keyFile, log: log, pair: pair, lastRead: time.Now()}
	config := &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: r.certificate}
	if clientCAFile != "" {
		config.ClientAuth = tls.RequireAndVerifyClientCert
		if config.ClientCAs, err = readPool(clientCAFile); err != nil {
			return nil, err
		}
	}
	return config, nil
}

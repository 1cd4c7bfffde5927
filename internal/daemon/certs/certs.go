// Package certs turns PEM files into TLS settings.
package certs

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"sync"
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
// vouches for. The server's own certificate is read again every minute, so that it can be renewed.
func Server(certFile, keyFile, clientCAFile string) (*tls.Config, error) {
	pair, err := readPair(certFile, keyFile)
	if err != nil {
		return nil, err
	}
	var (
		mu   sync.Mutex
		read = time.Now()
	)
	config := &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(read) > time.Minute {
			if renewed, err := readPair(certFile, keyFile); err == nil { // else it may be half written
				pair, read = renewed, time.Now()
			}
		}
		return pair, nil
	}}
	if clientCAFile != "" {
		config.ClientAuth = tls.RequireAndVerifyClientCert
		if config.ClientCAs, err = readPool(clientCAFile); err != nil {
			return nil, err
		}
	}
	return config, nil
}

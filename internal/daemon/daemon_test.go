package daemon_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/daemon/certs"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
	"github.com/streamschema/registry/internal/testkit/servertest"
)

func TestAnOpenAddressNeedsAccessControl(t *testing.T) {
	for _, addrs := range [][2]string{{":0", "127.0.0.1:0"}, {"127.0.0.1:0", "0.0.0.0:0"}} {
		if _, err := daemon.Open(t.Context(), daemon.Config{Database: dbtest.SQLite(t), GRPCAddr: addrs[0], HTTPAddr: addrs[1]}); !errors.Is(err, daemon.ErrExposed) {
			t.Errorf("%v: err = %v", addrs, err)
		}
	}
}

// selfSigned returns a PEM file with a certificate for loopback and its key.
func selfSigned(t *testing.T) string {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	content := append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must.Get(x509.CreateCertificate(rand.Reader, template, template, must.Get(public, err)(t), private))(t)}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must.Get(x509.MarshalPKCS8PrivateKey(private))(t)})...)
	path := filepath.Join(t.TempDir(), "cert.pem")
	return must.Get(path, os.WriteFile(path, content, 0o600))(t)
}

func TestMutualTLS(t *testing.T) {
	own, trusted, stranger := selfSigned(t), selfSigned(t), selfSigned(t)
	server := servertest.Start(t, dbtest.SQLite(t), func(c *daemon.Config) {
		c.TLS = must.Get(certs.Server(own, own, trusted, slog.New(slog.DiscardHandler)))(t)
	})
	get := func(settings *tls.Config, path string) int {
		web := &http.Client{Transport: &http.Transport{TLSClientConfig: settings, DisableKeepAlives: true}}
		response, err := web.Do(must.Get(http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+server.HTTPAddr+path, nil))(t))
		if err != nil {
			return 0
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	for _, cert := range []string{trusted, stranger, ""} {
		settings := must.Get(certs.Client(own, cert, cert))(t)
		c := must.Get(client.New(server.GRPCAddr, client.WithTLS(settings)))(t)
		_, err := c.Schema(t.Context(), 1)
		_ = c.Close()
		if errors.Is(err, client.ErrNotFound) != (cert == trusted) || (get(settings, "/metrics") == http.StatusOK) != (cert == trusted) {
			t.Errorf("with the certificate %q: %v, %d", cert, err, get(settings, "/metrics"))
		}
	}
	if status := get(must.Get(certs.Client(own, "", ""))(t), "/readyz"); status != http.StatusOK {
		t.Errorf("a probe got %d", status)
	}
}

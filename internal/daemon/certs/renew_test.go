package certs_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/streamschema/registry/internal/daemon/certs"
	"github.com/streamschema/registry/internal/testkit/must"
)

// A fixture is a server's TLS settings, with its files and its log. It starts with a certificate
// named "first".
type fixture struct {
	t                 *testing.T
	certFile, keyFile string
	config            *tls.Config
	log               strings.Builder
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	dir := t.TempDir()
	f := &fixture{t: t, certFile: filepath.Join(dir, "cert.pem"), keyFile: filepath.Join(dir, "key.pem")}
	f.issue("first")
	f.config = must.Get(certs.Server(f.certFile, f.keyFile, "", slog.New(slog.NewTextHandler(&f.log, nil))))(t)
	return f
}

// issue writes a new key, and a certificate for it with this name.
func (f *fixture) issue(name string) {
	f.t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must.Do(f.t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}}
	cert := must.Get(x509.CreateCertificate(rand.Reader, template, template, public, private))(f.t)
	key := must.Get(x509.MarshalPKCS8PrivateKey(private))(f.t)
	must.Do(f.t, os.WriteFile(f.certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600))
	must.Do(f.t, os.WriteFile(f.keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
}

// after advances the fake clock, and then checks which certificate a handshake gets and how many
// failures have been logged so far.
func (f *fixture) after(wait time.Duration, wantName string, wantFailures int) {
	f.t.Helper()
	time.Sleep(wait)
	name := must.Get(f.config.GetCertificate(&tls.ClientHelloInfo{}))(f.t).Leaf.Subject.CommonName
	failures := strings.Count(f.log.String(), "cannot be renewed")
	if name != wantName || failures != wantFailures {
		f.t.Fatalf("got %s and %d failures, want %s and %d; the log:\n%s", name, failures, wantName, wantFailures, &f.log)
	}
}

func TestACertificateIsRenewedAfterAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.issue("second")
		f.after(59*time.Second, "first", 0)
		f.after(time.Second, "second", 0)
		f.issue("third")
		f.after(59*time.Second, "second", 0)
		f.after(time.Second, "third", 0)
	})
}

func TestAFailedRenewalIsLoggedOnceAndKeepsTheCertificate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		must.Do(t, os.WriteFile(f.keyFile, []byte("half a key"), 0o600))
		f.after(time.Minute, "first", 1)
		f.after(time.Minute, "first", 1)
		if !strings.Contains(f.log.String(), f.certFile) {
			t.Errorf("the log does not name the file: %s", &f.log)
		}

		// Another cause is another failure.
		must.Do(t, os.Remove(f.keyFile))
		f.after(time.Minute, "first", 2)

		// The files are not read at every handshake while they are broken.
		f.issue("second")
		f.after(time.Second, "first", 2)
		f.after(time.Minute, "second", 2)

		// After a success, the same cause is logged again.
		must.Do(t, os.Remove(f.keyFile))
		f.after(time.Minute, "second", 3)
	})
}

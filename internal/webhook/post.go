package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"
)

// maxReplyBytes bounds a reply's headers, and how much of its body is read so that the connection can be used again.
const maxReplyBytes = 64 << 10

// transport is called without an [http.Client], which is what would follow redirects.
var transport = &http.Transport{
	Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, DisableCompression: true,
	MaxResponseHeaderBytes: maxReplyBytes, TLSHandshakeTimeout: time.Minute, IdleConnTimeout: time.Minute,
	// Without pings, every later post would be sent over an HTTP/2 connection that has died silently.
	HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
}

// post makes one attempt. Its error has no part of the URL or of the reply's text. With an error,
// retryAfter is how long the receiver asks to be left alone.
func (h Hook) post(ctx context.Context, n notice) (retryAfter time.Duration, err error) {
	body, header, err := h.format.encode(n)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, h.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url, bytes.NewReader(body))
	if err != nil {
		return 0, withoutAddress(err)
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return 0, withoutAddress(err)
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, maxReplyBytes)
	switch reply.StatusCode / 100 {
	case 2:
		return 0, nil
	case 3:
		return 0, fmt.Errorf("the receiver answered %d, and no redirect is followed", reply.StatusCode)
	}
	seconds, _ := strconv.ParseUint(reply.Header.Get("Retry-After"), 10, 16)
	return time.Duration(seconds) * time.Second, fmt.Errorf("the receiver answered %d", reply.StatusCode)
}

// withoutAddress says why a post failed, in words of our own: the library's name the host, which may be the secret.
func withoutAddress(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the receiver's name could not be resolved")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the receiver's certificate is not trusted, has expired, or is for another name")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the receiver did not answer in time")
	}
	return errors.New("the connection ended without a valid reply")
}

// Package upstream calls another registry through Confluent's API.
package upstream

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
)

// MediaType is that of the API's requests and replies.
const MediaType = "application/vnd.schemaregistry.v1+json"

// maxReplyBytes leaves room for a list of all subjects, or a schema of the largest size.
const maxReplyBytes = 2 * document.MaxBytes

// Registry is where another registry is, and how to reach it.
type Registry struct {
	// URL has no user or password.
	URL       *url.URL
	Transport http.RoundTripper
}

// IsURL reports whether some text is meant as a registry's URL.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "http://") || strings.HasPrefix(location, "https://")
}

// Options say how to reach a registry.
type Options struct {
	// TLS trusts the system's authorities if it is nil.
	TLS *tls.Config
	// AllowCleartext lets credentials go to an http:// URL beyond loopback.
	AllowCleartext bool
}

// Open returns the registry at a URL, and the user and password in that, if any. No error repeats the URL.
func Open(location string, options Options) (*Registry, *url.Userinfo, error) {
	parsed, err := url.Parse(location)
	// An @ after the host is the rest of a password that was not encoded.
	if err != nil || !IsURL(location) || parsed.Hostname() == "" || strings.ContainsAny(location, "?#") || strings.Contains(parsed.Path, "@") {
		return nil, nil, errors.New("the registry's URL is not valid: give http:// or https://, a host and at most a path, and percent-encode any password")
	}
	user := parsed.User
	parsed.User = nil
	standard, _ := http.DefaultTransport.(*http.Transport)
	transport := standard.Clone()
	transport.TLSClientConfig = options.TLS
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	transport.DisableCompression = true // or it would ask for gzip on behalf of a caller who did not
	if options.AllowCleartext {
		return &Registry{parsed, transport}, user, nil
	}
	return &Registry{parsed, credentialGuard{transport}}, user, nil
}

// Caller calls a registry with someone's credentials.
type Caller struct {
	registry *Registry
	header   http.Header
	// prefix comes before each path. It is escaped.
	prefix string
}

// Under returns the caller for a registry that serves Confluent's API under a path, which is escaped already.
func (c Caller) Under(prefix string) Caller {
	c.prefix = prefix
	return c
}

// As returns a caller who sends these headers, which hold any credentials, with each request.
func (r *Registry) As(header http.Header) Caller {
	header = header.Clone()
	for _, name := range []string{"Accept-Encoding", "Connection", "Content-Encoding", "Expect", "Keep-Alive", "Proxy-Authorization", "Te", "Upgrade"} {
		header.Del(name)
	}
	return Caller{registry: r, header: header}
}

// AsUser returns a caller who sends a user and password as basic authentication, or none for nil.
func (r *Registry) AsUser(user *url.Userinfo) Caller {
	request := http.Request{Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return Caller{registry: r, header: request.Header}
}

// Reply is a whole answer of the registry's.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// RefusedError is an answer that does not say OK.
type RefusedError struct{ *Reply }

func (r RefusedError) Error() string {
	var failure struct {
		Message string `json:"message"`
	}
	_ = json.Unmarshal(r.Body, &failure) // without one, the status says enough
	return strings.TrimSuffix(fmt.Sprintf("the other registry answered %d %s: %s", r.Status, http.StatusText(r.Status), text.Shorten(failure.Message, 500)), ": ")
}

// HasStatus reports whether an error is an answer with one of some statuses.
func HasStatus(err error, statuses ...int) bool {
	refused, ok := errors.AsType[RefusedError](err)
	return ok && slices.Contains(statuses, refused.Status)
}

// ErrUnreachable marks a call that got no answer which can be read.
var ErrUnreachable = errors.New("the other registry gave no usable answer")

// send makes a request, and follows no redirect. The path is escaped already.
func (c Caller) send(ctx context.Context, method, path, query string, body []byte) (*Reply, error) {
	target := strings.TrimSuffix(c.registry.URL.String(), "/") + c.prefix + strings.TrimSuffix(path+"?"+query, "?")
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = c.header.Clone()
	if body != nil && request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", MediaType)
	}
	response, err := c.registry.Transport.RoundTrip(request)
	if errors.Is(err, ErrCleartext) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	defer response.Body.Close()
	reply := &Reply{Status: response.StatusCode, Header: response.Header}
	if reply.Body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReplyBytes)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	if reply.Status/100 != 2 {
		return nil, RefusedError{reply}
	}
	return reply, nil
}

// ask makes a request, and reads its answer. That is nil if the registry says that there is no such thing.
func ask[Answer any](ctx context.Context, c Caller, method, path, query string, body []byte) (*Answer, error) {
	reply, err := c.send(ctx, method, path, query, body)
	if HasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	answer := new(Answer)
	if err := json.Unmarshal(reply.Body, answer); err != nil {
		return nil, fmt.Errorf("%w: it does not speak Confluent's API at %s", ErrUnreachable, c.registry.URL)
	}
	return answer, nil
}

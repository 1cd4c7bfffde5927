// Package proxy puts the gate in front of another registry, which keeps its ids and its texts. A client
// gets an id only when both the gate and that registry, the upstream, have accepted its schema.
//
// The proxy keeps no state that matters, and is an ordinary client of the gate.
package proxy

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"time"

	"github.com/go-json-experiment/json"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/pipeline/upstream"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/internal/text/document"
)

const (
	// registrationTime bounds all the calls of one registration.
	registrationTime = 50 * time.Second
	// remembered is how many things of each kind a proxy remembers.
	remembered = 10_000
)

// Config says how to stand in front of a registry.
type Config struct {
	Upstream *upstream.Registry
	Gate     *client.Client
	// Observe refuses nothing, and only reports what it would have. A respelled key still gets the epoch's id.
	Observe bool
	// ReadBody returns a request's body of up to limit bytes, once there is room to work on it.
	ReadBody func(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error)
	// Count records the outcome of a write. Neither argument is a user's text, so both can be labels of a metric.
	Count func(outcome, reason string)
	Log   *slog.Logger
}

// Proxy is the handler of all that a producer sends to its registry.
type Proxy struct {
	Config
	passOn *httputil.ReverseProxy
	turns  turns
	// logged has what has been logged or noted, envelopes whether each topic's last value had one, and
	// refusals the schemas that were refused. Forgetting any of these costs only a repeat.
	logged    *lru.Cache[result, struct{}]
	envelopes *lru.Cache[string, bool]
	refusals  *lru.Cache[[sha256.Size]byte, *repeats]
}

// New returns a proxy.
func New(config Config) *Proxy {
	p := &Proxy{Config: config}
	// These fail only for a size of 0.
	p.logged, _ = lru.New[result, struct{}](remembered)
	p.envelopes, _ = lru.New[string, bool](remembered)
	p.refusals, _ = lru.New[[sha256.Size]byte, *repeats](remembered)
	p.passOn = &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(config.Upstream.URL) },
		Transport: config.Upstream.Transport,
		ErrorLog:  slog.NewLogLogger(config.Log.Handler(), slog.LevelDebug),
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			p.fail(w, r, fmt.Errorf("%w: %w", upstream.ErrUnreachable, err))
		},
	}
	return p
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set(upstream.ProxyHeader, "1")
	target := routeOf(r)
	r.Pattern = string(target.kind) // for the metrics
	switch target.kind {
	case registrationRoute, keyLookUpRoute, latestKeyRoute, otherKeyRoute:
		p.serveCall(w, r, target)
		return
	case indirectWriteRoute:
		why := &refusal{rule: "INDIRECT_WRITE", message: "this request can make a version that the gate has not seen", advice: "Register the schema under its subject"}
		p.report(result{outcome: refused, reason: why.rule, subject: target.subject})
		if !p.Observe {
			p.fail(w, r, why)
			return
		}
	case otherWriteRoute:
		p.report(result{outcome: ungated, reason: target.reason, subject: target.subject})
	case readRoute:
	}
	p.passOn.ServeHTTP(w, r)
}

func (p *Proxy) serveCall(w http.ResponseWriter, r *http.Request, target route) {
	body, err := p.ReadBody(w, r, document.MaxBytes)
	if err != nil {
		p.fail(w, r, err)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), registrationTime)
	defer cancel()
	c := &call{
		Proxy: p, route: target, caller: p.Upstream.As(r.Header).Under(target.prefix),
		gate:    gate{client: p.Gate, log: p.Log, topic: target.topic, subject: target.subject},
		request: upstream.Registration{Subject: target.subject, Query: r.URL.RawQuery, Body: body},
	}
	switch reply, err := c.answer(ctx); {
	case err != nil:
		p.fail(w, r, err)
	case reply != nil:
		relay(w, reply)
	default:
		r.Body = io.NopCloser(bytes.NewReader(body))
		p.passOn.ServeHTTP(w, r)
	}
}

// relay gives the caller an answer of the upstream's.
func relay(w http.ResponseWriter, reply *upstream.Reply) {
	for name, values := range reply.Header {
		if name != "Connection" && name != "Keep-Alive" {
			w.Header()[name] = values
		}
	}
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // it fails only if the client has gone
}

// RequestError is a fault in how a request was sent, which [Config.ReadBody] may return.
type RequestError struct{ Message string }

func (e *RequestError) Error() string { return e.Message }

// fail answers with an error, in the shape that Confluent's clients expect. Only a failure that a retry may
// cure gets a 5xx.
func (p *Proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	if refused, ok := errors.AsType[upstream.RefusedError](err); ok {
		relay(w, refused.Reply)
		return
	}
	status, code, message := http.StatusServiceUnavailable, 50003, "The gate cannot judge the schema now; try again"
	if refused, ok := errors.AsType[*refusal](err); ok {
		status, code, message = http.StatusConflict, http.StatusConflict, refused.Error()
	} else if malformed, ok := errors.AsType[*RequestError](err); ok {
		status, code, message = http.StatusUnprocessableEntity, 42201, malformed.Message
	} else if r.Context().Err() == nil {
		p.Log.Warn("a request failed", "path", text.Shorten(r.URL.Path, 300), "error", err)
	}
	if errors.Is(err, upstream.ErrCleartext) {
		status, code, message = http.StatusForbidden, 40301, "The proxy sent nothing on, as "+upstream.ErrCleartext.Error()
	} else if errors.Is(err, upstream.ErrUnreachable) {
		message = "The registry behind this proxy gave no usable answer; try again"
	}
	w.Header().Set("Content-Type", upstream.MediaType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, struct {
		Code    int    `json:"error_code"`
		Message string `json:"message"`
	}{code, text.Printable(message)})
}

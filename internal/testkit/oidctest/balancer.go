package oidctest

import (
	"net/http/httptest"
	"net/http/httputil"
	"sync/atomic"
	"testing"
)

// A balancer stands in front of a test's servers. The redirect URL must be in their configuration
// before they have ports, so it names the balancer.
type balancer struct {
	url   string
	addrs atomic.Pointer[[]string]
	turn  atomic.Uint32
}

func startBalancer(tb testing.TB) *balancer {
	tb.Helper()
	b := &balancer{}
	server := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		addrs := *b.addrs.Load()
		r.Out.URL.Scheme = "http"
		r.Out.URL.Host = addrs[int(b.turn.Add(1))%len(addrs)]
	}})
	tb.Cleanup(server.Close)
	b.url = server.URL
	return b
}

package metrics

import "github.com/prometheus/client_golang/prometheus"

// Proxy has the metrics of one proxy. As a handler, it serves them.
type Proxy struct {
	process
	writes *prometheus.CounterVec
}

// NewProxy returns a proxy's metrics.
func NewProxy() *Proxy {
	shared, ours := newProcess()
	writes := prometheus.CounterOpts{Name: "proxy_writes_total", Help: "Writes that came to the proxy, by what came of them."}
	return &Proxy{shared, ours.NewCounterVec(writes, []string{"outcome", "reason"})}
}

// Wrote records what came of a write.
func (p *Proxy) Wrote(outcome, reason string) { p.writes.WithLabelValues(outcome, reason).Inc() }

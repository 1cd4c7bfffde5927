// Package metrics measures a server for Prometheus. No label holds a user's text.
package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/streamschema/registry/internal/feed"
	"github.com/streamschema/registry/internal/store"
)

// Metrics are those of one server. As a handler, it serves them.
type Metrics struct {
	process
	calls, refusals *prometheus.CounterVec
	durations       *prometheus.HistogramVec
	watchers        prometheus.Gauge
	factory         promauto.Factory
}

// New returns the metrics of a server with this store and feed.
func New(s *store.Store, f *feed.Feed) *Metrics {
	shared, ours := newProcess()
	gauge := func(name, help string, value func() float64) {
		ours.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
	}
	counter := func(name, help string, value func() float64) {
		ours.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, value)
	}
	gauge("feed_lag_seconds", "The most by which memory may be behind the database.", func() float64 { return f.Stats().Lag.Seconds() })
	gauge("feed_revision", "The last event that memory reflects.", func() float64 { return float64(f.Stats().Revision) })
	gauge("cache_bytes", "The estimated size of the cached schemas.", func() float64 { return float64(f.Stats().Bytes) })
	counter("cache_hits_total", "Schemas found in memory.", func() float64 { return float64(f.Stats().Hits) })
	counter("cache_misses_total", "Schemas not found in memory.", func() float64 { return float64(f.Stats().Misses) })
	gauge("pool_connections_in_use", "Database connections in use.", func() float64 { return float64(s.Pool().InUse) })
	gauge("pool_connections_idle", "Database connections that are open and idle.", func() float64 { return float64(s.Pool().Idle) })
	gauge("pool_connections_max", "The limit on database connections.", func() float64 { return float64(s.Pool().Max) })
	return &Metrics{
		process:  shared,
		factory:  ours,
		calls:    ours.NewCounterVec(prometheus.CounterOpts{Name: "calls_total", Help: "Finished gRPC calls."}, []string{"method", "code"}),
		refusals: ours.NewCounterVec(prometheus.CounterOpts{Name: "refusals_total", Help: "Calls refused, under each rule that refused them."}, []string{"rule"}),
		watchers: ours.NewGauge(prometheus.GaugeOpts{Name: "watchers", Help: "Open watches."}),
		durations: ours.NewHistogramVec(prometheus.HistogramOpts{
			Name: "call_duration_seconds", Help: "How long gRPC calls took.", Buckets: buckets,
		}, []string{"method"}),
	}
}

// Called records a finished call.
func (m *Metrics) Called(method, code string, took time.Duration) {
	m.calls.WithLabelValues(method, code).Inc()
	m.durations.WithLabelValues(method).Observe(took.Seconds())
}

// Refused records the rules that refused a call.
func (m *Metrics) Refused(rules []string) {
	for _, rule := range rules {
		m.refusals.WithLabelValues(rule).Inc()
	}
}

// Watching counts a watcher until done is called.
func (m *Metrics) Watching() (done func()) {
	m.watchers.Inc()
	return m.watchers.Dec
}

// Webhook measures the lag of a webhook, whose name is the operator's.
func (m *Metrics) Webhook(name string, lag func() time.Duration) {
	m.factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "webhook_lag_seconds", Help: "The age of the oldest event that a webhook has yet to take.", ConstLabels: prometheus.Labels{"webhook": name},
	}, func() float64 { return lag().Seconds() })
}

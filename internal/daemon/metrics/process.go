package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

var buckets = prometheus.ExponentialBuckets(0.0001, 4, 9)

// A process has the metrics that a server and a proxy share. As a handler, it serves all of them.
type process struct {
	http.Handler
	requests         *prometheus.CounterVec
	requestDurations *prometheus.HistogramVec
}

// newProcess also returns the factory of further metrics.
func newProcess() (process, promauto.Factory) {
	all := prometheus.NewRegistry()
	all.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	ours := promauto.With(prometheus.WrapRegistererWithPrefix("registry_", all))
	return process{
		Handler:  promhttp.HandlerFor(all, promhttp.HandlerOpts{}),
		requests: ours.NewCounterVec(prometheus.CounterOpts{Name: "http_requests_total", Help: "Finished HTTP requests."}, []string{"route", "code"}),
		requestDurations: ours.NewHistogramVec(prometheus.HistogramOpts{
			Name: "http_request_duration_seconds", Help: "How long HTTP requests took.", Buckets: buckets,
		}, []string{"route"}),
	}, ours
}

// Instrument measures a handler's requests, by the pattern of the innermost route that served each.
func (p process) Instrument(next http.Handler) http.Handler {
	route := promhttp.WithLabelFromRequest("route", func(r *http.Request) string { return r.Pattern })
	return promhttp.InstrumentHandlerCounter(p.requests, promhttp.InstrumentHandlerDuration(p.requestDurations, next, route), route)
}

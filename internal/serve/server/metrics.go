package server

import (
	"net/http"
	"regexp"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tenon/tenon/event"
)

// metrics count what this process has done since it started. No label holds a text of a user's or a model's.
type metrics struct {
	page                                             http.Handler
	requests, ended, lanes, proofs, tokens, webhooks *prometheus.CounterVec
	faults                                           *prometheus.CounterVec
	started, cost                                    prometheus.Counter
	requestSeconds                                   *prometheus.HistogramVec
	runSeconds                                       prometheus.Histogram
}

func newMetrics(d *dispatcher) *metrics {
	registry := prometheus.NewRegistry()
	liveHeap := collectors.WithGoCollectorRuntimeMetrics(collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile(liveHeapMetric)})
	registry.MustRegister(collectors.NewGoCollector(liveHeap), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "tenon_" + name + "_total", Help: help}, labels)
		registry.MustRegister(c)
		return c
	}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		h := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "tenon_" + name + "_seconds", Help: help, Buckets: buckets}, labels)
		registry.MustRegister(h)
		return h
	}
	gauge := func(name, help string, value func() int) {
		options := prometheus.GaugeOpts{Name: "tenon_runs_" + name, Help: help}
		registry.MustRegister(prometheus.NewGaugeFunc(options, func() float64 { return float64(value()) }))
	}
	gauge("active", "Runs that hold a place.", func() int { return d.counts().busy })
	gauge("queued", "Runs that wait for a place.", func() int { return d.counts().queued })
	gauge("parked", "Runs that wait for a person or for quota.", func() int { return d.counts().parked })
	return &metrics{
		page:           promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests:       counter("http_requests", "Requests answered.", "route", "code"),
		requestSeconds: histogram("http_request_duration", "Time to answer a request.", prometheus.DefBuckets, "route"),
		started:        counter("runs_started", "Runs started, those of loops too.").WithLabelValues(),
		ended:          counter("runs_ended", "Runs ended.", "status"),
		runSeconds:     histogram("run_duration", "Time that an ended run was at work.", prometheus.ExponentialBuckets(1, 3, 9)).WithLabelValues().(prometheus.Histogram),
		lanes:          counter("lanes_ended", "Lanes ended.", "status"),
		proofs:         counter("proofs", "Proofs made.", "verdict"),
		tokens:         counter("tokens", "Tokens billed.", "kind"),
		cost:           counter("cost_usd", "US dollars spent on models whose price is known.").WithLabelValues(),
		faults:         counter("model_faults", "Requests to a model that gave no reply.", "fault"),
		webhooks:       counter("webhook_attempts", "Attempts to deliver a webhook.", "delivered"),
	}
}

func (m *metrics) serve(w http.ResponseWriter, r *http.Request) error {
	m.page.ServeHTTP(w, r)
	return nil
}

func (m *metrics) timed(pattern string, next http.Handler) http.Handler {
	route := prometheus.Labels{"route": pattern}
	return promhttp.InstrumentHandlerCounter(m.requests.MustCurryWith(route), promhttp.InstrumentHandlerDuration(m.requestSeconds.MustCurryWith(route), next))
}

func (m *metrics) delivered(ok bool) { m.webhooks.WithLabelValues(strconv.FormatBool(ok)).Inc() }

func (m *metrics) count(e event.Event) {
	_, body := event.Unwrap(e.Body)
	switch b := body.(type) {
	case *event.RunStarted:
		m.started.Inc()
	case *event.RunEnded:
		m.ended.WithLabelValues(string(b.Status)).Inc()
		m.runSeconds.Observe(b.Receipt.Seconds)
	case *event.LaneEnded:
		m.lanes.WithLabelValues(string(b.Status)).Inc()
	case *event.ProofFinished:
		m.proofs.WithLabelValues(string(b.Proof.Verdict)).Inc()
	case *event.ModelReplied:
		m.charge(b.Usage, b.CostUSD)
	case *event.UsageReported:
		m.charge(&b.Usage, b.CostUSD)
	case *event.ModelFailed:
		m.faults.WithLabelValues(string(b.Fault)).Inc()
		m.charge(b.Usage, b.CostUSD)
	}
}

func (m *metrics) charge(usage *event.Usage, usd *float64) {
	if usd != nil {
		m.cost.Add(max(*usd, 0))
	}
	if usage != nil {
		for kind, tokens := range map[string]int64{"input": usage.Input, "cache_read": usage.CacheRead, "cache_write": usage.CacheWrite, "output": usage.Output} {
			m.tokens.WithLabelValues(kind).Add(float64(max(tokens, 0)))
		}
	}
}

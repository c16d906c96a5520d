// Package metrics measures an installation for Prometheus.
package metrics

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"github.com/runwall/runwall/schemas"
)

// ContentType is that of what Write writes.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

const (
	namespace = "runwall"
	// readTimeout bounds each figure that must be asked for, so that a part that hangs costs a scrape no more than that.
	readTimeout = 2 * time.Second
)

// Metrics holds the figures of one process.
type Metrics struct {
	registry *prometheus.Registry
	log      *slog.Logger
}

// New returns the figures of the process itself. Its methods add the others.
func New(log *slog.Logger) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry(), log: log}
	m.registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: namespace}))
	return m
}

// Gauge adds a figure that is read at each scrape. One that cannot be read is left out, and never shown as 0.
func (m *Metrics) Gauge(name, help string, read func(context.Context) (float64, error)) {
	desc := describe(name, help)
	m.registry.MustRegister(onScrape(func(out chan<- prometheus.Metric) {
		ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
		defer cancel()
		if value, err := read(ctx); err != nil {
			m.log.Warn("a metric cannot be read", "metric", name, "error", err)
		} else {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value)
		}
	}))
}

// onScrape is a collector that describes nothing beforehand, and so is not asked when it is registered.
type onScrape func(chan<- prometheus.Metric)

func (onScrape) Describe(chan<- *prometheus.Desc) {}

func (collect onScrape) Collect(out chan<- prometheus.Metric) { collect(out) }

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(namespace+"_"+name, help, labels, nil)
}

// Write writes every figure in Prometheus's text format. They span all tenants, so they are the operator's.
func (m *Metrics) Write(w io.Writer, caller schemas.Caller) error {
	if err := caller.May(schemas.RightOperate); err != nil {
		return err
	}
	families, err := m.registry.Gather()
	if err != nil {
		return err
	}
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}

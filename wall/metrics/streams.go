package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/runwall/runwall/stream/fanout"
)

// WatchStreams adds the figures of this process's viewers. The hub must be running.
func (m *Metrics) WatchStreams(hub *fanout.Hub) {
	delay := prometheus.NewHistogram(prometheus.HistogramOpts{
		Namespace: namespace, Name: "delivery_delay_seconds", Buckets: []float64{.001, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10},
		Help: "For each round of writes, the time from when this wall heard of the oldest new event until it had written to every viewer who keeps up.",
	})
	hub.OnDelivery(func(took time.Duration) { delay.Observe(took.Seconds()) })

	viewers := describe("viewers", "Open streams.")
	blocked := describe("viewers_blocked", "Open streams that have yet to take their last write.")
	dropped := describe("viewers_dropped_total", "Streams that were cut off because they took nothing for a minute.")
	cache := describe("event_cache_bytes", "Size of the events that are kept ready for viewers.")
	m.registry.MustRegister(delay, onScrape(func(out chan<- prometheus.Metric) {
		stats := hub.Stats()
		out <- prometheus.MustNewConstMetric(viewers, prometheus.GaugeValue, float64(stats.Streams))
		out <- prometheus.MustNewConstMetric(blocked, prometheus.GaugeValue, float64(stats.Blocked))
		out <- prometheus.MustNewConstMetric(dropped, prometheus.CounterValue, float64(stats.Dropped))
		out <- prometheus.MustNewConstMetric(cache, prometheus.GaugeValue, float64(stats.CacheBytes))
	}))
}

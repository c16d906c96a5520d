//go:build linux

package main

import (
	"context"
	"time"

	"github.com/runwall/runwall/cmd/bench/internal/load"
)

const (
	resumeMemory  = "MiB of `serve` with 10,000 viewers"
	resumeRestart = "s from SIGTERM to ready"
	resumeTime    = "s from ready until all 10,000 have caught up"
	resumeQueries = "ClickHouse reads since the restart, `serve`'s own included"
)

var resumeLoad = shape{runs: 100, rate: 1, viewers: 10_000, runsEach: 1}

func resumeRound(ctx context.Context, set *settings, got samples) error {
	r, err := startRunwall(ctx, set)
	if err != nil {
		return err
	}
	defer r.close()
	if err := r.openRuns(ctx, resumeLoad.runs); err != nil {
		return err
	}
	feed := load.NewFeed(r, resumeLoad.runs, resumeLoad.rate)
	audience, err := feed.Watch(ctx, resumeLoad.viewers, resumeLoad.runsEach)
	if err != nil {
		return err
	}
	defer audience.Close()
	used, err := meter(func() error { _, err := deliver(ctx, feed, audience, time.Second); return err }, r.process())
	if err != nil {
		return err
	}
	got.add(resumeMemory, used[0].memory/mib)

	stopped := time.Now()
	r.stop()
	if err := r.start(ctx); err != nil {
		return err
	}
	ready := time.Now()
	// Most viewers are away for longer than this, and so have events to catch up on.
	if _, err := deliver(ctx, feed, audience, 3*time.Second); err != nil {
		return err
	}
	got.add(resumeRestart, ready.Sub(stopped).Seconds())
	got.add(resumeTime, time.Since(ready).Seconds())
	// ClickHouse restarted too, so its counter began at zero. It counts this query.
	queries, err := r.count(ctx, "SELECT sum(value) FROM system.events WHERE event = 'SelectQuery'")
	if err == nil {
		got.add(resumeQueries, float64(queries)-1)
	}
	return err
}

func resumeRows(got samples) []row {
	return []row{got.row(resumeMemory), got.row(resumeRestart), got.row(resumeTime), got.row(resumeQueries).atMost(float64(resumeLoad.viewers / 20))}
}

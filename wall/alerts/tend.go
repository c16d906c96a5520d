package alerts

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/runwall/runwall/runner/control/tend"
	"github.com/runwall/runwall/schemas"
)

// Tend raises and delivers alerts until ctx ends. One process at a time may do so. It looks at no run until
// some tenant has a channel.
func (a *Alerts) Tend(ctx context.Context) error {
	want, watchRuns := tend.OnDemand(a.watchRuns)
	due := tend.NewSet[string]()
	return due.Run(ctx, a.cfg.Bus.Logger, a.deliver, func(ctx context.Context) error {
		return a.channels.Watch(ctx, "", func(key string, c *channel) {
			if c == nil {
				return
			}
			want()
			if at, waits := c.Outbox.due(); waits {
				due.Add(key, max(0, time.Until(at)))
			}
		})
	}, watchRuns)
}

// watchRuns has workers of its own, so that a channel that is slow to answer holds up no raising.
func (a *Alerts) watchRuns(ctx context.Context) error {
	var mu sync.Mutex // guards troubled
	// troubled holds the last summary of each run that has trouble, until it has been looked at without any, or ended.
	troubled := map[schemas.RunID]*schemas.Run{}

	due := tend.NewSet[schemas.RunID]()
	return due.Run(ctx, a.cfg.Bus.Logger, func(ctx context.Context, id schemas.RunID) (time.Duration, error) {
		mu.Lock()
		run := troubled[id]
		mu.Unlock()
		if run == nil {
			return 0, nil
		}
		err := a.raise(ctx, run)
		mu.Lock()
		defer mu.Unlock()
		if err == nil && troubled[id] == run && (run.Status.Ended() || len(troublesOf(run)) == 0) {
			delete(troubled, id)
		}
		return 0, err
	}, func(ctx context.Context) error {
		return a.cfg.Record.WatchAll(ctx, func(run schemas.Run) {
			mu.Lock()
			defer mu.Unlock()
			var before []trouble
			if last := troubled[run.ID]; last != nil {
				before = troublesOf(last)
			}
			if !slices.Equal(before, troublesOf(&run)) || before != nil && run.Status.Ended() {
				troubled[run.ID] = &run
				due.Add(run.ID, 0)
			}
		})
	})
}

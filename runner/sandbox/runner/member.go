//go:build linux

package runner

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/runwall/runwall/schemas"
)

// Name is that under which the runner claims runs.
func (r *Runner) Name() string { return r.name }

// Busy returns how many runs the runner has, not counting tools.
func (r *Runner) Busy() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.runs) - r.tools
}

// StopEnded stops the runs that were given up as lost while this runner could not be heard. One that
// prints would find that out by itself; a silent one would go on unseen.
func (r *Runner) StopEnded(ctx context.Context) {
	r.mu.Lock()
	keys := slices.Collect(maps.Keys(r.runs))
	r.mu.Unlock()
	for _, key := range keys {
		_ = r.persist(ctx, "look at a run", func() error { // It fails only when ctx ends.
			run, err := r.Log.Run(ctx, key.Tenant, string(key.ID))
			if run.Status.Ended() || errors.Is(err, schemas.ErrRunNotFound) {
				r.stop(key, lost("it was ended while its runner was away"))
				return nil
			}
			return err
		})
	}
}

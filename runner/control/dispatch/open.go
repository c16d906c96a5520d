package dispatch

import (
	"cmp"
	"context"
	"sync"

	"github.com/runwall/runwall/schemas"
)

// DefaultMaxOpen is how many queued and running runs a tenant may have, not counting tools.
const DefaultMaxOpen = 50_000

// places is how many more runs each tenant may start before its open ones must be counted again.
type places struct {
	mu   sync.Mutex // guards left, and is held while counting
	left map[schemas.TenantID]int
}

func (d *Dispatcher) takePlace(ctx context.Context, tenant schemas.TenantID) error {
	d.places.mu.Lock()
	defer d.places.mu.Unlock()
	left := d.places.left[tenant]
	if left == 0 {
		runs, err := d.cfg.Log.Summaries(ctx, tenant)
		if err != nil {
			return err
		}
		most := cmp.Or(d.cfg.MaxOpen, DefaultMaxOpen)
		left = most
		for i := range runs {
			if !runs[i].Status.Ended() && runs[i].Parent == "" {
				left--
			}
		}
		if left <= 0 {
			return schemas.Limitedf("a tenant may have %d open runs: wait for some to end, or stop them", most)
		}
	}
	d.places.left[tenant] = left - 1
	return nil
}

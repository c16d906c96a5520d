package tend

import (
	"context"
	"sync"
)

// OnDemand returns a watcher that begins only once want has been called, so that a feature which nobody uses costs nothing.
func OnDemand(watch func(context.Context) error) (want func(), watcher func(context.Context) error) {
	wanted := make(chan struct{})
	return sync.OnceFunc(func() { close(wanted) }), func(ctx context.Context) error {
		select {
		case <-wanted:
			return watch(ctx)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

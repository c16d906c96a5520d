package bus

import (
	"context"
	"time"
)

// Pause waits between two tries. It returns early, with an error, if ctx ends.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

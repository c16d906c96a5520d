package state_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/stream/bus"
	"github.com/runwall/runwall/stream/state"
	"github.com/runwall/runwall/stream/streamtest"
)

func TestOneHolderAtATime(t *testing.T) {
	t.Parallel()
	leases, err := state.OpenLeases(t.Context(), streamtest.Bus(t))
	must(t, err)
	var inside atomic.Int32
	var group conc.WaitGroup
	done := errors.New("done")
	for range 3 {
		group.Go(func() {
			err := leases.Hold(t.Context(), "job", func(ctx context.Context) error {
				defer inside.Add(-1)
				if held, err := leases.Held(ctx, "job"); inside.Add(1) != 1 || !held {
					t.Errorf("held %t (%v) with %d inside", held, err, inside.Load())
				}
				time.Sleep(50 * time.Millisecond)
				return done
			})
			if !errors.Is(err, done) {
				t.Errorf("got %v, want the work's error", err)
			}
		})
	}
	group.Wait()
	if held, err := leases.Held(t.Context(), "job"); held || err != nil {
		t.Errorf("afterwards held %t, %v", held, err)
	}
}

func TestARestartFindsLeasesFree(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for range 2 {
		b, err := bus.Start(t.Context(), bus.Config{Dir: dir})
		must(t, err)
		leases, err := state.OpenLeases(t.Context(), b)
		must(t, err)
		if held, err := leases.Held(t.Context(), "job"); held || err != nil {
			t.Fatalf("held %t, %v", held, err)
		}
		// The bus goes while the lease is held, so that it is never given up.
		must(t, leases.Hold(t.Context(), "job", func(context.Context) error { return b.Close() }))
	}
}

func TestALostLeaseStopsItsWorkAndADeadHoldersExpires(t *testing.T) {
	t.Parallel()
	b := streamtest.Bus(t)
	leases, err := state.OpenExpiringLeases(t.Context(), b, 2*time.Second)
	must(t, err)
	bucket, err := b.JS.KeyValue(t.Context(), "leases")
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	starts := 0
	must(t, leases.Hold(ctx, "job", func(held context.Context) error {
		if starts++; starts == 1 {
			// Another takes the lease, and dies.
			_, err := bucket.PutString(ctx, "job", `"2026-01-01T00:00:00Z"`)
			must(t, err)
			<-held.Done()
		}
		return held.Err()
	}))
	if starts != 2 {
		t.Errorf("the work began %d times, want 2", starts)
	}
}

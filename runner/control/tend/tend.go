// Package tend runs a control loop: watchers name the things that may need work, and workers look at
// each in turn, never two at the same thing. Nothing is polled.
package tend

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/runwall/runwall/schemas"
)

const (
	workers    = 4
	retryAfter = 2 * time.Second
)

// Work looks at one thing. It returns how soon it wants to look again, or 0. After an error it is called again.
type Work[K comparable] func(context.Context, K) (again time.Duration, _ error)

// Set holds the things that are due.
type Set[K comparable] struct {
	wake chan struct{}

	mu     sync.Mutex // guards the rest
	ready  []K
	due    map[K]bool // in ready, or to go there once it is no longer busy
	busy   map[K]bool
	timers map[K]*timer
}

type timer struct {
	*time.Timer
	at time.Time
}

// NewSet returns an empty Set.
func NewSet[K comparable]() *Set[K] {
	return &Set[K]{wake: make(chan struct{}, workers), due: map[K]bool{}, busy: map[K]bool{}, timers: map[K]*timer{}}
}

// Add has a thing looked at after a delay, or sooner if that was asked for already. It never blocks.
func (s *Set[K]) Add(key K, delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := time.Now().Add(delay)
	if t := s.timers[key]; t != nil {
		if delay > 0 && t.at.Before(at) {
			return
		}
		t.Stop()
		delete(s.timers, key)
	}
	if delay > 0 {
		s.timers[key] = &timer{time.AfterFunc(delay, func() { s.Add(key, 0) }), at}
	} else if !s.due[key] {
		if s.due[key] = true; !s.busy[key] {
			s.pushLocked(key)
		}
	}
}

func (s *Set[K]) pushLocked(key K) {
	s.ready = append(s.ready, key)
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Run runs the watchers and the workers until ctx ends, or a watcher fails.
func (s *Set[K]) Run(ctx context.Context, log *slog.Logger, work Work[K], watchers ...func(context.Context) error) error {
	defer s.stopTimers()
	group := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError()
	for _, watch := range watchers {
		group.Go(watch)
	}
	for range workers {
		group.Go(func(ctx context.Context) error {
			for key, ok := s.take(ctx); ok; key, ok = s.take(ctx) {
				again, err := work(ctx, key)
				if err != nil && ctx.Err() == nil {
					log.Log(ctx, levelOf(err), "a control loop will try again", "at", key, "error", err)
					again = retryAfter
				}
				if again > 0 {
					s.Add(key, again)
				}
				s.finish(key)
			}
			return nil
		})
	}
	return group.Wait()
}

// levelOf keeps work that waits its turn, as all does during maintenance, from filling the log.
func levelOf(err error) slog.Level {
	if schemas.StatusOf(err) != 0 {
		return slog.LevelDebug
	}
	return slog.LevelWarn
}

func (s *Set[K]) take(ctx context.Context) (key K, ok bool) {
	for ctx.Err() == nil {
		s.mu.Lock()
		if ok = len(s.ready) > 0; ok {
			key, s.ready = s.ready[0], s.ready[1:]
			delete(s.due, key)
			s.busy[key] = true
		}
		s.mu.Unlock()
		if ok {
			return key, true
		}
		select {
		case <-s.wake:
		case <-ctx.Done():
		}
	}
	return key, false
}

func (s *Set[K]) finish(key K) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.busy, key)
	if s.due[key] {
		s.pushLocked(key)
	}
}

func (s *Set[K]) stopTimers() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.timers {
		t.Stop()
	}
}

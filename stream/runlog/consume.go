package runlog

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/runwall/runwall/stream/bus"
	"github.com/runwall/runwall/stream/state"
)

const (
	// A group of batches is handed over as soon as it has groupBytes, and is read fetchBytes at a time.
	groupBytes = 16 << 20
	fetchBytes = 2 << 20
	// longestBackoff bounds the wait before a group is offered again.
	longestBackoff = 5 * time.Second
	usualBacklog   = 5 * time.Second
	// longestRest bounds the wait for word of a new message, which a cluster may drop.
	longestRest = 10 * time.Second
)

// Consume hands every batch that has events to take, in the log's order, in groups: one for each
// Config.Gather, or sooner where 16 MiB are waiting. A group that take refuses is offered again, the
// same, until it is accepted; after a crash, batches may come again in other groups. The log keeps
// all that a named consumer has not accepted, so only one process at a time may use a name.
// A batch is handed over only once it is on disk.
//
// It returns when ctx ends, or at a batch that it cannot decode.
func (l *Log) Consume(ctx context.Context, name string, take func([]Batch) error) error {
	key := state.Key(name)
	if err := l.consumers.Create(ctx, key, 0); err != nil && !errors.Is(err, state.ErrExists) {
		return err
	}
	position, _, err := l.consumers.Get(ctx, key)
	for err == nil {
		began := time.Now()
		var g group
		if g, err = l.gather(ctx, position); bus.Unanswered(err) {
			err = bus.Pause(ctx, retryPause)
			continue
		}
		if err == nil && len(g.batches) > 0 {
			err = l.insist(ctx, name, func() error { return take(g.batches) })
		}
		if err == nil && g.end > position {
			position = g.end
			err = l.insist(ctx, name, func() error {
				l.pin.RLock()
				defer l.pin.RUnlock()
				return l.consumers.Put(ctx, key, position)
			})
		}
		if err == nil && g.size == 0 {
			l.rest(ctx, position)
		}
		if err == nil && g.size < groupBytes {
			err = bus.Pause(ctx, l.config.Gather-time.Since(began))
		}
	}
	return err
}

// rest returns when the log may hold a message after a position. Whatever makes it fail, the next read meets too.
func (l *Log) rest(ctx context.Context, after uint64) {
	live, err := l.bus.Conn.SubscribeSync(liveRoot + ">")
	if err != nil {
		return
	}
	defer live.Unsubscribe() //nolint:errcheck // it fails only if there is nothing left to stop
	if live.AutoUnsubscribe(1) != nil {
		return
	}
	if next, err := l.next(ctx, everyRun, after+1); next == nil && err == nil {
		ctx, cancel := context.WithTimeout(ctx, longestRest)
		defer cancel()
		_, _ = live.NextMsgWithContext(ctx)
	}
}

type group struct {
	batches []Batch
	size    int
	// end is the position of the last message that was read.
	end uint64
}

func (l *Log) gather(ctx context.Context, after uint64) (group, error) {
	g := group{end: after}
	for g.size < groupBytes {
		messages, err := l.fetch(ctx, everyRun, g.end+1, fetchBytes)
		if err != nil {
			return g, err
		}
		before := g.size
		for _, m := range messages {
			// Were a consumer to keep what a power cut then took from the log, its numbers would be used again.
			if age := time.Since(m.storedAt); 0 <= age && age < l.bus.SyncDelay {
				return g, nil
			}
			g.end, g.size = m.position, g.size+m.size()
			if m.Count > 0 {
				run, err := m.run()
				if err != nil {
					return g, err
				}
				g.batches = append(g.batches, Batch{Span: m.Span, Tenant: run.Tenant, Run: run})
			}
		}
		// An answer well short of both bounds has reached the head.
		if len(messages) < fetchCount && g.size-before < fetchBytes/2 {
			break
		}
	}
	return g, nil
}

// insist repeats a step until it works or ctx ends.
func (l *Log) insist(ctx context.Context, consumer string, step func() error) error {
	for wait := retryPause; ; wait = min(2*wait, longestBackoff) {
		err := step()
		if err == nil {
			return nil
		}
		if wait == retryPause && ctx.Err() == nil {
			l.bus.Logger.Warn("a consumer of the log is held up, and keeps trying", "consumer", consumer, "error", err)
		}
		if err := bus.Pause(ctx, wait); err != nil {
			return err
		}
	}
}

// consumed returns the position up to which every consumer has the log: 0 if there is none.
func (l *Log) consumed(ctx context.Context) (uint64, error) {
	positions, err := l.consumers.List(ctx, "")
	if len(positions) == 0 {
		return 0, err
	}
	return slices.Min(positions), nil
}

// Behind reports whether a consumer lacks more than it does in the usual course.
func (l *Log) Behind(ctx context.Context) bool {
	backlog, _ := l.Backlog(ctx) // An answer is not held up for want of this remark.
	return backlog > usualBacklog
}

// Backlog returns for how long the oldest message has waited that a consumer still lacks: 0 if none does.
func (l *Log) Backlog(ctx context.Context) (time.Duration, error) {
	position, err := l.consumed(ctx)
	if err != nil {
		return 0, err
	}
	oldest, err := l.next(ctx, everyRun, position+1)
	if oldest == nil {
		return 0, err
	}
	return max(time.Since(oldest.storedAt), time.Nanosecond), nil
}

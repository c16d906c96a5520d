package state

import (
	"context"
	"errors"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/sourcegraph/conc"
)

// mirror is a bucket's watched copy. It starts at the first read, so a table that nobody lists costs no memory.
type mirror struct {
	kv    bucket
	group conc.WaitGroup

	mu      sync.Mutex // guards the fields below, and those of current
	written uint64     // the newest revision that this process wrote
	current *replica   // nil while nothing watches
	closed  bool
}

// replica is what one watch has seen.
type replica struct {
	stop    context.CancelFunc
	entries map[string]jetstream.KeyValueEntry
	seen    uint64
	synced  bool
	err     error
	changed chan struct{} // closed and replaced at each change
}

func (m *mirror) expect(revision uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.written = max(m.written, revision)
}

func (m *mirror) read(ctx context.Context, prefix string) (entries []jetstream.KeyValueEntry, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil, errors.New("it is closed")
	}
	if m.current == nil {
		m.startLocked()
	}
	r, want := m.current, m.written
	for !r.synced || r.seen < want {
		if err := errors.Join(r.err, ctx.Err()); err != nil {
			return nil, err
		}
		changed := r.changed
		m.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		m.mu.Lock()
	}
	for key, entry := range r.entries {
		if under(prefix, key) {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

func (m *mirror) startLocked() {
	ctx, stop := context.WithCancel(context.Background())
	// What was written before the watch began is among its first entries, or has expired.
	r := &replica{stop: stop, entries: map[string]jetstream.KeyValueEntry{}, seen: m.written, changed: make(chan struct{})}
	m.current = r
	m.group.Go(func() {
		defer stop()
		err := watch(ctx, m.kv, "", func(entry jetstream.KeyValueEntry) error {
			m.mu.Lock()
			defer m.mu.Unlock()
			r.apply(entry)
			return nil
		})
		m.mu.Lock()
		defer m.mu.Unlock()
		r.err, m.current = err, nil
		close(r.changed)
	})
}

func (r *replica) apply(entry jetstream.KeyValueEntry) {
	close(r.changed)
	r.changed = make(chan struct{})
	if entry == nil {
		r.synced = true
		return
	}
	r.seen = max(r.seen, entry.Revision())
	if entry.Operation() == jetstream.KeyValuePut {
		r.entries[entry.Key()] = entry
	} else {
		delete(r.entries, entry.Key())
	}
}

func (m *mirror) close() {
	m.mu.Lock()
	m.closed = true
	if m.current != nil {
		m.current.stop()
	}
	m.mu.Unlock()
	m.group.Wait()
}

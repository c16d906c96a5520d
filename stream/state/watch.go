package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/runwall/runwall/stream/bus"
)

// Entry is a key with its value.
type Entry[T any] struct {
	Key      string
	Value    T
	Revision uint64
}

// Entries returns, in the order of their keys, the entries whose keys begin with the whole parts
// of prefix; "" picks all. It reads a watched copy, which has every write made through this Table.
func (t *Table[T]) Entries(ctx context.Context, prefix string) ([]Entry[T], error) {
	stored, err := t.mirror.read(ctx, prefix)
	if err != nil {
		return nil, t.failed("list", prefix, err)
	}
	entries := make([]Entry[T], len(stored))
	for i, entry := range stored {
		entries[i] = Entry[T]{Key: entry.Key(), Revision: entry.Revision()}
		if entries[i].Value, err = t.decode(entry.Key(), entry.Value()); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(entries, func(a, b Entry[T]) int { return cmp.Compare(a.Key, b.Key) })
	return entries, nil
}

// List returns the values of Entries.
func (t *Table[T]) List(ctx context.Context, prefix string) ([]T, error) {
	entries, err := t.Entries(ctx, prefix)
	values := make([]T, len(entries))
	for i, entry := range entries {
		values[i] = entry.Value
	}
	return values, err
}

// Watch calls changed with each current value under prefix, oldest first, and then with each change;
// nil stands for a deleted key. A value that was soon replaced may be left out. It returns when ctx ends.
func (t *Table[T]) Watch(ctx context.Context, prefix string, changed func(key string, value *T)) error {
	return t.WatchSynced(ctx, prefix, changed, func() {})
}

// WatchSynced is Watch, and calls synced once, between the current values and the changes.
func (t *Table[T]) WatchSynced(ctx context.Context, prefix string, changed func(key string, value *T), synced func()) error {
	live := false
	return watch(ctx, t.kv, prefix, func(entry jetstream.KeyValueEntry) error {
		switch {
		case entry == nil:
			live = true
			synced()
		case entry.Operation() == jetstream.KeyValuePut:
			value, err := t.decode(entry.Key(), entry.Value())
			if err != nil {
				return err
			}
			changed(entry.Key(), &value)
		case live:
			changed(entry.Key(), nil)
		}
		return nil
	})
}

// rewatchPause is the wait before a watch that broke off is made again.
const rewatchPause = 250 * time.Millisecond

// errBrokeOff is the end of a watch that nobody asked for.
var errBrokeOff = errors.New("it broke off")

// watch passes on a bucket's entries under prefix, with one nil after those that it held at the start.
// On an outside bus it goes on where it was when a server fails.
func watch(ctx context.Context, kv bucket, prefix string, each func(jetstream.KeyValueEntry) error) error {
	var seen uint64
	for synced := false; ; {
		var options []jetstream.WatchOpt
		if seen > 0 {
			options = append(options, jetstream.ResumeFromRevision(seen+1))
		}
		err := watchOnce(ctx, kv, prefix, options, func(entry jetstream.KeyValueEntry) error {
			if entry != nil {
				seen = entry.Revision()
			} else if synced {
				return nil
			}
			synced = synced || entry == nil
			return each(entry)
		})
		if kv.bus.Embedded() || kv.bus.Conn.IsClosed() || !errors.Is(err, errBrokeOff) {
			return err
		}
		if err := bus.Pause(ctx, rewatchPause); err != nil {
			return err
		}
	}
}

func watchOnce(ctx context.Context, kv bucket, prefix string, options []jetstream.WatchOpt, each func(jetstream.KeyValueEntry) error) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	keys := []string{kv.prefix + jetstream.AllKeys}
	if prefix = strings.TrimSuffix(prefix, "."); prefix != "" {
		keys = []string{kv.prefix + prefix, kv.prefix + prefix + ".>"}
	}
	watcher, err := kv.WatchFiltered(watching, keys, options...)
	if err != nil {
		return fmt.Errorf("watch the table %s: %w: %w", kv.table, errBrokeOff, err)
	}
	// The watcher blocks until each entry is taken, so its channel is read until it closes.
	for entry := range watcher.Updates() {
		if entry != nil {
			entry = renamed{entry, strings.TrimPrefix(entry.Key(), kv.prefix)}
		}
		if watching.Err() == nil {
			if err = each(entry); err != nil {
				stop()
			}
		}
	}
	return cmp.Or(err, ctx.Err(), fmt.Errorf("watch the table %s: %w", kv.table, errBrokeOff))
}

// renamed is an entry under the key that its table knows it by.
type renamed struct {
	jetstream.KeyValueEntry
	key string
}

func (e renamed) Key() string { return e.key }

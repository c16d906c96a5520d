package state

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/runwall/runwall/stream/bus"
)

// sharedBucket holds nearly all tables, each under its name. A bucket for each would cost an idle server
// a timer, and a cluster a Raft group.
const sharedBucket = "state"

type settings struct {
	ttl     time.Duration
	apart   bool
	storage jetstream.StorageType
}

// Option changes how a table is kept.
type Option func(*settings)

// TTL makes each key vanish that long after it was last written. It must be a second or more.
func TTL(d time.Duration) Option { return func(s *settings) { s.ttl = d } }

// Apart gives the table a bucket of its own.
func Apart() Option { return func(s *settings) { s.apart = true } }

// Open opens the table, and makes it if it is new.
func Open[T any](ctx context.Context, b *bus.Bus, name string, options ...Option) (*Table[T], error) {
	var set settings
	for _, option := range options {
		option(&set)
	}
	kv := bucket{bus: b, table: name}
	config := jetstream.KeyValueConfig{Bucket: sharedBucket, Replicas: b.Replicas, LimitMarkerTTL: markerLife}
	if set.apart {
		config.Bucket, config.TTL, config.Storage = name, set.ttl, set.storage
	} else {
		kv.prefix, kv.ttl = name+".", set.ttl
	}
	var err error
	kv.KeyValue, err = b.Bucket(ctx, config)
	if err == nil && !set.apart {
		err = kv.moveIn(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("open the table %s: %w", name, err)
	}
	return &Table[T]{kv: kv, mirror: mirror{kv: kv}}, nil
}

// moveIn takes over the bucket that the table had to itself in format 1. After a crash it can be repeated.
func (b bucket) moveIn(ctx context.Context) error {
	if had, err := b.bus.HadBucket(ctx, b.table); !had {
		return err
	}
	old, err := bus.Insist(ctx, b.bus, func(ctx context.Context) (jetstream.KeyValue, error) { return b.bus.JS.KeyValue(ctx, b.table) })
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return nil // it has moved in since
	} else if err != nil {
		return err
	}
	var settling time.Duration
	errCopied := errors.New("all is copied")
	err = watch(ctx, bucket{bus: b.bus, KeyValue: old, table: b.table}, "", func(entry jetstream.KeyValueEntry) (err error) {
		if entry == nil {
			return errCopied
		} else if entry.Operation() == jetstream.KeyValuePut {
			settling = b.bus.SyncDelay
			_, err = b.put(ctx, entry.Key(), entry.Value())
		}
		return err
	})
	if !errors.Is(err, errCopied) {
		return err
	}
	// The copies must have been synced before the originals go, or a power cut could take both.
	if err := bus.Pause(ctx, settling); err != nil {
		return err
	}
	return b.bus.JS.DeleteKeyValue(ctx, b.table)
}

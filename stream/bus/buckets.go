package bus

import (
	"context"
	"slices"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
)

// buckets spares the many tables of a process from asking JetStream the same, each for itself.
type buckets struct {
	mu     sync.Mutex // guards the rest, and is held while JetStream is asked
	opened map[string]jetstream.KeyValue
	// found names the streams that there were when HadBucket was first called.
	found []string
}

// Bucket opens a key-value bucket, and makes it if it is new. Of the configs of one bucket, the first counts.
func (b *Bus) Bucket(ctx context.Context, config jetstream.KeyValueConfig) (jetstream.KeyValue, error) {
	b.buckets.mu.Lock()
	defer b.buckets.mu.Unlock()
	if bucket := b.buckets.opened[config.Bucket]; bucket != nil {
		return bucket, nil
	}
	bucket, err := Insist(ctx, b, func(ctx context.Context) (jetstream.KeyValue, error) { return b.JS.CreateOrUpdateKeyValue(ctx, config) })
	if err == nil {
		b.buckets.opened[config.Bucket] = bucket
	}
	return bucket, err
}

// HadBucket reports whether a bucket was there when this was first asked of any.
func (b *Bus) HadBucket(ctx context.Context, name string) (_ bool, err error) {
	b.buckets.mu.Lock()
	defer b.buckets.mu.Unlock()
	if b.buckets.found == nil {
		b.buckets.found, err = Insist(ctx, b, b.streamNames)
	}
	return slices.Contains(b.buckets.found, "KV_"+name), err
}

func (b *Bus) streamNames(ctx context.Context) ([]string, error) {
	names, streams := []string{}, b.JS.StreamNames(ctx)
	for name := range streams.Name() {
		names = append(names, name)
	}
	if err := streams.Err(); err != nil {
		return nil, err
	}
	return names, nil
}

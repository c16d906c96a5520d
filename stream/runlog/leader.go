package runlog

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/runwall/runwall/stream/bus"
)

// askLeader is get for a log with copies, any of which may lag.
func (l *Log) askLeader(ctx context.Context, request getRequest) (*message, error) {
	stored, err := l.bus.AskLeader(ctx, streamName, request)
	if err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	} else if stored == nil {
		return nil, nil
	}
	m, err := decodeMessage(stored.Data)
	if err != nil {
		return nil, fmt.Errorf("message %d of the log: %w", stored.Position, err)
	}
	m.position, m.storedAt = stored.Position, stored.At
	return m, nil
}

// fetch returns the subject's messages from a position on, until they pass maxBytes or fetchCount.
// It returns none only if there is none.
func (l *Log) fetch(ctx context.Context, subject string, from uint64, maxBytes int) ([]*message, error) {
	messages, err := bus.Insist(ctx, l.bus, func(ctx context.Context) ([]*message, error) { return l.fetchDirect(ctx, subject, from, maxBytes) })
	if err != nil || len(messages) > 0 || l.bus.Replicas == 1 {
		return messages, err
	}
	m, err := l.next(ctx, subject, from)
	if m == nil {
		return nil, err
	}
	return []*message{m}, nil
}

func (l *Log) info(ctx context.Context, options ...jetstream.StreamInfoOpt) (*jetstream.StreamInfo, error) {
	return bus.Insist(ctx, l.bus, func(ctx context.Context) (*jetstream.StreamInfo, error) { return l.stream.Info(ctx, options...) })
}

package runlog

import (
	"context"
	"errors"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/state"
)

// repair brings the tables into step with the log, before this process appends. A crash leaves
// summaries behind the log. A power cut may also leave them, and the consumers, ahead of it.
func (l *Log) repair(ctx context.Context) error {
	// The tables are read before the log, so that other processes' appends never make them seem ahead.
	consumers, err := l.consumers.Entries(ctx, "")
	if err != nil {
		return err
	}
	stored, err := l.summaries.table.Entries(ctx, "")
	if err != nil {
		return err
	}
	info, err := l.info(ctx)
	if err != nil {
		return err
	}
	head := info.State.LastSeq
	for _, consumer := range consumers {
		if consumer.Value > head {
			if err := l.consumers.Put(ctx, consumer.Key, head); err != nil {
				return err
			}
		}
	}
	summarized := map[string]bool{}
	for _, s := range stored {
		summarized[s.Key] = true
		if s.Value.Position > head {
			if err := l.summaries.table.DeleteAt(ctx, s.Key, s.Revision); err != nil && !errors.Is(err, state.ErrChanged) {
				return err
			}
		}
	}
	return l.summarize(ctx, summarized)
}

// summarize copies each run's checkpoint to the summaries, but brings back no ended run that has left them.
func (l *Log) summarize(ctx context.Context, summarized map[string]bool) error {
	consumed, err := l.consumed(ctx)
	if err != nil {
		return err
	}
	subjects, err := l.subjects(ctx)
	if err != nil {
		return err
	}
	for subject := range subjects {
		at, err := l.checkpoint(ctx, subject)
		if err == nil && (!at.run.Status.Ended() || at.position > consumed || summarized[summaryKey(at.run.Tenant, at.run.ID)]) {
			err = l.summaries.write(ctx, at, l.summaries.table.Upsert)
		}
		if err != nil && !errors.Is(err, schemas.ErrRunNotFound) {
			return err
		}
	}
	return nil
}

package screens

import (
	"context"
	"errors"
	"time"

	"github.com/runwall/runwall/ingest/terminal"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/display"
)

const (
	// pageBytes is the text after which a page of frames or of the transcript ends.
	pageBytes = 256 * schemas.KiB
	// maxWait is how long Frames waits for a run that is silent.
	maxWait = 10 * time.Second
)

// Frames returns the next changes of a run's screen after a cursor. With wait, it first waits a while for there to be any.
func (s *Screens) Frames(ctx context.Context, caller schemas.Caller, id string, after schemas.Cursor, wait bool) (schemas.FramePage, error) {
	run, err := s.record.Run(ctx, caller, id)
	if err == nil && wait && run.Seq == after && !run.Status.Ended() {
		s.awaitEvent(ctx, caller, &run)
		run, err = s.record.Run(ctx, caller, string(run.ID))
	}
	if err != nil {
		return schemas.FramePage{}, err
	}
	events, paging, err := s.page(ctx, caller, &run, after)
	page := schemas.FramePage{Paging: paging}
	for i := range events {
		e := &events[i]
		frame := schemas.Frame{Seq: e.Seq, Offset: run.Offset(e.At), Data: display.Append(nil, e, run.TTY)}
		if e.Type == schemas.EventResize {
			frame.Cols, frame.Rows = terminal.Fit(e.Cols, e.Rows)
		}
		if len(frame.Data) > 0 || frame.Cols > 0 {
			page.Frames = append(page.Frames, frame)
		}
	}
	return page, err
}

var errArrived = errors.New("an event has arrived")

func (s *Screens) awaitEvent(ctx context.Context, caller schemas.Caller, run *schemas.Run) {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	// However the wait ends, the read that follows gives the answer.
	_ = s.record.Follow(ctx, caller, run.ID, run.Seq, func(*schemas.Event) error { return errArrived })
}

// Transcript returns a run's next events after a cursor, but for the raw lines of its agent.
func (s *Screens) Transcript(ctx context.Context, caller schemas.Caller, id string, after schemas.Cursor) (schemas.TranscriptPage, error) {
	run, err := s.record.Run(ctx, caller, id)
	if err != nil {
		return schemas.TranscriptPage{}, err
	}
	events, paging, err := s.page(ctx, caller, &run, after)
	page := schemas.TranscriptPage{Paging: paging}
	for _, e := range events {
		if e.Type != schemas.EventRaw {
			page.Events = append(page.Events, e)
		}
	}
	return page, err
}

// page reads events after a cursor, up to pageBytes of them and one more.
func (s *Screens) page(ctx context.Context, caller schemas.Caller, run *schemas.Run, after schemas.Cursor) (events []schemas.Event, _ schemas.Paging, err error) {
	if after < run.Seq {
		events, err = readPage(ctx, s.record, caller, run, after, pageBytes)
	}
	var size schemas.ByteSize
	for i := range events {
		after = events[i].Seq
		if size += events[i].Size(); size >= pageBytes {
			events = events[:i+1]
			break
		}
	}
	return events, pagingAt(run, after), err
}

func pagingAt(run *schemas.Run, next schemas.Cursor) schemas.Paging {
	return schemas.Paging{Next: next, More: next < run.Seq, Ended: next >= run.Seq && run.Status.Ended()}
}

package screens

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/runwall/runwall/ingest/terminal"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/archive"
	"github.com/runwall/runwall/stream/display"
	"github.com/runwall/runwall/stream/record"
)

const (
	// A keyframe follows the last one after keyframeBytes of text or after keyframeEvents, whichever is first.
	keyframeBytes  = 256 * schemas.KiB
	keyframeEvents = 2000
	// keyframeShare stretches both after a large keyframe, until the output is that many times its size.
	keyframeShare = 16
	// eventBytes is what an event counts for beside its text, when it is held against a keyframe's size.
	eventBytes = 32
	// maxHeldKeyframes bounds the bytes of keyframes that one play gathers. It goes on without making more.
	maxHeldKeyframes = 32 * schemas.MiB
	// feedBytes is how much output is played between two looks at the context.
	feedBytes = 4 << 10
)

// progress is an amount of a run's record.
type progress struct {
	bytes  schemas.ByteSize
	events schemas.Cursor
}

var (
	firstKeyframe = progress{keyframeBytes, keyframeEvents}
	never         = progress{math.MaxInt64, math.MaxUint64}
)

func (p progress) reachedBy(run *schemas.Run) bool {
	return run.Bytes >= p.bytes || run.Seq >= p.events
}

// player plays a run's events into a terminal, and takes the keyframes that it passes. Where they
// fall depends on the events alone, so any two players make the same ones.
type player struct {
	run      *schemas.Run
	terminal *terminal.Terminal
	// seq and at are those of the last event played.
	seq schemas.Cursor
	at  time.Time
	// played counts the bytes of text since the start of the play.
	played schemas.ByteSize
	// since counts from the last keyframe, whose size was lastSize.
	since    progress
	lastSize schemas.ByteSize

	keyframes []archive.Keyframe
	held      schemas.ByteSize
	scratch   []byte
}

// newPlayer starts from a screen of the run, or at its beginning from the zero Screen.
func newPlayer(run *schemas.Run, from schemas.Screen) *player {
	t := terminal.New(cmp.Or(from.Cols, run.Cols, schemas.DefaultCols), cmp.Or(from.Rows, run.Rows, schemas.DefaultRows))
	t.Feed(from.Data)
	return &player{run: run, terminal: t, seq: from.Seq, at: from.At, lastSize: schemas.ByteSize(len(from.Data))}
}

// play goes on to the event that the run's summary has reached, or until wanted refuses one.
func (p *player) play(ctx context.Context, rec *record.Record, wanted func(*schemas.Event) bool) error {
	for p.seq < p.run.Seq {
		events, err := readPage(ctx, rec, schemas.System(p.run.Tenant), p.run, p.seq, keyframeBytes+p.played/2)
		if err != nil {
			return err
		}
		for i := range events {
			if !wanted(&events[i]) {
				return nil
			}
			if err := p.playEvent(ctx, &events[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// readPage reads about so many bytes of the events after a cursor, which must lie before the run's last.
func readPage(ctx context.Context, rec *record.Record, caller schemas.Caller, run *schemas.Run, after schemas.Cursor, bytes schemas.ByteSize) ([]schemas.Event, error) {
	limit := min(int(bytes/meanEvent(run))+2, 2*keyframeEvents, int(run.Seq-after))
	events, err := rec.Read(ctx, caller, run.ID, after, limit)
	if err == nil && len(events) == 0 {
		err = fmt.Errorf("run %s has %d events, but none can be read after %d", run.ID, run.Seq, after)
	}
	return events, err
}

// budget makes play stop after so many bytes, or so much time.
func (p *player) budget(bytes schemas.ByteSize, patience time.Duration) func(*schemas.Event) bool {
	deadline := time.Now().Add(patience)
	return func(*schemas.Event) bool { return p.played < bytes && (p.played == 0 || time.Now().Before(deadline)) }
}

func (p *player) playEvent(ctx context.Context, e *schemas.Event) error {
	if e.Type == schemas.EventResize {
		p.terminal.Resize(e.Cols, e.Rows)
	}
	p.scratch = display.Append(p.scratch[:0], e, p.run.TTY)
	for output := range slices.Chunk(p.scratch, feedBytes) {
		if err := ctx.Err(); err != nil {
			return err
		}
		p.terminal.Feed(output)
	}
	size := e.Size()
	p.seq, p.at, p.played = e.Seq, e.At, p.played+size
	p.since = progress{p.since.bytes + size, p.since.events + 1}
	if p.keyframeIsDue() && p.held < maxHeldKeyframes {
		screen := p.screen()
		p.keyframes = append(p.keyframes, archive.Keyframe{Tenant: p.run.Tenant, Run: p.run.ID, Screen: screen})
		p.since, p.lastSize = progress{}, schemas.ByteSize(len(screen.Data))
		p.held += p.lastSize
	}
	return nil
}

func (p *player) keyframeIsDue() bool {
	return (p.since.bytes >= keyframeBytes || p.since.events >= keyframeEvents) &&
		p.since.bytes+eventBytes*schemas.ByteSize(p.since.events) >= keyframeShare*p.lastSize
}

// nextKeyframe says how far the run must have come before playing on can give another keyframe.
// The player must have caught up with it.
func (p *player) nextKeyframe() progress {
	if p.since.bytes >= keyframeBytes || p.since.events >= keyframeEvents {
		return progress{p.run.Bytes + keyframeBytes, p.seq + keyframeEvents}
	}
	return progress{p.run.Bytes + keyframeBytes - p.since.bytes, p.seq + keyframeEvents - p.since.events}
}

func (p *player) screen() schemas.Screen {
	cols, rows := p.terminal.Size()
	return schemas.Screen{Seq: p.seq, At: p.at, Cols: cols, Rows: rows, Data: p.terminal.Snapshot()}
}

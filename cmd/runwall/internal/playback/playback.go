// Package playback plays a run in a person's terminal. The run's output goes to an emulator, and only
// its rows are painted, so no query, title or clipboard sequence of a recording gets through.
package playback

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/ingest/terminal"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/client"
)

const (
	// The speeds that a replay can have.
	MinSpeed = 1.0 / 16
	MaxSpeed = 1024.0

	tick = time.Second / 30
	// idleSeconds is the longest pause that is left when idle time is skipped.
	idleSeconds = 2
	seekSeconds = 5
	// framesAhead is how many frames are fetched before their time.
	framesAhead = 256
)

// Options say how to play.
type Options struct {
	// From is in seconds into the run.
	From     float64
	Speed    float64
	SkipIdle bool
	// Keys are the keys that the person presses. It may be nil.
	Keys <-chan string
	// Size returns the size of the person's terminal, or zeros if there is none.
	Size func() (cols, rows int)
}

type player struct {
	Options
	client   *client.Client
	run      schemas.Run
	view     view
	terminal *terminal.Terminal
	position float64
	paused   bool

	// frames come from fetch, which closes the channel at the run's end or after setting fetchErr.
	frames    chan schemas.Frame
	fetchErr  error
	stopFetch func()
	// next is the frame that waits for its time.
	next  *schemas.Frame
	ended bool
}

// Play plays a run to its end, or until the person quits, and leaves its last screen on out.
func Play(ctx context.Context, c *client.Client, run schemas.Run, out io.Writer, options Options) (err error) {
	p := &player{Options: options, client: c, run: run, view: view{out: out}, stopFetch: func() {}}
	defer func() { p.stopFetch() }()
	if err := p.seek(ctx, options.From); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, p.view.leave(p.terminal)) }()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for last := time.Now(); !p.ended && err == nil; {
		select {
		case <-ctx.Done():
			return nil
		case key := <-p.Keys:
			if key == "q" || key == "\x03" {
				return nil
			}
			err = p.press(ctx, key)
		case now := <-ticker.C:
			if !p.paused {
				p.advance(now.Sub(last).Seconds() * p.Speed)
			}
			last = now
		}
		cols, rows := p.Size()
		err = cmp.Or(err, p.view.paint(p.terminal, cols, rows, p.status()))
	}
	if p.ended {
		return cmp.Or(err, p.fetchErr)
	}
	return err
}

func (p *player) press(ctx context.Context, key string) error {
	switch key {
	case " ":
		p.paused = !p.paused
	case "+", "=":
		p.Speed = min(p.Speed*2, MaxSpeed)
	case "-":
		p.Speed = max(p.Speed/2, MinSpeed)
	case "i":
		p.SkipIdle = !p.SkipIdle
	case ".":
		if p.paused = true; p.peek() {
			p.advance(p.next.Offset - p.position)
		}
	case "j", "\x1b[D":
		return p.seek(ctx, max(0, p.position-seekSeconds))
	case "l", "\x1b[C":
		return p.seek(ctx, p.position+seekSeconds)
	}
	return nil
}

// advance plays the frames of the next so many seconds. The clock waits for frames that have not come.
func (p *player) advance(seconds float64) {
	target := p.position + seconds
	for deadline := time.Now().Add(tick); p.peek() && time.Now().Before(deadline); p.next = nil {
		if p.next.Offset > target+1e-9 {
			if p.position = target; p.SkipIdle {
				p.position = max(target, p.next.Offset-idleSeconds)
			}
			return
		}
		if p.next.Cols > 0 {
			p.terminal.Resize(p.next.Cols, p.next.Rows)
		}
		p.terminal.Feed(p.next.Data)
		p.position = max(p.position, p.next.Offset)
	}
}

// peek reports whether the next frame is there.
func (p *player) peek() bool {
	if p.next == nil {
		select {
		case frame, open := <-p.frames:
			if p.ended = !open; open {
				p.next = &frame
			}
		case <-time.After(time.Millisecond):
		}
	}
	return p.next != nil
}

func (p *player) seek(ctx context.Context, seconds float64) error {
	screen, err := p.client.ScreenAt(ctx, p.run.ID, seconds)
	if err != nil {
		return err
	}
	p.stopFetch()
	p.terminal = terminal.New(screen.Cols, screen.Rows)
	p.terminal.Feed(screen.Data)
	p.position, p.next, p.frames = seconds, nil, make(chan schemas.Frame, framesAhead)

	ctx, cancel := context.WithCancel(ctx)
	group := conc.NewWaitGroup()
	group.Go(func() {
		defer close(p.frames)
		p.fetchErr = p.fetch(ctx, screen.Seq)
	})
	p.stopFetch = func() {
		cancel()
		group.Wait()
	}
	return nil
}

func (p *player) fetch(ctx context.Context, after schemas.Cursor) error {
	for {
		page, err := p.client.Frames(ctx, p.run.ID, after)
		for _, frame := range page.Frames {
			select {
			case p.frames <- frame:
			case <-ctx.Done():
				return nil
			}
		}
		if ctx.Err() != nil {
			return nil
		}
		if err != nil || page.Ended {
			return err
		}
		after = page.Next
	}
}

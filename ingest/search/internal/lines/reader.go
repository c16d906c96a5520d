// Package lines turns a run's events into the lines of text that each one put on display.
//
// It follows the cursor as a terminal does, so that what is overwritten is gone and what is drawn
// piecemeal is whole. Unlike a terminal it never wraps a line, knows no colours, and gives each
// stream a screen of its own, so that standard error cannot split a word of standard output.
package lines

import (
	"cmp"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/display"
)

// Carry is how many cells of a line's end are remembered, at least, from one event to the next.
const Carry = 1024

const (
	maxCols = 1000
	maxRows = 300
)

// Reader reads one run's events, in order. Its zero value is ready for the first, and it goes on
// the same after a trip through JSON.
type Reader struct {
	TTY  bool `json:"tty"`
	Cols int  `json:"cols"`
	Rows int  `json:"rows"`
	// Screens has one for each stream, and one under "" for all events other than output.
	Screens map[schemas.Stream]*screen `json:"screens"`
}

// Change is the lines that one event wrote or changed, each with a line feed after it.
type Change struct {
	Text []byte
	// Previous holds the same lines as they stood before; a new one is empty.
	Previous []byte
	// Continues is set if the first line only grew, and Leaves if the cursor stays on the last.
	// Each is the event at which that line began.
	Continues, Leaves schemas.Cursor

	seq schemas.Cursor
	fed []byte
}

// Read puts what e displays into change, whose memory it uses again.
func (r *Reader) Read(e *schemas.Event, change *Change) {
	*change = Change{Text: change.Text[:0], Previous: change.Previous[:0], seq: e.Seq, fed: display.Append(change.fed[:0], e, r.TTY)}
	switch {
	case e.Summary != nil:
		r.TTY, r.Cols, r.Rows = e.Summary.TTY, e.Summary.Cols, e.Summary.Rows
	case e.Type == schemas.EventResize:
		r.Cols, r.Rows = e.Cols, e.Rows
	case len(change.fed) > 0:
		s := r.screenOf(e)
		s.change = change
		s.resize(r.size())
		s.feed(change.fed)
		s.finish()
	}
}

// size has no columns for a program without a terminal, which cannot know where its lines wrap.
func (r *Reader) size() (cols, rows int) {
	if r.TTY {
		cols = min(max(cmp.Or(r.Cols, schemas.DefaultCols), 1), maxCols)
	}
	return cols, min(max(cmp.Or(r.Rows, schemas.DefaultRows), 1), maxRows)
}

func (r *Reader) screenOf(e *schemas.Event) *screen {
	var stream schemas.Stream
	if e.Type == schemas.EventOutput {
		stream = cmp.Or(e.Stream, schemas.StreamStdout)
	}
	if r.Screens == nil {
		r.Screens = map[schemas.Stream]*screen{}
	}
	if r.Screens[stream] == nil {
		r.Screens[stream] = &screen{}
	}
	return r.Screens[stream]
}

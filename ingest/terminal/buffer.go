package terminal

import "slices"

const (
	// scrollback is how many rows xterm.js keeps above the screen. Their number decides where a saved
	// cursor comes back to, so it is counted to the full.
	scrollback = 1000
	// keptHistory is how many of those rows keep their text, for a resize to bring back.
	keptHistory = 100

	tabWidth = 8
)

// savedCursor is what DECSC keeps. Its row counts from the top of the history.
type savedCursor struct {
	x, row  int
	pen     pen
	charset charset
}

// buffer is the normal screen or the alternate one.
type buffer struct {
	cols, rows int
	// lines are the kept history and then the screen. The alternate buffer has none while it is not shown.
	lines []*line
	// forgotten counts the rows of history above lines.
	forgotten int
	// alternate says that the buffer has no history and does not reflow.
	alternate bool
	// x is cols after a character in the last column: the wrap waits for the next one.
	x, y int
	// top and bottom are the margins, both inside the region that scrolls.
	top, bottom int
	tabs        []bool
	saved       savedCursor
}

func newBuffer(cols, rows int, alternate bool) *buffer {
	b := &buffer{cols: cols, rows: rows, alternate: alternate}
	b.clear()
	return b
}

// clear drops all but the saved cursor.
func (b *buffer) clear() {
	b.lines, b.x, b.y, b.top, b.bottom = nil, 0, 0, 0, b.rows-1
	b.tabs = defaultTabs(b.cols)
}

func defaultTabs(cols int) []bool {
	tabs := make([]bool, cols)
	for x := tabWidth; x < cols; x += tabWidth {
		tabs[x] = true
	}
	return tabs
}

// open gives a cleared buffer its rows.
func (b *buffer) open(blank cell) {
	for range b.rows {
		b.lines = append(b.lines, &line{rest: blank})
	}
}

func (b *buffer) screen() []*line { return b.lines[len(b.lines)-b.rows:] }

func (b *buffer) row() *line { return b.screen()[b.y] }

// history counts the rows above the screen.
func (b *buffer) history() int { return b.forgotten + len(b.lines) - b.rows }

func (b *buffer) inRegion() bool { return b.y >= b.top && b.y <= b.bottom }

// scroll moves the region up by a row, which goes into the history if the region begins at the top.
func (b *buffer) scroll(blank cell) {
	kept := len(b.lines) - b.rows
	switch {
	case b.top > 0 || b.alternate:
		shiftUp(b.screen()[b.top:b.bottom+1], 1, blank)
	case kept < keptHistory:
		b.lines = slices.Insert(b.lines, kept+b.bottom+1, &line{rest: blank})
	default:
		shiftUp(b.lines[:kept+b.bottom+1], 1, blank)
		b.forgotten = min(b.forgotten+1, scrollback-keptHistory)
	}
}

// shiftUp drops the first n lines, and brings in empty ones at the end.
func shiftUp(lines []*line, n int, blank cell) {
	for range min(n, len(lines)) {
		first := lines[0]
		copy(lines, lines[1:])
		first.reset(blank)
		lines[len(lines)-1] = first
	}
}

// shiftDown drops the last n lines, and brings in empty ones at the start.
func shiftDown(lines []*line, n int, blank cell) {
	for range min(n, len(lines)) {
		last := lines[len(lines)-1]
		copy(lines[1:], lines)
		last.reset(blank)
		lines[0] = last
	}
}

// tab moves the cursor over n stops, in the direction of step.
func (b *buffer) tab(n, step int) {
	if b.x == b.cols {
		return
	}
	for n > 0 && b.x+step >= 0 && b.x+step < b.cols {
		if b.x += step; b.tabs[b.x] {
			n--
		}
	}
}

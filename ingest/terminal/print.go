package terminal

import (
	"unicode/utf8"
	"unique"
)

const (
	// maxMarkBytes bounds the combining characters of one cell. Further ones are dropped.
	maxMarkBytes = 64
	// maxRepeat bounds the count of REP, here and in the dashboard.
	maxRepeat = 2000
)

// printASCII prints characters from space to tilde, a row's worth at a time where it can.
func (t *Terminal) printASCII(text []byte) {
	b := t.buffer
	for len(text) > 0 {
		if b.x == b.cols || t.modes.insert || t.charsets.active != ascii {
			t.print(rune(text[0]))
			text = text[1:]
			continue
		}
		n := min(len(text), b.cols-b.x)
		cells, c := b.row().claim(b.x, b.x+n, t.blank()), cell{pen: t.pen}
		for i, char := range text[:n] {
			cells[i] = c
			cells[i].char = rune(char)
		}
		b.x, text, t.lastWidth = b.x+n, text[n:], 1
	}
}

func (t *Terminal) print(r rune) {
	b := t.buffer
	c := cell{char: t.charsets.active.show(r), pen: t.pen}
	width := widthOf(c.char)
	switch {
	case width == 2:
		c.shape = wide
	case width == 0 && t.lastWidth > 0:
		t.join(r)
		return
	case width == 0 && b.x == b.cols:
		return
	case width == 0:
		c.shape = stray
	}
	switch {
	case b.x+width <= b.cols:
	case !t.modes.noWrap:
		t.wrap()
	case width == 2:
		b.x, t.lastWidth = b.cols-1, 0
		return
	case b.row().at(b.cols-1).shape == wideTail: // xterm.js hides the character behind the wide one.
		t.lastWidth = 0
		return
	default:
		b.x = b.cols - 1
	}
	if t.modes.insert {
		b.row().insert(b.x, width, b.cols, t.blank())
	}
	cells := b.row().claim(b.x, b.x+c.width(), t.blank())
	if cells[0] = c; c.shape == wide {
		cells[1] = cell{shape: wideTail, pen: t.pen}
	}
	b.x, t.lastWidth = b.x+c.width(), width
}

// last returns the character that lastWidth is about.
func (t *Terminal) last() *cell { return &t.buffer.row().cells[t.buffer.x-t.lastWidth] }

func (t *Terminal) join(mark rune) {
	c := t.last()
	if marks := c.markText(); len(marks)+utf8.RuneLen(mark) <= maxMarkBytes {
		c.marks = unique.Make(marks + string(mark))
	}
}

func (t *Terminal) wrap() {
	b := t.buffer
	b.row().erase(b.x, b.cols, b.cols, t.blank())
	t.down()
	b.x, b.row().wrapped = 0, true
}

// down moves the cursor down by a row, or scrolls at the bottom margin. It reports whether the cursor moved.
func (t *Terminal) down() bool {
	b := t.buffer
	if b.y == b.bottom {
		b.scroll(t.blank())
	} else if b.y < b.rows-1 {
		b.y++
		return true
	}
	return false
}

// repeat carries out REP.
func (t *Terminal) repeat(n int) {
	if t.lastWidth == 0 {
		return
	}
	c := *t.last()
	for range min(n, maxRepeat) {
		if t.print(c.char); t.lastWidth > 0 {
			t.last().marks = c.marks
		}
	}
}

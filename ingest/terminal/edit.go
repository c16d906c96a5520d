package terminal

import "slices"

// edit carries out the plain control sequences that insert, delete or scroll.
func (t *Terminal) edit(final byte, n int) {
	b, blank := t.buffer, t.blank()
	switch final {
	case '@': // ICH
		t.confine()
		b.row().insert(b.x, n, b.cols, blank)
	case 'P': // DCH
		t.confine()
		b.row().remove(b.x, n, b.cols, blank)
	case 'X': // ECH
		t.confine()
		b.row().erase(b.x, b.x+n, b.cols, blank)
	case 'L': // IL
		if t.confine(); b.inRegion() {
			shiftDown(b.screen()[b.y:b.bottom+1], n, blank)
			b.x = 0
		}
	case 'M': // DL
		if t.confine(); b.inRegion() {
			shiftUp(b.screen()[b.y:b.bottom+1], n, blank)
			b.x = 0
		}
	case 'S': // SU
		shiftUp(b.screen()[b.top:b.bottom+1], n, blank)
	case 'T': // SD, for which xterm.js leaves out the background
		shiftDown(b.screen()[b.top:b.bottom+1], n, cell{})
	case 'b':
		t.repeat(n)
	}
}

// shiftColumns inserts or removes n columns at x in every row between the margins.
func (t *Terminal) shiftColumns(shift func(l *line, x, n, cols int, blank cell), x, n int) {
	b := t.buffer
	if !b.inRegion() {
		return
	}
	for _, l := range b.screen()[b.top : b.bottom+1] {
		shift(l, x%b.cols, n, b.cols, t.blank())
		l.wrapped = false
	}
}

func (t *Terminal) erase(l *line, from, to int, selective bool) {
	if selective {
		l.eraseUnprotected(from, to, t.buffer.cols, t.blank())
	} else {
		l.erase(from, to, t.buffer.cols, t.blank())
	}
}

// eraseInLine carries out EL and DECSEL: from the cursor (0), up to it (1), or all (2).
func (t *Terminal) eraseInLine(part int, selective bool) {
	b := t.buffer
	switch {
	case part == 2 || part == 0 && b.x == 0:
		t.eraseRows(b.screen()[b.y:b.y+1], selective)
	case part == 0:
		t.erase(b.row(), b.x, b.cols, selective)
	case part == 1:
		t.erase(b.row(), 0, b.x+1, selective)
	}
}

// eraseInDisplay carries out ED and DECSED, whose parts are those of EL, and the history (3).
func (t *Terminal) eraseInDisplay(part int, selective bool) {
	b := t.buffer
	switch part {
	case 0:
		t.eraseInLine(0, selective)
		t.eraseRows(b.screen()[b.y+1:], selective)
	case 1:
		t.eraseInLine(1, selective)
		t.eraseRows(b.screen()[:b.y], selective)
		b.row().wrapped = false
		// xterm.js means the next row here, but counts from the top of the history.
		if next := b.y + 1 - b.forgotten; b.x+1 >= b.cols && next >= 0 && next < len(b.lines) {
			b.lines[next].wrapped = false
		}
	case 2:
		t.eraseRows(b.screen(), selective)
	case 3:
		b.lines, b.forgotten = slices.Delete(b.lines, 0, len(b.lines)-b.rows), 0
	}
}

func (t *Terminal) eraseRows(lines []*line, selective bool) {
	for _, l := range lines {
		t.erase(l, 0, t.buffer.cols, selective)
		l.wrapped = false
	}
}

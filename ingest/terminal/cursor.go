package terminal

// move carries out the plain control sequences that place the cursor, its margins or its stops.
func (t *Terminal) move(final byte, params []param) {
	b := t.buffer
	n, second := max(params[0].value, 1), 0
	if len(params) > 1 {
		second = params[1].value
	}
	switch final {
	case 'A', 'F': // CUU, CPL
		if b.y >= b.top {
			n = min(n, b.y-b.top)
		}
		t.moveBy(0, -n)
	case 'B', 'E': // CUD, CNL
		if b.y <= b.bottom {
			n = min(n, b.bottom-b.y)
		}
		t.moveBy(0, n)
	case 'C', 'a': // CUF, HPR
		t.moveBy(n, 0)
	case 'D': // CUB
		t.moveBy(-n, 0)
	case 'e': // VPR
		t.moveBy(0, n)
	case 'G', '`': // CHA, HPA
		t.moveTo(n-1, b.y)
	case 'd': // VPA
		t.moveTo(b.x, n-1)
	case 'H', 'f': // CUP, HVP
		t.moveTo(second-1, n-1)
	case 'I': // CHT
		b.tab(n, +1)
	case 'Z': // CBT
		b.tab(n, -1)
	case 'g': // TBC
		if params[0].value == 3 {
			clear(b.tabs)
		} else if params[0].value == 0 && b.x < b.cols {
			b.tabs[b.x] = false
		}
	case 'r': // DECSTBM
		if second == 0 || second > b.rows {
			second = b.rows
		}
		if second > n {
			b.top, b.bottom = n-1, second-1
			t.moveTo(0, 0)
		}
	case 's':
		t.saveCursor()
	case 'u':
		t.restoreCursor()
	}
	if final == 'E' || final == 'F' {
		b.x = 0
	}
}

// confine brings the cursor onto the screen, which ends a pending wrap, and in origin mode between the margins.
func (t *Terminal) confine() {
	b := t.buffer
	b.x, b.y = min(max(b.x, 0), b.cols-1), min(max(b.y, 0), b.rows-1)
	if t.modes.origin {
		b.y = min(max(b.y, b.top), b.bottom)
	}
}

// moveTo counts y from the top margin in origin mode.
func (t *Terminal) moveTo(x, y int) {
	b := t.buffer
	if b.x, b.y = x, y; t.modes.origin {
		b.y += b.top
	}
	t.confine()
}

// moveBy, in origin mode, also adds the top margin once more, because xterm.js does.
func (t *Terminal) moveBy(dx, dy int) {
	t.confine()
	t.moveTo(t.buffer.x+dx, t.buffer.y+dy)
}

func (t *Terminal) backspace() {
	b := t.buffer
	if !t.modes.reverseWrap {
		t.confine()
	}
	switch {
	case b.x > 0:
		b.x--
	case t.modes.reverseWrap && b.y > b.top && b.y <= b.bottom && b.row().wrapped:
		b.row().wrapped = false
		if b.x, b.y = b.cols-1, b.y-1; b.row().at(b.x).blank() {
			b.x--
		}
	}
}

func (t *Terminal) saveCursor() {
	b := t.buffer
	b.saved = savedCursor{x: b.x, row: b.history() + b.y, pen: t.pen, charset: t.charsets.active}
}

func (t *Terminal) restoreCursor() {
	b := t.buffer
	b.x, b.y, t.pen, t.charsets.active = b.saved.x, b.saved.row-b.history(), b.saved.pen, b.saved.charset
	t.confine()
}

package terminal

import "strings"

// control carries out a C0 control.
func (t *Terminal) control(r rune) {
	b := t.buffer
	switch r {
	case '\b':
		t.backspace()
	case '\t':
		b.tab(1, +1)
	case '\n', '\v', '\f':
		if t.down() {
			b.row().wrapped = false
		}
		if b.x = min(b.x, b.cols-1); t.newlineMode {
			b.x = 0
		}
	case '\r':
		b.x = 0
	case 0x0e: // SO
		t.charsets.shift(1)
	case 0x0f: // SI
		t.charsets.shift(0)
	}
	t.lastWidth = 0
}

// escape carries out a sequence of ESC, intermediates and a final byte.
func (t *Terminal) escape(intermediates string, final byte) {
	switch intermediates {
	case "":
		t.bareEscape(final)
	case "(", ")", "*", "+", "-", ".":
		if set, known := charsetNamed(final); known {
			t.charsets.designate(strings.Index("()*+ -.", intermediates)%4, set)
		}
	case "%":
		if final == '@' || final == 'G' {
			t.charsets.shift(0)
			t.charsets.designate(0, ascii)
		}
	case "#":
		if final == '8' { // DECALN
			for _, l := range t.buffer.screen() {
				l.reset(cell{char: 'E', pen: t.pen})
			}
			t.moveTo(0, 0)
		}
	}
}

func (t *Terminal) bareEscape(final byte) {
	b := t.buffer
	switch final {
	case '7':
		t.saveCursor()
	case '8':
		t.restoreCursor()
	case 'D': // IND
		t.confine()
		t.down()
	case 'E': // NEL
		b.x = 0
		t.down()
	case 'H': // HTS
		if b.x > 0 && b.x < b.cols {
			b.tabs[b.x] = true
		}
	case 'M': // RI
		if t.confine(); b.y == b.top {
			shiftDown(b.screen()[b.top:b.bottom+1], 1, t.blank())
		} else {
			b.y = max(0, b.y-1)
		}
	case 'c': // RIS
		t.reset(b.cols, b.rows)
	case '~':
		t.charsets.shift(1)
	case 'n', '}':
		t.charsets.shift(2)
	case 'o', '|':
		t.charsets.shift(3)
	}
}

// csi carries out a control sequence. Those that ask something, or that change only what a key sends, do nothing.
func (t *Terminal) csi(name command, params []param) {
	first := params[0].value
	switch name {
	case command{final: 'm'}:
		t.pen.apply(params)
	case command{final: 'h'}, command{final: 'l'}:
		t.setModes(params, name.final == 'h')
	case command{prefix: '?', final: 'h'}, command{prefix: '?', final: 'l'}:
		t.setPrivateModes(params, name.final == 'h')
	case command{final: 'J'}, command{prefix: '?', final: 'J'}:
		t.eraseInDisplay(first, name.prefix == '?')
	case command{final: 'K'}, command{prefix: '?', final: 'K'}:
		t.eraseInLine(first, name.prefix == '?')
	case command{intermediate: ' ', final: '@'}: // SL
		t.shiftColumns((*line).remove, 0, max(first, 1))
	case command{intermediate: ' ', final: 'A'}: // SR
		t.shiftColumns((*line).insert, 0, max(first, 1))
	case command{intermediate: '\'', final: '}'}: // DECIC
		t.shiftColumns((*line).insert, t.buffer.x, max(first, 1))
	case command{intermediate: '\'', final: '~'}: // DECDC
		t.shiftColumns((*line).remove, t.buffer.x, max(first, 1))
	case command{intermediate: '!', final: 'p'}:
		t.softReset()
	case command{intermediate: ' ', final: 'q'}: // DECSCUSR
		if first <= 6 {
			t.modes.cursorStyle = first
		}
	case command{intermediate: '"', final: 'q'}: // DECSCA
		if first == 1 {
			t.pen.attributes |= protected
		} else if first <= 2 {
			t.pen.attributes &^= protected
		}
	case command{final: name.final}:
		t.move(name.final, params)
		t.edit(name.final, max(first, 1))
	}
}

func (t *Terminal) setModes(params []param, on bool) {
	for _, p := range params {
		switch p.value {
		case 4:
			t.modes.insert = on
		case 20:
			t.newlineMode = on
		}
	}
}

func (t *Terminal) setPrivateModes(params []param, on bool) {
	for _, p := range params {
		if on && (p.value == 1048 || p.value == 1049) {
			t.saveCursor()
		}
		switch p.value {
		case 2: // DECANM
			if on {
				t.charsets = charsets{level: t.charsets.level}
			}
		case 6:
			t.modes.origin = on
			t.moveTo(0, 0)
		case 7:
			t.modes.noWrap = !on
		case 25:
			t.cursorHidden = !on
		case 45:
			t.modes.reverseWrap = on
		case 47, 1047, 1049:
			t.showAlternate(on)
		}
		if !on && (p.value == 1048 || p.value == 1049) {
			t.restoreCursor()
		}
	}
}

// showAlternate changes between the screens. The cursor stays where it is.
func (t *Terminal) showAlternate(on bool) {
	if t.buffer.alternate == on {
		return
	}
	x, y := t.buffer.x, t.buffer.y
	if on {
		t.buffer = t.alternate
		t.alternate.open(t.blank())
	} else {
		t.buffer = t.normal
		t.alternate.clear()
	}
	t.buffer.y = y
	t.confine()
	t.buffer.x = x
	// Snapshot brings back a restored set through the saved cursor of the screen that shows.
	if t.charsets.active != t.buffer.saved.charset {
		t.charsets.designate(t.charsets.level, t.charsets.active)
	}
}

// softReset carries out DECSTR.
func (t *Terminal) softReset() {
	b := t.buffer
	t.pen, t.modes, t.charsets, t.cursorHidden = pen{}, modes{}, charsets{}, false
	b.top, b.bottom, b.saved = 0, b.rows-1, savedCursor{row: b.history()}
}

package terminal

import (
	"fmt"
	"slices"
	"strings"
)

// Snapshot returns escape sequences that bring any terminal of this size, ours or xterm.js, into
// the state of t: both screens, the history, and a sequence or character that is half read.
// schemas/formats/keyframe.md describes them.
func (t *Terminal) Snapshot() []byte {
	p := &painter{}
	p.put("\x18\x1bc\x1b[20l")
	p.buffer(t.normal)
	if t.buffer.alternate || t.alternate.saved != (savedCursor{}) {
		p.use(pen{})
		p.put("\x1b[%dH\x1b[?47h\x1b[H", t.normal.y+1)
		if p.buffer(t.alternate); !t.buffer.alternate {
			p.put("\x1b[?47l")
		}
	}
	p.modes(t)
	p.cursor(t)
	return t.parser.appendPending(p.out)
}

// painter writes escape sequences for a terminal whose pen it knows.
type painter struct {
	out []byte
	pen pen
}

func (p *painter) put(format string, args ...any) { p.out = fmt.Appendf(p.out, format, args...) }

func (p *painter) putIf(wanted bool, sequence string) {
	if wanted {
		p.out = append(p.out, sequence...)
	}
}

func (p *painter) use(next pen) {
	if next != p.pen {
		p.out, p.pen = next.append(p.out), next
	}
}

func (p *painter) lineFeeds(n int) { p.out = append(p.out, strings.Repeat("\n", n)...) }

// buffer paints b on an empty screen, from its top left corner.
func (p *painter) buffer(b *buffer) {
	if b.saved != (savedCursor{}) {
		p.savedCursor(b)
	}
	if b.lines == nil {
		return
	}
	p.lines(b)
	if !slices.Equal(b.tabs, defaultTabs(b.cols)) {
		p.put("\x1b[3g")
		for x, stop := range b.tabs {
			if stop {
				p.put("\x1b[%dG\x1bH", x+1)
			}
		}
	}
	if b.top > 0 || b.bottom < b.rows-1 {
		p.put("\x1b[%d;%dr", b.top+1, b.bottom+1)
	}
}

// savedCursor scrolls down to the saved row, which may lie anywhere in a full history, saves, and clears up.
func (p *painter) savedCursor(b *buffer) {
	p.lineFeeds(b.saved.row)
	p.put("\x1b[%dG", b.saved.x+1)
	p.putIf(b.saved.x == b.cols, " ")
	p.use(b.saved.pen)
	p.put("\x1b(%c\x1b7\x1b(B", b.saved.charset.final())
	p.use(pen{})
	p.put("\x1b[H\x1b[2J\x1b[3J")
}

// lines prints the rows in order, so that the first ones scroll into the history.
func (p *painter) lines(b *buffer) {
	above := &line{}
	p.lineFeeds(max(0, b.forgotten-1))
	for i, l := range b.lines {
		first := i == 0 && b.forgotten == 0
		if l.wrapped {
			p.wrap(above.at(b.cols-1), l.at(0), b.cols, first)
			p.putIf(first && b.rows > 1, "\x1b[S\x1b[H")
			p.putIf(first && b.rows == 1, "\x1b[3J")
		} else if !first {
			p.use(pen{})
			p.put("\r\n")
		}
		p.cells(l, b.cols)
		above = l
	}
}

// wrap goes on to the next row so that it counts as wrapped, which only printing past the edge does.
func (p *painter) wrap(edge, next cell, cols int, now bool) {
	switch {
	case edge.blank():
		// A wide character does not fit the last column, and leaves it blank.
		p.use(edge.pen)
		p.put("\x1b[%dG\u3000", cols)
	case now || next.blank() || next.shape == stray || next.pen.bg != 0:
		p.put(" ")
	default:
		return // The row's first character wraps by itself.
	}
	p.use(pen{})
	p.put("\r\x1b[%dX", cols)
}

// cells paints a row that is empty, from its first column. If its last column holds a character, the wrap is then pending.
func (p *painter) cells(l *line, cols int) {
	for x := 0; x < cols; {
		c := l.at(x)
		if !c.blank() {
			p.cell(c)
			x += c.width()
			continue
		}
		start := x
		for x < cols && l.at(x) == c {
			if x++; x > len(l.cells) {
				x = cols
			}
		}
		if c.pen != (pen{}) {
			p.use(c.pen)
			p.put("\x1b[%dX", x-start)
		}
		if x < cols {
			p.put("\x1b[%dC", x-start)
		}
	}
}

func (p *painter) cell(c cell) {
	p.use(c.pen)
	p.putIf(c.shape == stray, "\x00") // After any control, a combining character has nothing to join.
	p.out = c.appendText(p.out)
}

// modes selects all but insert mode, which would disturb the placing of the cursor.
func (p *painter) modes(t *Terminal) {
	p.putIf(t.modes.origin, "\x1b[?6h")
	p.putIf(t.modes.noWrap, "\x1b[?7l")
	p.putIf(t.modes.reverseWrap, "\x1b[?45h")
	p.putIf(t.newlineMode, "\x1b[20h")
	p.putIf(t.cursorHidden, "\x1b[?25l")
	p.putIf(!t.cursorHidden, "\x1b[?25h")
	if t.modes.cursorStyle != 0 {
		p.put("\x1b[%d q", t.modes.cursorStyle)
	}
}

func (p *painter) charsets(sets charsets) {
	for slot, set := range sets.slots {
		if set != ascii {
			p.put("\x1b%c%c", "()*+"[slot], set.final())
		}
	}
	p.put("%s", [...]string{"", "\x0e", "\x1bn", "\x1bo"}[sets.level])
}

// cursor places the cursor, and selects the pen and the character sets. No sequence leaves a wrap
// pending, or a character open to be joined: for those it prints the character before the cursor again.
func (p *painter) cursor(t *Terminal) {
	b := t.buffer
	// Only restoring the cursor makes a set active that its slot does not hold.
	restored := t.charsets.active != t.charsets.slots[t.charsets.level]
	early := restored || t.lastWidth > 0
	printing := ascii
	if early {
		p.charsets(t.charsets)
		printing = t.charsets.active
	}
	if restored {
		p.put("\x1b8")
		p.pen = b.saved.pen
	}
	switch {
	case t.lastWidth > 0:
		p.moveTo(t, b.x-t.lastWidth)
		if t.modes.insert {
			p.put("\x1b[%dP\x1b[4h", t.lastWidth)
		}
		p.cellIn(printing, *t.last())
		return
	case b.x < b.cols:
		p.moveTo(t, b.x)
	case b.row().at(b.cols-1).blank() && !b.alternate && !restored:
		// The cursor brings a pending wrap back from the other screen.
		p.put("\x1b[?47h\x1b[%d;%dH \x1b[?47l", b.y+1, b.cols)
	default:
		x := b.cols - 1
		if b.row().at(x).shape == wideTail {
			x--
		}
		p.moveTo(t, x)
		p.cellIn(printing, b.row().at(x))
		p.put("\x00")
	}
	if !early {
		p.charsets(t.charsets)
	}
	p.use(t.pen)
	p.putIf(t.modes.insert, "\x1b[4h")
}

// moveTo goes to column x of the cursor's row.
func (p *painter) moveTo(t *Terminal, x int) {
	y := t.buffer.y
	if t.modes.origin {
		y -= t.buffer.top
	}
	p.put("\x1b[%d;%dH", y+1, x+1)
}

func (p *painter) cellIn(set charset, c cell) {
	c.char = set.source(c.char)
	p.cell(c)
}

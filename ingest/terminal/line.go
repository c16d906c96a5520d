package terminal

import (
	"slices"
	"unicode/utf8"
	"unique"
)

type shape uint8

const (
	narrow shape = iota
	// wide is always followed by wideTail, which nothing else precedes.
	wide
	wideTail
	// stray is a character of no width that had none before it to join. It takes a column all the same.
	stray
)

// cell is one column of one row. The zero cell is blank, which reflow tells from a space.
type cell struct {
	// marks are the combining characters that follow char, if there are any.
	marks unique.Handle[string]
	char  rune
	shape shape
	pen   pen
}

func (c cell) blank() bool { return c.char == 0 && c.shape == narrow }

func (c cell) width() int {
	if c.shape == wide {
		return 2
	}
	return 1
}

func (c cell) markText() string {
	if c.marks == (unique.Handle[string]{}) {
		return ""
	}
	return c.marks.Value()
}

func (c cell) appendText(dst []byte) []byte {
	switch {
	case c.shape == wideTail:
		return dst
	case c.blank():
		return append(dst, ' ')
	}
	return append(utf8.AppendRune(dst, c.char), c.markText()...)
}

// line is one row. It stores cells only as far as they differ, so that clearing one costs nothing.
type line struct {
	cells []cell
	// rest fills the columns after cells.
	rest cell
	// wrapped says that the row continues the one above.
	wrapped bool
}

func (l *line) at(x int) cell {
	if x < len(l.cells) {
		return l.cells[x]
	}
	return l.rest
}

func (l *line) reset(fill cell) { *l = line{cells: l.cells[:0], rest: fill} }

// reach stores the first n cells.
func (l *line) reach(n int) {
	for len(l.cells) < n {
		l.cells = append(l.cells, l.rest)
	}
}

// cut blanks a wide character that lies across the left edge of column x.
func (l *line) cut(x int, blank cell) {
	if x < len(l.cells) && l.cells[x].shape == wideTail {
		l.cells[x-1], l.cells[x] = blank, blank
	}
}

// claim returns the cells from one column up to another, which the caller must all overwrite.
func (l *line) claim(from, to int, blank cell) []cell {
	l.cut(from, blank)
	l.cut(to, blank)
	l.reach(from)
	if more := to - len(l.cells); more > 0 {
		l.cells = slices.Grow(l.cells, more)[:to]
	}
	return l.cells[from:to]
}

func (l *line) erase(from, to, cols int, blank cell) {
	switch {
	case from >= cols:
	case to >= cols:
		l.cut(from, blank)
		l.reach(from)
		l.cells, l.rest = l.cells[:from], blank
	default:
		fill(l.claim(from, to, blank), blank)
	}
}

// eraseUnprotected is erase for the cells that DECSCA has not protected.
func (l *line) eraseUnprotected(from, to, cols int, blank cell) {
	l.reach(cols)
	for x := from; x < min(to, cols); x++ {
		if l.cells[x].pen.attributes&protected == 0 {
			l.claim(x, x+1, blank)[0] = blank
		}
	}
}

// insert moves the cells from x on to the right by n. What passes the edge is lost.
func (l *line) insert(x, n, cols int, blank cell) {
	n = min(n, cols-x)
	l.cut(x, blank)
	l.cut(cols-n, blank)
	end := min(max(len(l.cells), x)+n, cols)
	l.reach(end)
	copy(l.cells[x+n:end], l.cells[x:])
	fill(l.cells[x:x+n], blank)
}

// remove takes out n cells at x, and brings blanks in from the right.
func (l *line) remove(x, n, cols int, blank cell) {
	n = min(n, cols-x)
	l.cut(x, blank)
	l.cut(x+n, blank)
	if l.rest != blank {
		l.reach(cols)
	}
	l.reach(x + n)
	l.cells, l.rest = slices.Delete(l.cells, x, x+n), blank
}

// length returns the column after the last one that is not blank. A stray there does not count, as in xterm.js.
func (l *line) length(cols int) int {
	n := min(len(l.cells), cols)
	if n < cols && !l.rest.blank() {
		return cols
	}
	for n > 0 && l.cells[n-1].blank() {
		n--
	}
	if n > 0 && l.cells[n-1].shape == stray {
		n--
	}
	return n
}

func fill(cells []cell, with cell) {
	for i := range cells {
		cells[i] = with
	}
}

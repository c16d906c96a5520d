package terminal

import "slices"

// Resize changes the size of the screen, within the limits that Fit applies. Wrapped lines of the
// normal screen flow to the new width, but for the one that holds the cursor, which its program redraws.
func (t *Terminal) Resize(cols, rows int) {
	cols, rows = Fit(cols, rows)
	if cols == t.buffer.cols && rows == t.buffer.rows {
		return
	}
	x, row := t.buffer.x, t.buffer.row()
	t.normal.resize(cols, rows)
	t.alternate.resize(cols, rows)
	if t.buffer.x != x || t.buffer.row() != row {
		t.lastWidth = 0
	}
}

func (b *buffer) resize(cols, rows int) {
	if b.lines == nil {
		b.cols, b.rows = cols, rows
		b.clear()
	} else {
		b.recall()
		b.setRows(rows)
		b.setCols(cols)
		b.forget()
	}
	b.x, b.top, b.bottom = min(b.x, cols-1), 0, rows-1
	b.saved.x = min(b.saved.x, cols-1)
	b.saved.row = min(b.saved.row, b.capacity()-1)
}

// capacity is the most rows that the screen and its history come to.
func (b *buffer) capacity() int {
	if b.alternate {
		return b.rows
	}
	return b.rows + scrollback
}

// recall puts empty lines in place of the forgotten ones, so that an index counts from the top of the history.
func (b *buffer) recall() {
	recalled := make([]*line, b.forgotten, b.forgotten+len(b.lines))
	for i := range recalled {
		recalled[i] = &line{}
	}
	b.lines, b.forgotten = append(recalled, b.lines...), 0
}

func (b *buffer) forget() {
	b.forgotten = max(0, b.history()-keptHistory)
	b.lines = slices.Clone(b.lines[b.forgotten:])
}

// trim drops the history that there is no room for, and returns how many rows that was.
func (b *buffer) trim() int {
	excess := max(0, len(b.lines)-b.capacity())
	b.lines = b.lines[excess:]
	return excess
}

func (b *buffer) setRows(rows int) {
	for ; b.rows < rows; b.rows++ {
		if b.history() > 0 && b.y == b.rows-1 {
			b.y++
		} else {
			b.lines = append(b.lines, &line{})
		}
	}
	for ; b.rows > rows; b.rows-- {
		if b.y == b.rows-1 {
			b.y--
		} else {
			b.lines = b.lines[:len(b.lines)-1]
		}
	}
	b.saved.row = max(0, b.saved.row-b.trim())
}

func (b *buffer) setCols(cols int) {
	for _, l := range b.lines {
		if l.rest != (cell{}) {
			l.reach(b.cols)
			l.rest = cell{}
		}
	}
	switch {
	case b.alternate:
	case cols > b.cols:
		b.widen(cols)
	case cols < b.cols:
		b.narrow(cols)
	}
	for _, l := range b.lines {
		l.cut(cols, cell{})
		l.cells = l.cells[:min(len(l.cells), cols)]
	}
	b.cols = cols

	// Stops go on from the last one that there is.
	b.tabs = append(b.tabs, make([]bool, cols)...)[:cols]
	last := cols - 1
	for last > 0 && !b.tabs[last] {
		last--
	}
	for x := last + tabWidth; x < cols; x += tabWidth {
		b.tabs[x] = true
	}
}

func (b *buffer) widen(cols int) {
	cursor, history := b.history()+b.y, b.history()
	var lines []*line
	for start, end := 0, 0; start < len(b.lines); start = end {
		for end = start + 1; end < len(b.lines) && b.lines[end].wrapped; {
			end++
		}
		paragraph := b.lines[start:end]
		if len(paragraph) > 1 && (cursor < start || cursor >= end) {
			paragraph = flow(paragraph, b.cols, cols)
			for len(paragraph) > 1 && paragraph[len(paragraph)-1].length(cols) == 0 {
				paragraph = paragraph[:len(paragraph)-1]
			}
		}
		lines = append(lines, paragraph...)
	}
	// History fills the room that was won. When it runs out, the text moves up.
	won := len(b.lines) - len(lines)
	b.y = max(0, b.y-max(0, won-history))
	b.saved.row = max(0, b.saved.row-won)
	for len(lines) < b.rows {
		lines = append(lines, &line{})
	}
	b.lines = lines
}

// narrow works from the bottom up. While there is no history, each new row pushes the cursor down
// and one of the old rows off the bottom; after that, a row into the history.
func (b *buffer) narrow(cols int) {
	history, old := b.history(), len(b.lines)
	added := map[int][]*line{} // by the index of the line that they follow
	for end, start := len(b.lines), 0; end > 0; end = start {
		for start = end - 1; start > 0 && b.lines[start].wrapped; {
			start--
		}
		paragraph, cursor := b.lines[start:end], history+b.y
		if cursor >= start && cursor < end || len(paragraph) == 1 && paragraph[0].length(b.cols) <= cols {
			continue
		}
		flowed := flow(paragraph, b.cols, cols)
		more := flowed[copy(paragraph, flowed):]
		added[end-1] = more
		for range more {
			if history == 0 && b.y < b.rows-1 {
				b.y, old = b.y+1, old-1
			} else {
				history = min(history+1, scrollback)
			}
		}
		b.saved.row = min(b.saved.row+len(more), history+b.rows-1)
	}
	var lines []*line
	for i, l := range b.lines {
		if i < old {
			lines = append(lines, l)
		}
		lines = append(lines, added[i]...)
	}
	b.lines = lines
	b.trim()
}

// flow breaks the rows of one wrapped line again, at a new width.
func flow(paragraph []*line, from, to int) []*line {
	var text []cell
	for i, l := range paragraph {
		n := from
		switch {
		case i == len(paragraph)-1:
			n = l.length(from)
		case l.at(from-1).blank() && paragraph[i+1].at(0).shape == wide:
			n-- // The wide character did not fit there.
		}
		l.reach(n)
		text = append(text, l.cells[:n]...)
	}
	var lines []*line
	for len(lines) == 0 || len(text) > 0 {
		n := min(to, len(text))
		if n > 0 && text[n-1].shape == wide {
			n--
		}
		lines = append(lines, &line{cells: text[:n:n], wrapped: len(lines) > 0 || paragraph[0].wrapped})
		text = text[n:]
	}
	return lines
}

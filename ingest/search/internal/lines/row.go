package lines

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/runwall/runwall/schemas"
)

// Cells that hold no character of their own. Both are control characters, which are never printed.
const (
	blank rune = 0
	// tail is the second half of a wide character.
	tail rune = 1
)

// cells are written in JSON as a string.
type cells []rune

func (c cells) MarshalText() ([]byte, error) { return []byte(string(c)), nil }

func (c *cells) UnmarshalText(text []byte) error {
	*c = bytes.Runes(text)
	return nil
}

// appendText writes a tab as itself, without the blanks that it skipped.
func (c cells) appendText(dst []byte) []byte {
	end, tabbed := len(dst), false
	for _, r := range c {
		switch {
		case r > tail:
			dst = utf8.AppendRune(dst, r)
			end, tabbed = len(dst), r == '\t'
		case r == blank && !tabbed:
			dst = append(dst, ' ')
		}
	}
	return dst[:end]
}

type row struct {
	Cells cells `json:"cells,omitempty"`
	// Shown is the row's text at the end of the last event that left any in it.
	Shown string `json:"shown,omitzero"`
	// Began is the event since which the text has only grown.
	Began schemas.Cursor `json:"began,omitzero"`
	dirty bool
}

func (r *row) put(x int, char rune) {
	for len(r.Cells) <= x {
		r.Cells = append(r.Cells, blank)
	}
	r.Cells[x], r.dirty = char, true
}

// erase blanks the cells from one column up to another.
func (r *row) erase(from, to int) {
	if from, r.dirty = min(from, len(r.Cells)), true; to >= len(r.Cells) {
		r.Cells = r.Cells[:from]
	} else {
		clear(r.Cells[from:to])
	}
}

// shift opens n blank cells at x, or closes as many if n is negative. No more than maxCols cells move.
func (r *row) shift(x, n int) {
	r.erase(x+maxCols, len(r.Cells))
	switch {
	case x >= len(r.Cells):
	case n > 0:
		r.Cells = slices.Insert(r.Cells, x, make(cells, n)...)
	default:
		r.Cells = slices.Delete(r.Cells, x, min(x-n, len(r.Cells)))
	}
}

// report adds the row to the change if it shows something new, and returns its text.
func (r *row) report(c *Change) (text []byte, added bool) {
	if !r.dirty {
		return nil, false
	}
	r.dirty = false
	start := len(c.Text)
	c.Text = r.Cells.appendText(c.Text)
	text, c.Text = c.Text[start:], c.Text[:start]
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, false // A row that is wiped, and then drawn the same, has shown nothing new.
	}
	common := min(len(text), len(r.Shown))
	agree := string(text[:common]) == r.Shown[:common]
	if agree && len(text) == common {
		return text, false
	}
	if !agree || r.Shown == "" {
		r.Began = c.seq
	} else if start == 0 {
		c.Continues = r.Began
	}
	c.Text = append(c.Text[:start+len(text)], '\n')
	c.Previous = append(append(c.Previous, r.Shown...), '\n')
	return text, true
}

// retire reports a row that leaves the screen, and makes it a new one.
func (r *row) retire(c *Change) {
	r.report(c)
	*r = row{Cells: r.Cells[:0]}
}

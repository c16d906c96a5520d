package playback

import (
	"fmt"
	"io"
	"time"

	"github.com/runwall/runwall/ingest/terminal"
)

const (
	// EnterScreen and LeaveScreen switch to the alternate screen and back. It does not
	// wrap: a terminal that disagrees about a width then spoils one row only.
	EnterScreen = "\x1b[?1049h\x1b[?7l"
	LeaveScreen = "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l"
)

// view paints an emulator's screen on a real terminal, and remembers what it painted.
type view struct {
	out        io.Writer
	cols, rows int
	// painted holds the rows, and last the status line.
	painted []string
	cursor  string
}

// paint draws the rows that have changed. A screen that is too tall is cut so that its cursor shows.
func (v *view) paint(t *terminal.Terminal, cols, rows int, status string) error {
	screenCols, screenRows := t.Size()
	if cols < 2 || rows < 2 {
		cols, rows = screenCols, screenRows+1
	}
	var out []byte
	if v.painted == nil {
		out = append(out, EnterScreen...)
	}
	if cols != v.cols || rows != v.rows {
		out = append(out, "\x1b[2J"...)
		v.cols, v.rows, v.painted = cols, rows, make([]string, rows)
	}
	x, y, visible := t.Cursor()
	top := max(0, y-(rows-2))
	for i := range rows {
		var row []byte
		if i == rows-1 {
			row = fmt.Appendf(nil, "\x1b[7m%-*.*s\x1b[0m", cols, cols, status)
		} else if top+i < screenRows {
			row = t.AppendRow(nil, top+i, cols)
		}
		if string(row) != v.painted[i] {
			out, v.painted[i] = fmt.Appendf(out, "\x1b[?25l\x1b[%dH\x1b[K%s", i+1, row), string(row)
		}
	}
	cursor := "\x1b[?25l"
	if visible && x < cols {
		cursor = fmt.Sprintf("\x1b[%d;%dH\x1b[?25h", y-top+1, x+1)
	}
	if len(out) == 0 && cursor == v.cursor {
		return nil
	}
	v.cursor = cursor
	_, err := v.out.Write(append(out, cursor...))
	return err
}

// leave gives the terminal back, and prints the screen where it stays.
func (v *view) leave(t *terminal.Terminal) error {
	if v.painted == nil {
		return nil
	}
	rows := t.Text()
	for len(rows) > 0 && rows[len(rows)-1] == "" {
		rows = rows[:len(rows)-1]
	}
	out := []byte(LeaveScreen)
	for y := range rows {
		out = append(t.AppendRow(out, y, v.cols), "\r\n"...)
	}
	_, err := v.out.Write(out)
	return err
}

func (p *player) status() string {
	state, idle := "playing", "skip idle"
	if p.paused {
		state = "paused "
	}
	if p.SkipIdle {
		idle = "keep idle"
	}
	length := "live"
	if p.run.EndedAt != nil {
		length = clock(p.run.Offset(*p.run.EndedAt))
	}
	return fmt.Sprintf(" %s %s / %s %gx  space pause  j l seek  . step  + - speed  i %s  q quit", state, clock(p.position), length, p.Speed, idle)
}

func clock(seconds float64) string { return (time.Duration(seconds) * time.Second).String() }

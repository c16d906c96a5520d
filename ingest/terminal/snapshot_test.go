package terminal

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/runwall/runwall/ingest/terminal/terminaltest"
)

var sessions = flag.Uint64("sessions", 200, "how many made-up sessions each property test plays")

// describe writes out all of a terminal's state, without the help of Snapshot.
func describe(t *Terminal) []string {
	state := []string{fmt.Sprintf("%v %v %+v %v %v last %d, parser %d %q", t.pen, t.charsets, t.modes,
		t.newlineMode, t.cursorHidden, t.lastWidth, t.parser.state, t.parser.appendPending(nil))}
	state = append(state, fmt.Sprint("x ", t.buffer.x, " alternate ", t.buffer.alternate))
	for _, b := range []*buffer{t.normal, t.alternate} {
		state = append(state, fmt.Sprint(b.cols, b.rows, b.forgotten, b.y, b.top, b.bottom, b.saved, b.tabs))
		for _, l := range b.lines {
			row := fmt.Append(nil, l.wrapped, " ")
			for x := range b.cols {
				c := l.at(x)
				if b.alternate && c.char == ' ' { // Only reflow tells a space from a blank.
					c.char = 0
				}
				if row = append(c.appendText(row), "|<>~"[c.shape]); c.blank() {
					row = append(row, '_')
				}
				if c.pen != (pen{}) {
					row = c.pen.append(row)
				}
			}
			state = append(state, string(row))
		}
	}
	return state
}

func restore(from *Terminal) *Terminal {
	t := New(from.Size())
	t.Feed([]byte("what was here before\x1b[?1049h\x1b[20h\x1b[?25l\x1b]0;cut short"))
	t.Feed(from.Snapshot())
	return t
}

// expressible is false in the one state that no sequences lead back to: a wrap is pending, and restoring
// the cursor has changed the character set. If the last column has been erased since, it comes back as a space.
func expressible(t *Terminal) bool {
	return t.buffer.x < t.buffer.cols || t.lastWidth > 0 || t.charsets.active == t.charsets.slots[t.charsets.level]
}

func play(t *Terminal, step terminaltest.Step) {
	if step.Cols > 0 {
		t.Resize(step.Cols, step.Rows)
	}
	t.Feed(step.Output)
}

func wantSame(t *testing.T, when string, got, want *Terminal) {
	t.Helper()
	if g, w := describe(got), describe(want); strings.Join(g, "\n") != strings.Join(w, "\n") {
		t.Fatalf("%s, seeking differs from playing (-played +seeked):\n%s\nsnapshot: %q", when, cmp.Diff(w, g), want.Snapshot())
	}
}

// The seeking terminal is rebuilt from its own snapshot after every step, so errors would also add up.
func TestSeekingEqualsPlaying(t *testing.T) {
	for seed := range *sessions {
		played, seeked := New(20, 6), New(20, 6)
		for i, step := range terminaltest.Session(seed, 60) {
			play(played, step)
			play(seeked, step)
			if expressible(seeked) {
				seeked = restore(seeked)
			}
			wantSame(t, fmt.Sprintf("seed %d, step %d", seed, i), seeked, played)
		}
	}
}

func TestSeekingWithAFullHistory(t *testing.T) {
	played := New(10, 4)
	played.Feed([]byte(strings.Repeat("a line that wraps\r\n", 700) + "\x1b[2;3H\x1b7\x1b[4H"))
	seeked := restore(played)
	for _, term := range []*Terminal{played, seeked} {
		term.Feed([]byte("\n\n\x1b8here"))
		term.Resize(30, 12)
	}
	wantSame(t, "after a resize", seeked, played)
}

// Keyframes that are stored must play the same for ever.
func TestAStoredKeyframeStillPlays(t *testing.T) {
	want := New(12, 3)
	want.Feed([]byte("old\r\n$ \x1b[1;32ma wrapped 行 here\x1b[m\r\n\x1b[?1049h\x1b[2;3r\x1b[44m\x1b[K\x1b(0lqk\x1b[38;5"))
	stored, err := os.ReadFile("testdata/keyframe-v1.golden")
	if err != nil {
		t.Fatalf("%v; today's is %q", err, want.Snapshot())
	}
	got := New(12, 3)
	got.Feed(stored)
	wantSame(t, "from the golden file", got, want)
}

func FuzzFeed(f *testing.F) {
	for seed := range uint64(8) {
		var output []byte
		for _, step := range terminaltest.Session(seed, 20) {
			output = append(output, step.Output...)
		}
		f.Add(output, uint8(seed*7), uint8(seed))
	}
	f.Fuzz(func(t *testing.T, output []byte, cols, rows uint8) {
		whole, bytewise := New(9, 4), New(9, 4)
		for range 2 {
			whole.Feed(output)
			for i := range output {
				bytewise.Feed(output[i : i+1])
			}
			wantSame(t, "fed byte by byte", bytewise, whole)
			if diff := cmp.Diff(whole.Text(), restore(whole).Text()); diff != "" && expressible(whole) {
				t.Fatalf("the snapshot shows other text:\n%s", diff)
			}
			whole.Resize(int(cols%40), int(rows%12))
			bytewise.Resize(int(cols%40), int(rows%12))
		}
	})
}

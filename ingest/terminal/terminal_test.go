package terminal

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/runwall/runwall/ingest/terminal/terminaltest"
)

func shown(t *Terminal) string { return strings.TrimRight(strings.Join(t.Text(), "|"), "|") }

func TestDrawing(t *testing.T) {
	for name, c := range map[string]struct{ output, want string }{
		"a full row waits to wrap":          {"abcdef\r\ng", "abcdef|g"},
		"a wide character wraps whole":      {"abcde日本", "abcde|日本"},
		"half a wide character is erased":   {"日本\x1b[2Gx", " x本"},
		"a mark joins its letter":           {"e\u0301x\x1b[2Gy", "e\u0301y"},
		"emoji have Unicode 11 widths":      {"🙂x\x1b[3Gy", "🙂y"},
		"a region scrolls alone":            {"a\r\nb\r\nc\x1b[1;2r\x1b[2H\nd", "b|d|c"},
		"the normal screen comes back":      {"shell\x1b[?1049hvim\x1b[?1049l!", "shell!"},
		"trailing spaces of any kind go":    {"$\u00a0 \u3000", "$"},
		"line drawing":                      {"\x1b(0lqk\x1b(Bq", "┌─┐q"},
		"queries and strings draw nothing":  {"\x1b[6n\x1b[c\x1b]11;?\a\x1bP$qm\x1b\\\x1b_x\x1b\\a", "a"},
		"bytes that are not UTF-8 are lost": {"a\xff\xe6\x97b\ufeffc", "abc"},
		"huge counts stop at the edge":      {"a\x1b[99999999999I\x1b[99999999999Bb", "a||     b"},
		"an endless sequence is ignored":    {"\x1b[" + strings.Repeat("1;", maxSequence) + "Ha", "a"},
	} {
		term := New(6, 3)
		if term.Feed([]byte(c.output)); shown(term) != c.want {
			t.Errorf("%s: got %q, want %q", name, shown(term), c.want)
		}
	}
}

func TestResizingReflowsAndBringsHistoryBack(t *testing.T) {
	term := New(6, 3)
	term.Feed([]byte("first\r\nabcdefgh\r\n$ "))
	for _, c := range []struct {
		cols, rows int
		want       string
	}{{10, 3, "first|abcdefgh|$"}, {4, 3, "abcd|efgh|$"}, {4, 5, "firs|t|abcd|efgh|$"}} {
		if term.Resize(c.cols, c.rows); shown(term) != c.want {
			t.Errorf("at %dx%d: got %q, want %q", c.cols, c.rows, shown(term), c.want)
		}
	}
	term.Resize(1<<30, -1)
	if cols, rows := term.Size(); cols != MaxCols || rows != 1 {
		t.Errorf("got %dx%d, want %dx1", cols, rows, MaxCols)
	}
}

func TestFloodsLeaveLittleState(t *testing.T) {
	for _, flood := range [][2]string{
		{"\x1b]0;", "title"}, {"\x1bPq", "#0~~"}, {"\x1b[", "1;"}, {"\x1b", "("}, {"e", "\u0301"}, {"", "line\r\n"}, {"", "a\x1b[999999999b"},
	} {
		term := New(20, 6)
		term.Feed([]byte(flood[0] + strings.Repeat(flood[1], 2000)))
		if size := len(term.Snapshot()); size > 4000 {
			t.Errorf("%q leaves a snapshot of %d bytes", flood, size)
		}
	}
}

func TestARowHoldsOnlyTextAndPens(t *testing.T) {
	pens, controls := regexp.MustCompile("\x1b\\[[0-9;:]*m"), regexp.MustCompile(`\p{Cc}`)
	for seed := range *sessions {
		term := New(20, 6)
		for _, step := range terminaltest.Session(seed, 30) {
			play(term, step)
		}
		for y := range term.Text() {
			if row := term.AppendRow(nil, y, 15); controls.Match(pens.ReplaceAll(row, nil)) {
				t.Fatalf("seed %d: row %d is %q", seed, y, row)
			}
		}
	}
}

func BenchmarkFeed(b *testing.B) {
	for name, line := range map[string]string{
		"plain":   "2026-01-02T03:04:05Z INFO compiled package 1234 of 5678 in 0.012s without any warning\r\n",
		"colored": "\x1b[2m03:04:05\x1b[0m \x1b[1;32m✓\x1b[0m compiled \x1b[38;5;75mpackage\x1b[0m 1234 of 5678 ── done\r\n",
	} {
		b.Run(name, func(b *testing.B) {
			term, output := New(120, 32), bytes.Repeat([]byte(line), 1000)
			b.SetBytes(int64(len(output)))
			for b.Loop() {
				term.Feed(output)
			}
		})
	}
}

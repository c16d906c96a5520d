package lines_test

import (
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/runwall/runwall/ingest/search/internal/lines"
	"github.com/runwall/runwall/schemas"
)

func output(seq int, text string) *schemas.Event {
	return &schemas.Event{Seq: schemas.Cursor(seq), Type: schemas.EventOutput, Stream: schemas.StreamStdout, Base64: []byte(text)}
}

// read returns each event's lines, joined by "|".
func read(r *lines.Reader, writes ...string) (shown []string) {
	var change lines.Change
	for i, text := range writes {
		r.Read(output(i+1, text), &change)
		shown = append(shown, strings.ReplaceAll(strings.TrimSuffix(string(change.Text), "\n"), "\n", "|"))
	}
	return shown
}

func TestTextIsAsDisplayed(t *testing.T) {
	type events = []string
	for name, c := range map[string]struct {
		tty          bool
		writes, want events
	}{
		"colour inside a word":          {false, events{"fa\x1b[1;31mil\x1b[0med\n"}, events{"failed"}},
		"a sequence across events":      {false, events{"fa\x1b[", "1;3", "1miled\n"}, events{"fa", "", "failed"}},
		"a character across events":     {false, events{"\xe6\x97", "\xa5本"}, events{"", "日本"}},
		"bytes that are no text":        {false, events{"a\xff\x00b\n"}, events{"a\ufffdb"}},
		"a line end alone":              {false, events{"one", "\n", "two\r\n\r\nthree"}, events{"one", "", "two|three"}},
		"titles and links":              {false, events{"\x1b]0;title\aa \x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\\n"}, events{"a link"}},
		"a string that is never closed": {false, events{"a\x1b]0;title\nb\n"}, events{"a|b"}},
		"progress":                      {false, events{"at 10%", "\rat 20%\rat 30%"}, events{"at 10%", "at 30%"}},
		"a shorter line over a longer":  {false, events{"abcdef\rxy\n", "abcdef\rxy\x1b[K\n"}, events{"xycdef", "xy"}},
		"backspaces":                    {false, events{"stau", "\b\x1b[K", "tus"}, events{"stau", "", "status"}},
		"overstrike":                    {false, events{"N\bNA\bA_\bM_\bE\n"}, events{"NAME"}},
		"a tab":                         {false, events{"ok\tpkg\n"}, events{"ok\tpkg"}},
		"more lines than rows":          {false, events{"1\n2\n3\n4\n5\n6\n"}, events{"1|2|3|4|5|6"}},
		"moves in place of spaces":      {true, events{"\x1b[2;1Hdisk\x1b[Cis\x1b[9Gfull\x1b[1;1Htop"}, events{"top|disk is full"}},
		"a word mended in place":        {true, events{"job passed\r\n", "\x1b[1;5Hfail"}, events{"job passed", "job failed"}},
		"wide characters":               {true, events{"日本\x1b[5G語"}, events{"日本語"}},
		"a frame drawn again":           {true, events{"a\r\nb", "\x1b[2K\x1b[A\x1b[2K\r", "a\r\nc"}, events{"a|b", "", "c"}},
		"a line that wraps":             {true, events{"0123456789 \rabc\r\nnext"}, events{"0123456789abc|next"}},
		"a full row, then a return":     {true, events{"%         \r$\x1b[K"}, events{"$"}},
		"insert, delete and repeat":     {true, events{"acdx\x1b[2G\x1b[@b\x1b[5G\x1b[Pe\x1b[2b"}, events{"abcdeee"}},
		"a scrolling region":            {true, events{"a\r\nb\r\nc\x1b[1;2r\x1b[2H\nd", "\x1b[1;2Hx\x1b[3;2Hy"}, events{"a|b|d|c", "bx|cy"}},
		"text before a clear":           {true, events{"oops\x1b[H\x1b[2Jnew"}, events{"oops|new"}},
		"the alternate screen":          {true, events{"$ vim file", "\x1b[?1049h\x1b[Hhi"}, events{"$ vim file", "hi"}},
	} {
		if got := read(&lines.Reader{TTY: c.tty, Cols: 10, Rows: 4}, c.writes...); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestALongLineIsWholeAtEachBorder(t *testing.T) {
	piece := "end " + strings.Repeat("x", 5000) + " start-"
	for _, tty := range []bool{false, true} {
		for i, shown := range read(&lines.Reader{TTY: tty}, piece, piece, piece)[1:] {
			if !strings.Contains(shown, strings.Repeat("x", schemas.MaxSearchText)+" start-end ") || len(shown) > len(piece)+2*lines.Carry {
				t.Errorf("tty %v, event %d: %d bytes, without the text across the border", tty, i+2, len(shown))
			}
		}
	}
}

func TestSequencesCannotBlowTextUp(t *testing.T) {
	for _, sequence := range []string{"\x1b[999Cx", "x\x1b[999b", "\x1b[999Cx\n"} {
		if got := read(&lines.Reader{}, strings.Repeat(sequence, schemas.MaxEventText/len(sequence)))[0]; len(got) > 2<<20 {
			t.Errorf("%q: one event gave %d bytes", sequence, len(got))
		}
	}
}

// checkResume reads writes straight through, and with a trip through JSON after each.
func checkResume(t interface{ Fatalf(string, ...any) }, tty bool, writes []string) {
	straight, resumed := &lines.Reader{TTY: tty, Cols: 7, Rows: 3}, &lines.Reader{TTY: tty, Cols: 7, Rows: 3}
	describe := func(r *lines.Reader, e *schemas.Event) string {
		var c lines.Change
		r.Read(e, &c)
		if !utf8.Valid(c.Text) || strings.Count(string(c.Text), "\n") != strings.Count(string(c.Previous), "\n") {
			t.Fatalf("text %q does not go with previous %q", c.Text, c.Previous)
		}
		return fmt.Sprintf("%q %q %d %d", c.Text, c.Previous, c.Continues, c.Leaves)
	}
	for i, text := range writes {
		e := output(i+1, text)
		if text == "R" {
			e = &schemas.Event{Seq: e.Seq, Type: schemas.EventResize, Cols: 1 + i%9, Rows: 1 + i%5}
		}
		if got, want := describe(resumed, e), describe(straight, e); got != want {
			t.Fatalf("event %d: resumed %s, straight %s", i+1, got, want)
		}
		state, err := json.Marshal(resumed)
		if resumed = new(lines.Reader); err != nil || json.Unmarshal(state, resumed) != nil {
			t.Fatalf("state %s: %v", state, err)
		}
	}
}

func TestResumingEqualsReadingOn(t *testing.T) {
	write := rapid.StringMatching(`R|(ab|日| |\t|\r|\n|\x08|\x1b|\x1b[78DEMc\]]|\[|\x1b\[[0-4]?(;[0-4])?[A-HJ-MPSTX@bdrsum]){1,8}`)
	rapid.Check(t, func(t *rapid.T) {
		checkResume(t, rapid.Bool().Draw(t, "tty"), rapid.SliceOfN(write, 1, 30).Draw(t, "writes"))
	})
}

func FuzzRead(f *testing.F) {
	f.Add(true, "a\x1b[2;3r\x1b[9Lb|R|\x1b7\x1b[999C\xe6|\x97\xa5\x1b[5b\x1b[3@\x1b8\x1b[1K")
	f.Fuzz(func(t *testing.T, tty bool, writes string) { checkResume(t, tty, strings.Split(writes, "|")) })
}

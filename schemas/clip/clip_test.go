package clip

import "testing"

func TestTextIsCutBetweenCharacters(t *testing.T) {
	for _, c := range []struct {
		clip func(string, int) string
		text string
		size int
		want string
	}{
		{To, "naïve", 6, "naïve"},
		{To, "naïve", 3, "na"},
		{To, "a\xffb", 9, "ab"},
		{Marked, "naïve", 6, "naïve"},
		{Marked, "naïvety", 6, "na…"},
		{Marked, "naïve", 2, "na"},
		{Line, "\none\r\n\ttwo\nthree", 10, "one two"},
		{Runes, "日本語", 2, "日本"},
		{Runes, "日本語", 3, "日本語"},
	} {
		if got := c.clip(c.text, c.size); got != c.want {
			t.Errorf("%q to %d: got %q, want %q", c.text, c.size, got, c.want)
		}
	}
}

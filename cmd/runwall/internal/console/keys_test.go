package console

import "testing"

func TestOnlyTildeDotAtALinesStartDetaches(t *testing.T) {
	for typed, want := range map[string]string{"cd ~.\r": "cd ~.\r", "~/bin\r": "~/bin\r", "~~.": "~.", "~.": "detached", "ls\r~.": "detached"} {
		e, got := escape{lineStart: true}, ""
		for i := range len(typed) {
			passed, err := e.filter([]byte{typed[i]})
			if got += string(passed); err != nil {
				got = err.Error()
			}
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

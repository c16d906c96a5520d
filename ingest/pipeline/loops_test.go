package pipeline

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/runwall/runwall/schemas"
)

// TestLoops makes a call for each letter, which fails if it is a capital, and draws where the mark stands after each.
func TestLoops(t *testing.T) {
	for calls, want := range map[string]string{
		"AAAAb":        "..##.",
		"AAAaa":        "..#..",
		"aaaaaab":      "....##.",
		"AbAbAbAc":     "......#.",
		"abcabcabcabc": "............",
		"TaTbTcTdTeTf": "............", // edit, test, edit, test
		"abababababab": ".........###",
	} {
		coder, marked, got := fresh(), false, ""
		for i, letter := range calls {
			name := strings.ToLower(string(letter))
			coder.emit(time.Time{}, schemas.Event{Type: schemas.EventToolCall, Call: fmt.Sprint(i), Tool: "Bash", Text: name + " " + secret})
			coder.emit(time.Time{}, schemas.Event{Type: schemas.EventToolResult, Call: fmt.Sprint(i), Failed: name != string(letter)})
			for _, e := range coder.batch.events {
				if e.Attention != nil {
					marked = strings.Contains(e.Attention.Why, " times (Bash: ")
				}
			}
			got += map[bool]string{false: ".", true: "#"}[marked]
			// Each call meets a writer that has only the checkpoint.
			state := coder.encode()
			from, err := decodeCheckpoint(state, schemas.Run{})
			if err != nil || strings.Contains(string(state), secret) {
				t.Fatalf("the checkpoint is %s (%v)", state, err)
			}
			coder = newTranscoder(from, options)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", calls, got, want)
		}
	}
}

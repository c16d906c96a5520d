package redact

import (
	"math/rand/v2"
	"strings"
	"testing"
)

const typedSecret = "sk-live-0123456789"

// typeOut feeds pieces as a pipeline does, and returns all that was let through after each.
func typeOut(pieces ...string) (seen []string) {
	r := New(map[string]string{"KEY": typedSecret})
	var (
		state     State
		held, all []byte
	)
	for _, piece := range pieces {
		held = append(held, piece...)
		out, taken, next := r.NextTyped(nil, state, held, len(held), false)
		held, state, all = held[taken:], next, append(all, out...)
		seen = append(seen, string(all))
	}
	return seen
}

func TestEachKeyOfOrdinaryTypingIsEchoedAtOnce(t *testing.T) {
	const line = `ls; ssh task-runner 50% c2s \n hf_hub ask-me`
	for i, got := range typeOut(strings.Split(line, "")...) {
		if got != line[:i+1] {
			t.Fatalf("after typing %q the screen has %q", line[:i+1], got)
		}
	}
}

func TestATypedSecretShowsNoMoreThanItsFirstBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var pieces []string
		for rest := "ss " + typedSecret + " s.\n"; rest != ""; {
			n := min(len(rest), 1+random.IntN(6))
			pieces, rest = append(pieces, rest[:n]), rest[n:]
		}
		seen := typeOut(pieces...)
		start, ok := strings.CutSuffix(seen[len(seen)-1], "[masked KEY] s.\n")
		if !ok || len(start) < len("ss ") || !strings.HasPrefix("ss sk-", start) {
			t.Fatalf("%q became %q", pieces, seen[len(seen)-1])
		}
	}
}

// Package terminaltest makes up what a program might write to a terminal.
package terminaltest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Step is output, or a resize if Cols is not 0.
type Step struct {
	Output []byte `json:"output"`
	Cols   int    `json:"cols"`
	Rows   int    `json:"rows"`
}

// Session returns n steps that are the same for the same seed. Output is cut anywhere, also inside
// a character or a sequence. A screen of about 20 by 6 meets every edge often.
func Session(seed uint64, n int) []Step {
	r := rand.New(rand.NewPCG(seed, 0))
	var steps []Step
	var pending []byte
	for len(steps) < n {
		if r.IntN(15) == 0 {
			steps = append(steps, Step{Cols: 2 + r.IntN(28), Rows: 1 + r.IntN(9)})
			continue
		}
		for range 1 + r.IntN(5) {
			pending = append(pending, piece(r)...)
		}
		cut := len(pending) - r.IntN(min(len(pending), 6))
		steps = append(steps, Step{Output: pending[:cut:cut]})
		pending = pending[cut:]
	}
	return steps
}

var (
	words = strings.Split("go|build ./...|ok |qlkx#|a rather long line that wraps|日本語|漢|é|e\u0301|\u0301|🙂|👍🏽|─┼─| ", "|")
	pens  = strings.Fields("0 1 2;3 4 4:3 7 9;53 22 24;27 31 42 95;104 39 49 38;5;200 48;2;1;2;3 38:2::9:8:7 58;5;3")
	modes = strings.Fields("4 20 ?6 ?7 ?7 ?25 ?45 ?47 ?1048 ?1049 ?1049 ?2004")
	rare  = []string{
		"\x1b7", "\x1b8", "\x1bD", "\x1bE", "\x1bM", "\x1bH", "\x1b(0", "\x1b(B", "\x1b)A", "\x0e", "\x0f", "\x1bc", "\x1b#8",
		"\x1b[!p", "\x1b[3g", "\x1b[g", "\x1b[1\"q", "\x1b[?K", "\x1b[?J", "\x1b[4 q", "\x1b[2 @", "\x1b[ A", "\x1b['}", "\x1b[2'~",
		"\x1b]0;a title\a", "\x1b]52;c;aGk=\x1b\\", "\x1bP$qm\x1b\\", "\x1b_Gi=1\x1b\\", "\x1b[6n", "\x1b[>c", "\x1b[1?2m",
		"\x1b[1\n;2H", "\x1b[3\x18", "\u009b1m", "\xff", "\xe6\x97", "\ufeff",
	}
)

func piece(r *rand.Rand) string {
	pick := func(from []string) string { return from[r.IntN(len(from))] }
	switch n := r.IntN(100); {
	case n < 40:
		return pick(words)
	case n < 55:
		return pick([]string{"\r\n", "\r\n", "\r\n", "\n", "\r", "\b", "\t"})
	case n < 56:
		return strings.Repeat("line\r\n", r.IntN(150))
	case n < 64:
		return "\x1b[" + pick(pens) + "m"
	case n < 69:
		return fmt.Sprintf("\x1b[%d;%d%s", r.IntN(8), r.IntN(24), pick([]string{"H", "H", "r"}))
	case n < 84:
		const finals = "@ABCDEFGIJKKLMPSTXZbdesu"
		return fmt.Sprintf("\x1b[%d%c", r.IntN(4), finals[r.IntN(len(finals))])
	case n < 90:
		return "\x1b[" + pick(modes) + pick([]string{"h", "l"})
	}
	return pick(rare)
}

func (s Step) String() string {
	if s.Cols > 0 {
		return fmt.Sprintf("%dx%d", s.Cols, s.Rows)
	}
	return fmt.Sprintf("%q", s.Output)
}

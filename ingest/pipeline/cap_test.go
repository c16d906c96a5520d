package pipeline

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/runwall/runwall/schemas"
)

// killedAnywhere transcodes input under a cap, by writers that each leave only some of their events in the log.
func killedAnywhere(t *testing.T, random *rand.Rand, input string, limit schemas.ByteSize) (log []schemas.Event) {
	capped := options
	capped.OutputCap = limit
	for tr := newTranscoder(fresh().checkpoint, capped); len(log) == 0 || log[len(log)-1].Type != schemas.EventEnd; {
		from := tr.stdout.received()
		to := min(int64(len(input)), from+1+random.Int64N(40_000))
		if err := tr.write(schemas.StreamStdout, from, time.Time{}, []byte(input[from:to])); err != nil {
			t.Fatal(err)
		}
		if to == int64(len(input)) {
			tr.end(time.Time{}, schemas.Exited(0))
		}
		b := tr.batch
		if tr.batch = (batch{}); len(b.events) > 0 && random.N(2) == 0 {
			b.events = b.events[:1+random.N(len(b.events))]
			next, err := decodeCheckpoint(b.marks[len(b.events)-1].resolve().encode(), schemas.Run{})
			if err != nil {
				t.Fatal(err)
			}
			tr = newTranscoder(next, capped)
		}
		log = append(log, b.events...)
	}
	return log
}

func isGap(e schemas.Event) bool { return e.Type == schemas.EventGap }

func TestPastTheCapTheHeadTheGapAndTheTailAddUp(t *testing.T) {
	var lines strings.Builder
	for i := range 80_000 {
		fmt.Fprintln(&lines, i)
	}
	input := lines.String()
	for seed := range uint64(30) {
		log := killedAnywhere(t, rand.New(rand.NewPCG(seed, 2)), input, 100*schemas.KiB)
		gap := slices.IndexFunc(log, isGap)
		if gap < 0 || slices.ContainsFunc(log[gap+1:], isGap) {
			t.Fatalf("seed %d: want one gap", seed)
		}
		head, tail := accountOf(t, log[:gap]).Stdout, accountOf(t, log[gap:]).Stdout
		if !strings.HasPrefix(input, head) || !strings.HasSuffix(input, tail) || len(head)+int(log[gap].Dropped)+len(tail) != len(input) ||
			len(head) < 100<<10 || len(head) > 164<<10 || len(tail) < 60<<10 || len(tail) > 128<<10 {
			t.Fatalf("seed %d: got a head of %d, a gap of %d and a tail of %d bytes, from %d", seed, len(head), log[gap].Dropped, len(tail), len(input))
		}
	}
}

func TestPastTheCapTurnsAndCostStillCount(t *testing.T) {
	fold := func(events []schemas.Event) (totals string, size schemas.ByteSize) {
		run := schemas.Run{Seq: 1}
		for _, e := range events {
			e.Seq = run.Seq + 1
			if err := run.Apply(&e); err != nil {
				t.Fatal(err)
			}
			if size += e.Dropped; !strings.Contains(e.Text, "output cap") {
				size += e.Size()
			}
		}
		return fmt.Sprint(run.Status, run.Turns, run.ToolCalls, run.Tokens, *run.CostUSD), size
	}
	first, rest, _ := strings.Cut(fixture(t, "claude"), "\n")
	input := first + "\n" + strings.Repeat(claudeSays(strings.Repeat("word ", 2000)), 20) + rest
	want, wantSize := fold(transcode(input))
	for seed := range uint64(20) {
		log := killedAnywhere(t, rand.New(rand.NewPCG(seed, 3)), input, 30*schemas.KiB)
		if got, size := fold(log); got != want || size != wantSize || !slices.ContainsFunc(log, isGap) {
			t.Fatalf("seed %d: got %s with %d bytes kept or dropped, want %s with %d and a gap", seed, got, size, want, wantSize)
		}
	}
}

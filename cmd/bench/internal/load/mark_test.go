package load

import (
	"slices"
	"testing"
	"time"
)

func stream(run int, numbers ...int) (b []byte) {
	for _, number := range numbers {
		b = append(appendEvent(append(b, "data: "...), run, number, epoch.Add(time.Duration(number))), "\n\n"...)
	}
	return b
}

func TestEventsCountOnceWhereverAReadEnds(t *testing.T) {
	whole := stream(7, 1, 2, 3)
	for cut := range whole {
		var got []time.Duration
		viewer := tally{firstRun: 7, have: []int{0}}
		for _, read := range [][]byte{whole[:cut], whole[cut:]} {
			if err := viewer.count(slices.Concat(viewer.cut, read), func(due time.Duration) { got = append(got, due) }); err != nil {
				t.Fatalf("cut at %d: %v", cut, err)
			}
		}
		if want := []time.Duration{1, 2, 3}; !slices.Equal(got, want) {
			t.Fatalf("cut at %d: got %v, want %v", cut, got, want)
		}
	}
}

func TestAFaultyStreamIsRefused(t *testing.T) {
	for fault, read := range map[string][]byte{
		"a hole": stream(7, 1, 3), "a double": stream(7, 1, 1), "a swap": stream(7, 2, 1),
		"another run": stream(8, 1), "damage": slices.Concat(stream(7, 1)[:40], stream(7, 1)),
	} {
		viewer := tally{firstRun: 7, have: []int{0}}
		if viewer.count(read, func(time.Duration) {}) == nil {
			t.Errorf("%s went unnoticed", fault)
		}
	}
}

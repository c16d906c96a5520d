package timetable

import (
	"fmt"
	"iter"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var origin = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

// rig is a workflow that is due each ten minutes, and catches up on 25.
type rig struct {
	table  Table
	cursor Cursor
	fired  []time.Time
}

func newRig(events bool) *rig {
	r := &rig{cursor: Cursor{Floor: origin, Through: origin}}
	r.table = Table{
		CatchUp: 25 * time.Minute, Events: events,
		Fired: func(at time.Time) (bool, error) { return slices.Contains(r.fired, at), nil },
		After: func(after time.Time) iter.Seq[time.Time] {
			return func(yield func(time.Time) bool) {
				for at := after.Truncate(10 * time.Minute); yield(at.Add(10 * time.Minute)); {
					at = at.Add(10 * time.Minute)
				}
			}
		},
	}
	return r
}

// look returns the minutes that fire when the clock says a minute, and how many were missed.
func (r *rig) look(minute int) (minutes []int, missed int) {
	due, lost, _ := r.table.Look(&r.cursor, origin.Add(time.Duration(minute)*time.Minute))
	r.fired = append(r.fired, due...)
	for _, at := range due {
		minutes = append(minutes, int(at.Sub(origin).Minutes()))
	}
	return minutes, len(lost)
}

func TestWhatFiresAsTheClockMoves(t *testing.T) {
	const year = 525_600
	for name, c := range map[string]struct {
		events bool
		clock  []int
		want   string
	}{
		"on time":                     {false, []int{9, 10, 10, 21}, "[]0 [10]0 []0 [20]0 "},
		"down for an hour":            {false, []int{10, 72, 80}, "[10]0 [70]5 [80]0 "},
		"events, down for an hour":    {true, []int{10, 72, 80}, "[10]0 [50 60 70]3 [80]0 "},
		"set back":                    {false, []int{10, 20, 5, 10, 20, 30}, "[10]0 [20]0 []0 []0 []0 [30]0 "},
		"set back to before it began": {true, []int{10, -year, -year + 10, 20}, "[10]0 []0 []0 [20]0 "},
		"a year ahead, and put right": {false, []int{10, year, 15, 20}, "[10]0 [525600]1000 []0 [20]0 "},
	} {
		r, got := newRig(c.events), ""
		for _, minute := range c.clock {
			minutes, missed := r.look(minute)
			got += fmt.Sprintf("%v%d ", minutes, missed)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestNoClockMakesATimeFireTwiceOrEarlyOrStopsTheNext(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, seen := newRig(rapid.Bool().Draw(t, "events")), map[int]bool{}
		look := func(clock int) {
			minutes, _ := r.look(clock)
			for _, minute := range minutes {
				if seen[minute] || minute > clock || minute <= max(0, clock-25) {
					t.Fatalf("minute %d fired at %d, after %v", minute, clock, seen)
				}
				seen[minute] = true
			}
		}
		for _, clock := range rapid.SliceOf(rapid.IntRange(-50, 300)).Draw(t, "clock") {
			look(clock)
		}
		next := 10 * rapid.IntRange(1, 30).Draw(t, "next")
		look(next - 1)
		if look(next); !seen[next] {
			t.Fatalf("minute %d never fired", next)
		}
	})
}

// Package timetable decides which of a workflow's times are to fire, whatever has happened to the clock.
//
// A time fires under a key that is made of its instant, so that it cannot fire twice. The cursor therefore may follow
// the clock both ways: a clock that is set back repeats nothing, and one that was far ahead leaves no silence behind.
package timetable

import (
	"iter"
	"time"
)

// MaxMissed is as far as missed times are counted.
const MaxMissed = 1000

// Cursor is how far a workflow has come.
type Cursor struct {
	// Floor is the time up to which nothing fires: the trigger did not exist yet, or its firings are forgotten.
	Floor time.Time `json:"floor"`
	// Through is what the clock said at the last look.
	Through time.Time `json:"through"`
}

// Table is a workflow's times.
type Table struct {
	// After yields the instants after one, in order.
	After func(time.Time) iter.Seq[time.Time]
	// Fired reports whether an instant has a firing.
	Fired func(time.Time) (bool, error)
	// CatchUp is how late a time may fire.
	CatchUp time.Duration
	// Events says that each time is a thing of its own, which may also be added late. Otherwise, of several that are due, the latest stands for all.
	Events bool
}

// Look moves the cursor to now. It returns the times that are to fire, and those that passed unseen and never will.
func (t Table) Look(c *Cursor, now time.Time) (due, missed []time.Time, err error) {
	since, oldest := later(c.Floor, c.Through), later(c.Floor, now.Add(-t.CatchUp))
	if missed, err = t.unfired(since, oldest, MaxMissed); err != nil {
		return nil, nil, err
	}
	if !t.Events {
		oldest = later(oldest, since)
	}
	if due, err = t.unfired(oldest, now, -1); err != nil {
		return nil, nil, err
	}
	if last := len(due) - 1; last > 0 && !t.Events {
		missed, due = append(missed, due[:last]...), due[last:]
	}
	c.Through = now
	return due, missed[:min(len(missed), MaxMissed)], nil
}

// Ahead returns the time after which all is still to come.
func (c Cursor) Ahead(now time.Time) time.Time { return later(c.Floor, now) }

func (t Table) unfired(after, through time.Time, most int) (times []time.Time, _ error) {
	for at := range t.After(after) {
		if at.After(through) || len(times) == most {
			break
		}
		if fired, err := t.Fired(at); err != nil {
			return nil, err
		} else if !fired && (times == nil || at.After(times[len(times)-1])) {
			times = append(times, at)
		}
	}
	return times, nil
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

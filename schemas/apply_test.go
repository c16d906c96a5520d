package schemas_test

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/runwall/runwall/schemas"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func fold(t *testing.T, events ...schemas.Event) schemas.Run {
	t.Helper()
	var run schemas.Run
	start := schemas.Event{Type: schemas.EventStart, Summary: &schemas.Run{Name: "nightly"}}
	for i, e := range append([]schemas.Event{start}, events...) {
		e.Run, e.Seq, e.At = "r", schemas.Cursor(i+1), epoch.Add(time.Duration(i)*time.Second)
		if err := run.Apply(&e); err != nil {
			t.Fatalf("event %d: %v", e.Seq, err)
		}
	}
	return run
}

func TestARunIsTheFoldOfItsEvents(t *testing.T) {
	got := fold(t,
		schemas.Event{Type: schemas.EventRunning, Runner: "here", Sandbox: "box"},
		schemas.Event{Type: schemas.EventAgent, Format: schemas.FormatClaude, Session: "s", Model: "m"},
		schemas.Event{Type: schemas.EventAgent, Model: "n"},
		schemas.Event{Type: schemas.EventTurn, Turns: 1},
		schemas.Event{Type: schemas.EventToolCall, Text: "ab", More: true},
		schemas.Event{Type: schemas.EventToolCall, Text: "c", Continued: true},
		schemas.Event{Type: schemas.EventUsage, Tokens: &schemas.Tokens{Input: 5}, CostUSD: new(0.5), CostSource: schemas.CostEstimated},
		schemas.Event{Type: schemas.EventUsage, Tokens: &schemas.Tokens{Input: 7}, CostUSD: new(0.25), CostSource: schemas.CostReported},
		schemas.Exited(3).Event(),
	)
	end := epoch.Add(9 * time.Second)
	want := schemas.Run{
		ID: "r", Name: "nightly", Runner: "here", Sandbox: "box", Format: schemas.FormatClaude, Session: "s", Model: "n",
		Status: schemas.StatusFailed, Reason: schemas.ReasonExit, ExitCode: new(3),
		Turns: 1, ToolCalls: 1, Tokens: schemas.Tokens{Input: 7}, CostUSD: new(0.25), CostSource: schemas.CostReported,
		DispatchedAt: epoch, StartedAt: new(epoch.Add(time.Second)), EndedAt: &end, UpdatedAt: end, Bytes: 3, Seq: 10,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestApplyRefusesWhatCannotComeNext(t *testing.T) {
	running, ended := fold(t, schemas.Event{Type: schemas.EventRunning}), fold(t, schemas.Exited(0).Event())
	for name, c := range map[string]struct {
		run   schemas.Run
		event schemas.Event
		is    error
	}{
		"anything after the end":  {ended, schemas.Event{Seq: 3, Type: schemas.EventOutput}, schemas.ErrRunEnded},
		"a second claim":          {running, schemas.Event{Seq: 3, Type: schemas.EventRunning}, schemas.ErrRunClaimed},
		"a hole":                  {running, schemas.Event{Seq: 4, Type: schemas.EventOutput}, nil},
		"a repeat":                {running, schemas.Event{Seq: 2, Type: schemas.EventOutput}, nil},
		"a second start":          {running, schemas.Event{Seq: 3, Type: schemas.EventStart, Summary: &schemas.Run{}}, nil},
		"output before the start": {schemas.Run{}, schemas.Event{Seq: 1, Type: schemas.EventOutput}, nil},
		"an end without a reason": {running, schemas.Event{Seq: 3, Type: schemas.EventEnd, Status: schemas.StatusFailed}, nil},
	} {
		run := c.run
		if err := run.Apply(&c.event); err == nil || c.is != nil && !errors.Is(err, c.is) {
			t.Errorf("%s: got %v, want a refusal (%v)", name, err, c.is)
		}
		if !reflect.DeepEqual(run, c.run) {
			t.Errorf("%s changed the run", name)
		}
	}
}

func TestExitStatusIsZeroOnlyForACompletedRun(t *testing.T) {
	failed := func(reason schemas.Reason, code *int) schemas.Ending {
		return schemas.Ending{Status: schemas.StatusFailed, Reason: reason, ExitCode: code}
	}
	for _, c := range []struct {
		ending schemas.Ending
		want   int
	}{
		{schemas.Exited(0), 0},
		{schemas.Exited(7), 7},
		{schemas.Exited(256), 1},
		{failed(schemas.ReasonAgentError, new(0)), 1},
		{failed(schemas.ReasonTimeout, new(137)), 124},
		{failed(schemas.ReasonStartFailed, nil), 125},
		{failed(schemas.ReasonSignal, new(143)), 143},
		{failed(schemas.ReasonLost, nil), 1},
	} {
		if got := c.ending.ExitStatus(); got != c.want {
			t.Errorf("%s: got %d, want %d", c.ending, got, c.want)
		}
	}
}

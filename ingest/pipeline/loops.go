package pipeline

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/runwall/runwall/schemas"
)

const (
	// A run is looping when, with nothing new tried in between, one call has failed loopFailures times or was made loopRepeats times.
	loopFailures, loopRepeats = 3, 5
	// loopLength is the most calls that one round of a loop can have.
	loopLength = 3
	// maxCallLabel is how many characters of a call the mark's reason has.
	maxCallLabel = 80
)

// loops is what a checkpoint knows of the last different tool calls.
type loops struct {
	// Calls ends in the latest.
	Calls  []repeated `json:"calls,omitempty"`
	Marked bool       `json:"marked,omitzero"`
}

type repeated struct {
	// Digest is of the tool and its arguments, and ID of the id of its latest call.
	Digest uint32 `json:"digest"`
	ID     uint32 `json:"id"`
	// Label is kept from the second call on.
	Label    string `json:"label,omitzero"`
	Repeats  int    `json:"repeats,omitzero"`
	Failures int    `json:"failures,omitzero"`
}

// Called tells of a tool that the runner has carried out for the run. It counts only where the run is
// no known agent, whose own account has that call too.
func (p *Pipeline) Called(ctx context.Context, tool, arguments string, failed bool) error {
	return p.queueWithRoom(ctx, func(t *transcoder) error {
		if !t.Agent.IsAgent() {
			t.Loops.call("", t.redactor.String(tool), t.redactor.String(arguments))
			t.Loops.answer("", failed)
			if mark, changed := t.Loops.judge(); changed {
				t.emit(time.Now(), mark)
			}
		}
		return nil
	})
}

// watch returns a unit of masked events, and after them any that set or clear the mark.
func (l *loops) watch(unit []schemas.Event) []schemas.Event {
	for i := range len(unit) {
		switch e := &unit[i]; {
		case e.Type == schemas.EventToolCall && !e.Continued:
			l.call(e.Call, e.Tool, e.Text)
		case e.Type == schemas.EventToolResult && !e.Continued:
			l.answer(e.Call, e.Failed)
		default:
			continue
		}
		if mark, changed := l.judge(); changed {
			unit = append(unit, mark)
		}
	}
	return unit
}

func (l *loops) call(id, tool, arguments string) {
	calls, now := slices.Clone(l.Calls), repeated{Digest: checksum(tool + "\x00" + arguments)}
	if i := slices.IndexFunc(calls, func(c repeated) bool { return c.Digest == now.Digest }); i >= 0 {
		now = calls[i]
		calls = slices.Delete(calls, i, i+1)
		subject, _, _ := strings.Cut(arguments, "\n")
		now.Label = strings.ToValidUTF8(strings.TrimSpace(fmt.Sprintf("%.*s", maxCallLabel, tool+": "+subject)), "?")
	} else {
		calls = calls[max(0, len(calls)-loopLength+1):]
		for i := range calls {
			calls[i].Repeats, calls[i].Failures = 0, 0
		}
	}
	now.ID, now.Repeats = checksum(id), now.Repeats+1
	l.Calls = append(calls, now)
}

func (l *loops) answer(id string, failed bool) {
	calls, digest := slices.Clone(l.Calls), checksum(id)
	for i := len(calls) - 1; i >= 0; i-- {
		switch c := &calls[i]; {
		case c.ID != digest:
			continue
		case failed:
			c.Failures++
		case c.Failures > 0: // it works at last
			c.Repeats, c.Failures = 0, 0
		}
		l.Calls = calls
		return
	}
}

// judge returns the event that sets or clears the mark, if that must change.
func (l *loops) judge() (_ schemas.Event, changed bool) {
	mark := &schemas.Attention{Need: schemas.NeedLooping}
	for _, c := range l.Calls {
		if c.Failures >= loopFailures {
			mark.Why = fmt.Sprintf("the same call has failed %d times (%s)", c.Failures, c.Label)
		} else if c.Repeats >= loopRepeats {
			mark.Why = fmt.Sprintf("the same call was made %d times (%s)", c.Repeats, c.Label)
		}
	}
	changed, l.Marked = l.Marked != (mark.Why != ""), mark.Why != ""
	return schemas.Event{Type: schemas.EventAttention, Attention: mark}, changed
}

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

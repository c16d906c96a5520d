package screens

import (
	"context"
	"strings"

	"github.com/runwall/runwall/ingest/terminal"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/display"
)

const (
	// excerptLines is how many lines of a text an excerpt keeps: the last ones.
	excerptLines = 20
	// stderrEvents and stderrBytes bound the end of standard error that those are looked for in.
	stderrEvents = 200
	stderrBytes  = 64 << 10
)

// Failure returns what tells why a run failed. It answers for any run that has ended.
func (s *Screens) Failure(ctx context.Context, caller schemas.Caller, id string) (schemas.Failure, error) {
	detail, err := s.record.Detail(ctx, caller, schemas.RunID(id))
	if err != nil {
		return schemas.Failure{}, err
	}
	run := &detail.Run
	if !run.Status.Ended() {
		return schemas.Failure{}, schemas.Conflictf("the run has not ended")
	}
	failure := schemas.Failure{Ending: run.Ending(), MemoryLimit: detail.Spec.Memory}
	found, err := s.findErrors(ctx, caller, run)
	if err != nil {
		return failure, err
	}
	// The search saw only the start of each text.
	for _, e := range []*schemas.Event{&found.notice, &found.call, &found.result} {
		if e.Seq > 0 {
			whole, err := readPage(ctx, s.record, caller, run, e.Seq-1, 0)
			if err != nil {
				return failure, err
			}
			*e = whole[0]
		}
	}
	if found.notice.Seq > 0 {
		failure.AgentError = new(excerpt(run, &found.notice))
	}
	if found.result.Seq > 0 {
		failure.ToolCall = &schemas.FailedCall{Tool: found.result.Tool, Arguments: plain(found.call.Text), Excerpt: excerpt(run, &found.result)}
	}
	failure.Stderr, err = s.lastStderr(ctx, caller, run)
	return failure, err
}

// lastErrors holds the zero Event for each that the run does not have.
type lastErrors struct {
	notice, call, result schemas.Event
}

func (s *Screens) findErrors(ctx context.Context, caller schemas.Caller, run *schemas.Run) (found lastErrors, _ error) {
	open := map[string]schemas.Cursor{} // the calls that have no result yet
	for after := schemas.Cursor(0); after < run.Seq; {
		events, next, err := s.marked(ctx, caller, run, markedTypes, after)
		if err != nil {
			return found, err
		}
		for _, e := range events {
			switch {
			case e.Continued:
			case e.Type == schemas.EventNotice && e.Level == schemas.LevelError:
				found.notice = e
			case e.Type == schemas.EventToolCall && len(open) < marksPerPage:
				open[e.Call] = e.Seq
			case e.Type == schemas.EventToolResult:
				if e.Failed {
					found.call.Seq, found.result = open[e.Call], e
				}
				delete(open, e.Call)
			}
		}
		after = next
	}
	return found, nil
}

func (s *Screens) lastStderr(ctx context.Context, caller schemas.Caller, run *schemas.Run) (*schemas.Excerpt, error) {
	var last schemas.Event
	var text []byte
	take := func(e *schemas.Event) error {
		if e.Type == schemas.EventOutput && e.Stream == schemas.StreamStderr {
			last.At, text = e.At, append(text[max(0, len(text)-stderrBytes):], e.Bytes()...)
		}
		return nil
	}
	after := s.archivedTo(ctx, run, 0)
	if after > 0 {
		events, err := s.archive.Last(ctx, run.Tenant, run.ID, schemas.EventOutput, schemas.StreamStderr, stderrEvents)
		if err != nil {
			return nil, err
		}
		for i := range events {
			_ = take(&events[i]) // It has no error of its own.
			after = max(after, events[i].Seq)
		}
	}
	if err := s.record.Each(ctx, caller, run.ID, after, take); err != nil {
		return nil, err
	}
	last.Text = string(text)
	if found := excerpt(run, &last); found.Text != "" {
		return &found, nil
	}
	return nil, nil
}

func excerpt(run *schemas.Run, e *schemas.Event) schemas.Excerpt {
	return schemas.Excerpt{Offset: run.Offset(e.At), Text: plain(string(e.Bytes()))}
}

// plain returns the last excerptLines lines of text as a terminal would show them: without
// escape sequences, and with a progress bar as it ended.
func plain(text string) string {
	t := terminal.New(terminal.MaxCols, excerptLines)
	t.Feed(display.Append(nil, &schemas.Event{Type: schemas.EventOutput, Text: strings.TrimRight(text, "\r\n")}, false))
	return strings.Trim(strings.Join(t.Text(), "\n"), "\n")
}

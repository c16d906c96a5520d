package otlp

import (
	"encoding/json/v2"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/runwall/runwall/schemas"
)

// An export holds the first maxText of each text, and texts until it has maxContent of them.
const (
	maxText    = 8 << 10
	maxContent = 16 << 20
)

// steps gathers a run's turns and tool calls from its events.
type steps struct {
	run *schemas.Run
	// room is how much more content may be kept.
	room  int
	model string
	all   []*step
	turn  *step
	calls map[string]*step
}

// step is a turn, or with a tool a call of it.
type step struct {
	seq        schemas.Cursor
	start, end time.Time

	model string
	// tokens are the run's totals at the end of a turn.
	tokens schemas.Tokens
	said   []part

	tool, call, arguments, result string
	failed                        bool
}

// part is a piece of a message, as the conventions write it.
type part struct {
	Type    string `json:"type"`
	Content string `json:"content"`
}

func newSteps(run *schemas.Run, content bool) *steps {
	s := &steps{run: run, model: run.Model, calls: map[string]*step{}}
	if content {
		s.room = maxContent
	}
	return s
}

func (s *steps) full() bool { return len(s.all) >= MaxSpans-1 }

func (s *steps) take(e *schemas.Event) {
	if e.Continued || s.full() {
		return
	}
	switch e.Type {
	case schemas.EventAgent:
		if e.Model != "" {
			s.model = e.Model
		}
	case schemas.EventTurn:
		next := &step{seq: e.Seq, start: e.At, end: e.At, model: s.model}
		if s.turn != nil {
			next.tokens = s.turn.tokens
		}
		s.turn, s.all = next, append(s.all, next)
	case schemas.EventMessage:
		if s.turn != nil && e.Author != schemas.AuthorUser {
			s.hear(e)
		}
	case schemas.EventUsage:
		if s.turn != nil && e.Tokens != nil {
			s.turn.tokens = *e.Tokens
		}
	case schemas.EventToolCall:
		if s.turn != nil && s.turn.end.Equal(s.turn.start) {
			s.turn.end = e.At
		}
		call := &step{seq: e.Seq, start: e.At, end: s.run.UpdatedAt, tool: e.Tool, call: e.Call, arguments: s.keep(e.Text)}
		s.calls[e.Call], s.all = call, append(s.all, call)
	case schemas.EventToolResult:
		if call := s.calls[e.Call]; call != nil {
			call.end, call.result, call.failed = e.At, s.keep(e.Text), e.Failed
			delete(s.calls, e.Call)
		}
	}
}

func (s *steps) hear(e *schemas.Event) {
	s.turn.end = e.At
	said := part{Type: "text", Content: s.keep(e.Text)}
	if e.Author == schemas.AuthorThinking {
		said.Type = "reasoning"
	}
	if said.Content != "" {
		s.turn.said = append(s.turn.said, said)
	}
}

func (s *steps) keep(text string) string {
	text = cut(text, min(maxText, s.room))
	s.room -= len(text)
	return text
}

func (s *steps) spans() (spans []*tracepb.Span) {
	var before schemas.Tokens
	for _, step := range s.all {
		var a attributes
		name := operationTool + " " + step.tool
		if step.tool != "" {
			a.setText(keyOperation, operationTool)
			a.setText(keyTool, step.tool)
			a.setText(keyCall, step.call)
			a.setText(keyArguments, step.arguments)
			a.setText(keyResult, step.result)
		} else {
			name = operationChat + " " + step.model
			a.setText(keyOperation, operationChat)
			a.setText(keyModel, step.model)
			a.setTokens(since(before, step.tokens))
			if before = step.tokens; len(step.said) > 0 {
				said, _ := json.Marshal([]map[string]any{{"role": "assistant", "parts": step.said}}, json.Deterministic(true)) // keep leaves valid text.
				a.setText(keyAnswers, string(said))
			}
		}
		span := newSpan(derive(s.run.ID, step.seq.String(), spanIDSize), name, step.start, step.end)
		span.ParentSpanId, span.Attributes = rootID(s.run.ID), a
		if step.failed {
			span.Status = failed("")
		}
		spans = append(spans, span)
	}
	return spans
}

func since(before, now schemas.Tokens) schemas.Tokens {
	return schemas.Tokens{
		Input: max(0, now.Input-before.Input), CacheRead: max(0, now.CacheRead-before.CacheRead),
		CacheWrite: max(0, now.CacheWrite-before.CacheWrite), Output: max(0, now.Output-before.Output),
	}
}

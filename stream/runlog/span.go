package runlog

import (
	"bytes"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/runwall/runwall/schemas"
)

// Span is events of one run that follow each other, as the JSON that viewers get.
type Span struct {
	// First is the number of the first event, or of the run's next event if Count is 0.
	First schemas.Cursor
	Count int
	// Ended says that the last event is the run's end.
	Ended bool
	// Lines holds each event on a line of its own. It is shared: do not change it.
	Lines []byte
}

// SpanOf encodes events, of which there must be at least one.
func SpanOf(events []schemas.Event) (span Span, err error) {
	span.First = events[0].Seq
	for i := range events {
		if span.Lines, err = appendEvent(span.Lines, &events[i]); err != nil {
			return Span{}, err
		}
		span.Count, span.Ended = i+1, events[i].Type == schemas.EventEnd
	}
	return span, nil
}

// Last returns the cursor of a reader who has the span.
func (s Span) Last() schemas.Cursor { return s.First + schemas.Cursor(s.Count) - 1 }

// After returns the part of the span that a reader at the cursor lacks.
func (s Span) After(cursor schemas.Cursor) Span {
	for s.First <= cursor && s.Count > 0 {
		_, s.Lines, _ = bytes.Cut(s.Lines, newline)
		s.First, s.Count = s.First+1, s.Count-1
	}
	return s
}

// Limit returns the span's first n events, or all if it has no more.
func (s Span) Limit(n int) Span {
	if n >= s.Count {
		return s
	}
	rest := s.After(s.First + schemas.Cursor(n) - 1)
	return Span{First: s.First, Count: n, Lines: s.Lines[:len(s.Lines)-len(rest.Lines)]}
}

// Events decodes the span.
func (s Span) Events() ([]schemas.Event, error) {
	events := make([]schemas.Event, 0, s.Count)
	for line := range bytes.Lines(s.Lines) {
		events = append(events, schemas.Event{})
		if err := decodeEvent(line, &events[len(events)-1]); err != nil {
			return nil, fmt.Errorf("decode event %d: %w", s.First+schemas.Cursor(len(events))-1, err)
		}
	}
	return events, nil
}

var (
	newline = []byte{'\n'}
	// lenient writes U+FFFD for bytes that are not UTF-8, so that no name or message can stop a run's log.
	lenient = jsontext.AllowInvalidUTF8(true)
)

// appendEvent appends the event's JSON and a line feed. Events that only carry bytes are nearly
// all that there are, so they are written without reflection, to the same result.
func appendEvent(b []byte, e *schemas.Event) ([]byte, error) {
	if !onlyCarriesBytes(e) {
		line, err := json.Marshal(e, lenient)
		if err != nil {
			return b, fmt.Errorf("encode event %d: %w", e.Seq, err)
		}
		return append(append(b, line...), '\n'), nil
	}
	b = appendString(b, `{"run":`, string(e.Run))
	b = strconv.AppendUint(append(b, `,"seq":`...), uint64(e.Seq), 10)
	b = e.At.AppendFormat(append(b, `,"at":"`...), time.RFC3339Nano)
	b = appendString(b, `","type":`, string(e.Type))
	if e.Stream != "" {
		b = appendString(b, `,"stream":`, string(e.Stream))
	}
	if e.Text != "" {
		b = appendString(b, `,"text":`, e.Text)
	}
	if e.Base64 != nil {
		b = append(base64.StdEncoding.AppendEncode(append(b, `,"base64":"`...), e.Base64), '"')
	}
	if e.More {
		b = append(b, `,"more":true`...)
	}
	if e.Continued {
		b = append(b, `,"continued":true`...)
	}
	return append(b, "}\n"...), nil
}

func onlyCarriesBytes(e *schemas.Event) bool {
	rest := *e
	rest.Run, rest.Seq, rest.At, rest.Type = "", 0, time.Time{}, ""
	rest.Stream, rest.Text, rest.Base64, rest.More, rest.Continued = "", "", nil, false, false
	// Any other year is an error, which json.Marshal reports.
	return reflect.ValueOf(&rest).Elem().IsZero() && uint(e.At.Year()) <= 9999
}

func appendString(b []byte, before, s string) []byte {
	b, _ = jsontext.AppendQuote(append(b, before...), s) // its only error reports what lenient allows
	return b
}

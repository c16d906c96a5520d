package export

import (
	"bytes"
	"fmt"
	"time"
	"unicode"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/display"
)

// maxLine is where a line that never ends is broken.
const maxLine = 1 << 20

// transcript writes a line for each line that was shown, with the time at which it began and where it came from.
type transcript struct {
	run *schemas.Run
	// The unfinished lines of each source, which are kept apart.
	stdout, stderr, said line
}

type line struct {
	at    time.Time
	label string
	text  []byte
}

func (t *transcript) encode(dst []byte, e *schemas.Event) []byte {
	switch e.Type {
	case schemas.EventOutput:
		open := &t.stdout
		if e.Stream == schemas.StreamStderr {
			open = &t.stderr
		}
		dst = t.add(dst, open, e.At, string(e.Stream), e.Bytes())
	case schemas.EventMarker:
		dst = t.write(dst, &line{e.At, "marker", []byte(e.Text)})
	case schemas.EventNotice, schemas.EventGap:
		dst = t.add(dst, &t.said, e.At, "notice", []byte(display.Text(e)))
	default:
		dst = t.add(dst, &t.said, e.At, "agent", []byte(display.Text(e)))
	}
	if e.Seq == t.run.Seq {
		for _, open := range []*line{&t.stdout, &t.stderr, &t.said} {
			if len(open.text) > 0 {
				dst = t.write(dst, open)
			}
		}
	}
	if e.Type == schemas.EventEnd {
		dst = t.write(dst, &line{e.At, "end", []byte(t.run.Ending().String())})
	}
	return dst
}

func (t *transcript) add(dst []byte, open *line, at time.Time, label string, text []byte) []byte {
	for piece := range bytes.Lines(text) {
		if len(open.text) == 0 {
			open.at, open.label = at, label
		}
		if open.text = append(open.text, piece...); piece[len(piece)-1] == '\n' || len(open.text) >= maxLine {
			dst = t.write(dst, open)
		}
	}
	return dst
}

// write appends a line, and empties it.
func (t *transcript) write(dst []byte, l *line) []byte {
	ms := max(0, l.at.Sub(t.run.Zero()).Milliseconds())
	dst = fmt.Appendf(dst, "[%02d:%02d:%02d.%03d] %-6s | %s\n", ms/3_600_000, ms/60_000%60, ms/1000%60, ms%1000, l.label, plain(l.text))
	l.text = l.text[:0]
	return dst
}

// plain returns a line without what steers a terminal. Of a line that is drawn again and again, the last is left.
func plain(text []byte) []byte {
	text = bytes.TrimRight(display.WithoutEscapes(text), "\r\n")
	return bytes.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return ' '
		case unicode.IsControl(r) && r != '\t':
			return -1
		}
		return r
	}, text[bytes.LastIndexByte(text, '\r')+1:])
}

package pipeline

import (
	"strings"
	"unicode/utf8"

	"github.com/runwall/runwall/schemas"
)

// AppendPieces appends an event whose Text may have any length and any bytes, as events that the log takes.
func AppendPieces(events []schemas.Event, e schemas.Event) []schemas.Event {
	text, more := e.Text, e.More
	if e.Type != schemas.EventOutput && e.Type != schemas.EventRaw && !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	for len(text) > schemas.MaxEventText {
		n := wholeRunes(text[:schemas.MaxEventText])
		e.More = true
		events = append(events, carrying(e, text[:n]))
		text, e.Continued = text[n:], true
	}
	e.More = more
	return append(events, carrying(e, text))
}

func carrying(e schemas.Event, text string) schemas.Event {
	if e.Text = text; !utf8.ValidString(text) {
		e.Text, e.Base64 = "", []byte(text)
	}
	return e
}

package runlog

import (
	"bytes"
	"encoding/json/v2"
	"slices"
	"strings"

	"github.com/runwall/runwall/schemas"
)

// longLine is the size from which it pays to read an event's text by itself.
const longLine = 1 << 10

// decodeEvent reads a line that appendEvent wrote. A flood of output is nearly all text, which needs
// no second check of its UTF-8, and so can be copied from one escape to the next.
func decodeEvent(line []byte, e *schemas.Event) error {
	if len(line) >= longLine {
		head, quoted, found := bytes.Cut(line, []byte(`,"text":"`))
		if found && bytes.LastIndexByte(head, '{') == 0 {
			if text, tail, ok := unquote(quoted); ok {
				e.Text = text
				return json.Unmarshal(slices.Concat(head, tail), e)
			}
		}
	}
	return json.Unmarshal(line, e)
}

// unquote reads a string of JSON from after its first quote, and returns what follows its last.
// It gives up at an escape that output seldom has.
func unquote(quoted []byte) (_ string, tail []byte, ok bool) {
	var text strings.Builder
	text.Grow(len(quoted))
	for {
		plain, escape, _ := bytes.Cut(quoted, []byte{'\\'})
		if end := bytes.IndexByte(plain, '"'); end >= 0 {
			text.Write(plain[:end])
			return text.String(), quoted[end+1:], true
		}
		if len(escape) == 0 {
			return "", nil, false
		}
		text.Write(plain)
		if quoted, ok = bytes.CutPrefix(escape, []byte("u001b")); ok {
			text.WriteByte('\x1b')
		} else if i := strings.IndexByte(`nrt"\`, escape[0]); i >= 0 {
			text.WriteByte("\n\r\t\"\\"[i])
			quoted = escape[1:]
		} else {
			return "", nil, false
		}
	}
}

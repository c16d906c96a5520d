package pipeline

import (
	"bytes"
	"encoding/json/jsontext"

	"github.com/runwall/runwall/ingest/redact"
)

// maxLookahead bounds the lines that are read ahead to tell whether a delta ends in the beginning of a secret.
const maxLookahead = 1 << 20

// deltas is how far the text of a row of deltas has been masked, as one stream.
type deltas struct {
	Redact redact.State `json:"redact,omitzero"`
	// Hidden counts the bytes of the next deltas that an earlier mask stands for.
	Hidden int `json:"hidden,omitzero"`
}

// maskDelta masks the part of a secret that a line's delta holds, so that not even the raw lines can be joined
// into one. It returns false if that takes lines which have not arrived.
func (t *transcoder) maskDelta(line string, final bool) (masked string, next deltas, ok bool) {
	delta, isDelta := t.Agent.Delta(line)
	if !isDelta {
		return line, deltas{}, true
	}
	hidden := min(t.Deltas.Hidden, len(delta.Text))
	text, size := []byte(delta.Text[hidden:]), len(delta.Text)-hidden
	ahead, last := t.stdout.bytes[len(line):], false
	for read := 0; ; {
		out, taken, state := t.redactor.Next(nil, t.Deltas.Redact, text, size, last)
		if taken >= size {
			next = deltas{Redact: state, Hidden: t.Deltas.Hidden - hidden + taken - size}
			if string(out) != delta.Text {
				quoted, _ := jsontext.AppendQuote(nil, out) // bad UTF-8 is replaced
				line = line[:delta.From] + string(quoted) + line[delta.To:]
			}
			return line, next, true
		}
		following, length := t.cut(ahead[read:min(len(ahead), maxLookahead)])
		whole := length > 0
		if !whole && !final && len(ahead) < maxLookahead {
			return "", deltas{}, false
		}
		more, isDelta := t.Agent.Delta(string(following))
		text, read = append(text, more.Text...), read+length
		last = !whole || !isDelta && len(bytes.TrimSpace(following)) > 0
	}
}

// cut returns the next of the agent's lines and how much of input it takes, or all of input and 0 if it is unfinished.
func (t *transcoder) cut(input []byte) (line []byte, size int) {
	if t.Line == lineInArray {
		line, size = cutItem(input)
	} else {
		line, size = cutLine(input, 0)
	}
	if size == 0 {
		return input, 0
	}
	return line, size
}

package pipeline

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"

	"github.com/runwall/runwall/schemas"
)

// An agent's lines may also come as the items of one JSON array, on one line or many: that is what
// `claude --output-format json --verbose` prints, and what `jq -s` saves. Each item is decoded as a line is.

const (
	spaces = " \t\r\n"
	// betweenItems is what may stand before an item.
	betweenItems = spaces + "[," + bom
)

// judgeArray says whether input, which follows an opening bracket, goes on with an agent's item.
func (t *transcoder) judgeArray(input []byte, final bool) verdict {
	mayGrow := !final && len(input) < schemas.MaxEventText
	head := bytes.TrimLeft(input[:min(len(input), schemas.MaxEventText)], spaces)
	if len(head) > 0 && head[0] != '{' {
		return isPlain
	}
	item, err := firstValue(head)
	switch open := len(head) == 0 || errors.Is(err, io.ErrUnexpectedEOF); {
	case open && mayGrow:
		return isUnfinished
	case open:
		item = head
	}
	if t.decoder.Claims(string(item)) {
		return isArray
	}
	return isPlain
}

// stepArray is step inside an agent's array.
func (t *transcoder) stepArray(final bool) bool {
	s := &t.stdout
	rest := bytes.TrimLeft(s.bytes, betweenItems)
	if size := len(s.bytes) - len(bytes.TrimPrefix(rest, []byte("]"))); size > 0 {
		return t.piece(s, schemas.EventRaw, size, final)
	}
	if !final && s.searched > schemas.MaxEventText && len(rest) < s.searched+s.searched/4 {
		return false // a long item is not parsed again for each read
	}
	item, err := firstValue(rest[:min(len(rest), MaxLine)])
	switch open := errors.Is(err, io.ErrUnexpectedEOF); {
	case rest[0] != '{':
		t.Line = linePlain
	case err == nil:
		return t.agentLine(string(item), final)
	case open && len(rest) >= MaxLine:
		t.keepUndecoded(tooLong)
	case open && !final:
		s.searched = len(rest)
		return false
	default:
		t.keepUndecoded(damaged)
	}
	return true
}

// cutItem is cutLine inside an array.
func cutItem(input []byte) (item []byte, size int) {
	rest := bytes.TrimLeft(input, betweenItems)
	item, err := firstValue(rest)
	switch {
	case len(rest) == 0 || errors.Is(err, io.ErrUnexpectedEOF):
		return nil, 0
	case err != nil:
		return rest, len(input)
	}
	return item, len(input) - len(rest) + len(item)
}

// firstValue returns the JSON value that text begins with, or io.ErrUnexpectedEOF if text ends before it does.
func firstValue(text []byte) ([]byte, error) {
	return jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)).ReadValue()
}

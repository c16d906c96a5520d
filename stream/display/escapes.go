package display

import (
	"bytes"
	"regexp"
)

// escapes matches a terminal's control sequences, its strings, and its other escapes.
var escapes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b]*(\x07|\x1b\\)?|[ -/]*[0-~])`)

// WithoutEscapes returns text without its escape sequences. Control characters stay.
func WithoutEscapes[Text string | []byte](text Text) Text {
	if bytes.IndexByte([]byte(text), '\x1b') < 0 {
		return text
	}
	return Text(escapes.ReplaceAll([]byte(text), nil))
}

package asciicast

import (
	"encoding/json/jsontext"
	"fmt"
	"strconv"
	"time"
)

// AppendHeader appends the first line of a recording of version 2.
func AppendHeader(dst []byte, r Recording) []byte {
	dst = fmt.Appendf(dst, `{"version": 2, "width": %d, "height": %d, "timestamp": %d, "duration": `, r.Cols, r.Rows, r.Made.Unix())
	dst = append(appendSeconds(dst, r.Length), `, "env": {"TERM": "xterm-256color"}, "title": `...)
	return append(appendQuoted(dst, []byte(r.Title)), "}\n"...)
}

// AppendEvent appends one line of a recording of version 2. The format cannot hold bytes that are not UTF-8:
// each becomes U+FFFD.
func AppendEvent(dst []byte, at time.Duration, code byte, data []byte) []byte {
	dst = append(appendSeconds(append(dst, '['), at), ',', ' ', '"', code, '"', ',', ' ')
	return append(appendQuoted(dst, data), "]\n"...)
}

func appendSeconds(dst []byte, d time.Duration) []byte {
	return strconv.AppendFloat(dst, d.Seconds(), 'f', 6, 64)
}

func appendQuoted(dst, text []byte) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // it reports bad UTF-8, after replacing it
	return dst
}

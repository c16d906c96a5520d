package redact

import (
	"bytes"
	"encoding/json/jsontext"
)

// JSON masks a valid line of JSON token by token, so that it stays valid where Next would break it:
// a number that holds a secret becomes a string. A secret that lies across tokens wins over validity.
func (r *Redactor) JSON(line []byte) string {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(line), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var out []byte
	for copied := int64(0); ; {
		from := decoder.InputOffset()
		token, err := decoder.ReadToken()
		if err != nil {
			return r.String(string(append(out, line[copied:]...)))
		}
		text := token.String()
		if masked := r.String(text); masked != text {
			to := decoder.InputOffset()
			from = to - int64(len(bytes.TrimLeft(line[from:to], " \t\r\n,:")))
			out, _ = jsontext.AppendQuote(append(out, line[copied:from]...), masked) // bad UTF-8 is replaced
			copied = to
		}
	}
}

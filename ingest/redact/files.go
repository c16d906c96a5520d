package redact

import (
	"errors"
	"io"
	"slices"
)

const copyBlock = 64 << 10

// NewForFiles returns a Redactor of secrets alone. Source code is full of what merely has the shape of
// a key, such as a test's certificate, and a file that is masked no longer works.
func NewForFiles(secrets map[string]string) *Redactor {
	r := build(secrets)
	for i := range r.pairs {
		r.pairs[i] &= beginsNeedle
	}
	return r
}

// Copy masks all of in, and returns how many bytes it wrote.
func (r *Redactor) Copy(out io.Writer, in io.Reader) (written int64, _ error) {
	var input, masked []byte
	var state State
	for final := false; !final; {
		input = slices.Grow(input, copyBlock)
		n, err := in.Read(input[len(input):cap(input)])
		if final = errors.Is(err, io.EOF); err != nil && !final {
			return written, err
		}
		input = input[:len(input)+n]
		masked, n, state = r.Next(masked, state, input, len(input), final)
		input = input[:copy(input, input[n:])]
		if _, err := out.Write(masked); err != nil {
			return written, err
		}
		written += int64(len(masked))
	}
	return written, nil
}

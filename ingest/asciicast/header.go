package asciicast

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"io"
	"time"

	"github.com/tidwall/gjson"

	"github.com/runwall/runwall/schemas"
)

// document reads the JSON object that begins a file: a header, or in version 1 the whole recording.
type document struct {
	*jsontext.Decoder
	input io.Reader
	// size and lines count what has been read from input; lines begins at the document's first.
	size  int64
	lines int
}

var errTooLarge = errors.New("a value is larger than " + MaxEvent.String())

// Read feeds the decoder, which would otherwise hold a value of any size.
func (d *document) Read(p []byte) (int, error) {
	if d.size-d.InputOffset() > int64(MaxEvent) {
		return 0, errTooLarge
	}
	n, err := d.input.Read(p)
	d.size, d.lines = d.size+int64(n), d.lines+bytes.Count(p[:n], []byte{'\n'})
	return n, err
}

// lineAt returns the line of an offset that the decoder has not passed.
func (d *document) lineAt(offset int64) int {
	unread := d.UnreadBuffer()
	return d.lines - bytes.Count(unread[min(max(offset-d.InputOffset(), 0), int64(len(unread))):], []byte{'\n'})
}

func (d *document) line() int { return d.lineAt(0) }

// readHeader reads the document, and returns the input that follows it.
func (r *reader) readHeader(input io.Reader) (io.Reader, error) {
	d := &document{input: input, lines: r.line}
	d.Decoder = jsontext.NewDecoder(d, lenient...)
	header := map[string]gjson.Result{}
	hasFrames, err := r.readMembers(d, header)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if r.CutAt = d.lineAt(syntax.ByteOffset); !hasFrames || !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, refuse(r.CutAt, "not an asciicast: its JSON is damaged: %v", syntax.Err)
		}
	} else if errors.Is(err, errTooLarge) {
		return nil, refuse(d.line(), "%v", errTooLarge)
	} else if err != nil {
		return nil, err
	}
	if err := r.takeHeader(header, hasFrames); err != nil {
		return nil, err
	}
	r.line = d.line()
	return io.MultiReader(bytes.NewReader(d.UnreadBuffer()), input), nil
}

func (r *reader) readMembers(d *document, header map[string]gjson.Result) (hasFrames bool, _ error) {
	if _, err := d.ReadToken(); err != nil {
		return false, err
	}
	for {
		token, err := d.ReadToken()
		if err != nil || token.Kind() == '}' {
			return hasFrames, err
		}
		key := token.String()
		if key == "stdout" && d.PeekKind() == '[' {
			if hasFrames, err = true, r.readFrames(d); err != nil {
				return true, err
			}
			continue
		}
		value, err := d.ReadValue()
		if err != nil {
			return hasFrames, err
		}
		switch key {
		case "version", "width", "height", "term", "title", "timestamp":
			header[key] = gjson.ParseBytes(value)
		}
	}
}

// readFrames reads the output of version 1.
func (r *reader) readFrames(d *document) error {
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != ']' {
		var frame jsontext.Value
		if frame, err = d.ReadValue(); err != nil {
			return err
		}
		values := fields(gjson.ParseBytes(frame))
		if frame.Kind() != '[' || values[0].Type != gjson.Number || values[1].Type != gjson.String {
			return refuse(d.line(), `want a frame such as [0.5, "text"], not %.40q`, frame)
		}
		if err := r.advance(values[0].Num, true); err != nil {
			return refuse(d.line(), "%v", err)
		}
		err = r.visit(r.Length, schemas.Event{Type: schemas.EventOutput, Text: values[1].Str})
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

func (r *reader) takeHeader(header map[string]gjson.Result, hasFrames bool) error {
	version, cols, rows := header["version"], header["width"], header["height"]
	if r.Version = int(version.Int()); r.Version == 3 {
		cols, rows = header["term"].Get("cols"), header["term"].Get("rows")
	}
	switch {
	case !version.Exists():
		return refuse(r.line, "not an asciicast: the header has no version")
	case r.Version < 1 || r.Version > 3:
		return refuse(r.line, "asciicast version %.20s is unknown: 1, 2 and 3 can be read", version.Raw)
	case hasFrames != (r.Version == 1):
		return refuse(r.line, `not an asciicast: version 1, and no other, has a list "stdout"`)
	case cols.Type != gjson.Number || rows.Type != gjson.Number:
		return refuse(r.line, "not an asciicast: the header does not give the terminal's size")
	case !fits(int(cols.Int()), int(rows.Int())):
		return refuse(r.line, "a terminal is at most %dx%d, not %.20sx%.20s", MaxCols, MaxRows, cols.Raw, rows.Raw)
	}
	// What was recorded without a terminal has the size 0.
	r.Cols, r.Rows, r.Title = cmp.Or(int(cols.Int()), 80), cmp.Or(int(rows.Int()), 24), header["title"].Str
	if made := header["timestamp"].Num; made > 0 && made < 1e11 {
		r.Made = time.Unix(int64(made), 0)
	}
	return nil
}

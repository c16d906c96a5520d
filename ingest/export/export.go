// Package export writes a run as a file: its raw output, an asciicast, a transcript or a trace.
package export

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/runwall/runwall/ingest/asciicast"
	"github.com/runwall/runwall/ingest/otlp"
	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/display"
	"github.com/runwall/runwall/stream/record"
)

const pageEvents = 4096

// encoder appends what a format has for each event of a run, in order.
type encoder func(dst []byte, e *schemas.Event) []byte

// File is a run as it stood when the File was opened. It holds one page of events at a time, and nothing
// that must be closed. Only a whole file ends in io.EOF.
type File struct {
	Name, MediaType string

	nextPage    func() ([]schemas.Event, error)
	encode      encoder
	after, last schemas.Cursor
	// page[read:] is encoded and not yet read.
	page []byte
	read int
}

// Open begins an export, which reads under ctx for as long as it lasts.
func Open(ctx context.Context, runs *record.Record, caller schemas.Caller, id schemas.RunID, format schemas.ExportFormat) (*File, error) {
	run, err := runs.Run(ctx, caller, string(id))
	if err != nil {
		return nil, err
	}
	f := &File{last: run.Seq}
	switch format {
	case schemas.ExportRaw:
		f.Name, f.MediaType, f.encode = run.ID.Short()+".out", "application/octet-stream", raw
	case schemas.ExportCast:
		f.Name, f.MediaType, f.encode = run.ID.Short()+".cast", "application/x-asciicast", cast(&run)
	case schemas.ExportText:
		f.Name, f.MediaType, f.encode = run.ID.Short()+".txt", "text/plain; charset=utf-8", (&transcript{run: &run}).encode
	case schemas.ExportOTLP:
		return trace(ctx, runs, caller, run.ID)
	default:
		return nil, schemas.Invalidf("format %.40q is not raw, cast, text or otlp", format)
	}
	f.nextPage = func() ([]schemas.Event, error) {
		return runs.Read(ctx, caller, run.ID, f.after, int(min(f.last-f.after, pageEvents)))
	}
	return f, f.fill() // so that what fails at once can still be answered as a failure
}

func (f *File) Read(p []byte) (int, error) {
	for f.read == len(f.page) {
		if f.after == f.last {
			return 0, io.EOF
		}
		if err := f.fill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, f.page[f.read:])
	f.read += n
	return n, nil
}

func (f *File) fill() error {
	events, err := f.nextPage()
	if err != nil {
		return fmt.Errorf("export %s after event %d: %w", f.Name, f.after, err)
	} else if len(events) == 0 {
		return schemas.Unavailablef("event %d of the run cannot be read", f.after+1)
	}
	f.page, f.read = f.page[:0], 0
	for i := range events {
		f.page, f.after = f.encode(f.page, &events[i]), events[i].Seq
	}
	return nil
}

// trace is made whole at once, as one page.
func trace(ctx context.Context, runs *record.Record, caller schemas.Caller, id schemas.RunID) (*File, error) {
	data, err := otlp.Export(ctx, runs, caller, id, true)
	if err != nil {
		return nil, err
	}
	page, err := otlp.JSON.Marshal(data)
	return &File{Name: id.Short() + ".otlp.json", MediaType: string(otlp.JSON), page: append(page, '\n')}, err
}

func raw(dst []byte, e *schemas.Event) []byte {
	if e.Stream == schemas.StreamStdout && (e.Type == schemas.EventOutput || e.Type == schemas.EventRaw) {
		return append(append(dst, e.Base64...), e.Text...)
	}
	return dst
}

// cast records what the run's screen was fed.
func cast(run *schemas.Run) encoder {
	var data []byte
	var written time.Duration
	return func(dst []byte, e *schemas.Event) []byte {
		at, code := max(0, e.At.Sub(run.Zero())), byte('o')
		switch data = data[:0]; e.Type {
		case schemas.EventStart:
			return asciicast.AppendHeader(dst, asciicast.Recording{
				Cols: run.Cols, Rows: run.Rows, Title: run.Name, Made: run.Zero(), Length: run.UpdatedAt.Sub(run.Zero()),
			})
		case schemas.EventResize:
			code, data = 'r', fmt.Appendf(data, "%dx%d", e.Cols, e.Rows)
		case schemas.EventInput:
			code, data = 'i', append(data, e.Text...)
		case schemas.EventMarker:
			code, data = 'm', append(data, e.Text...)
		default:
			// An empty event at the end keeps the length of a run that ends in silence.
			if data = display.Append(data, e, run.TTY); len(data) == 0 && (e.Type != schemas.EventEnd || at == written) {
				return dst
			}
		}
		written = at
		return asciicast.AppendEvent(dst, at, code, data)
	}
}

package runlog

import (
	"bytes"
	"encoding/binary"
	"encoding/json/v2"
	"flag"
	"hash/crc32"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/runwall/runwall/schemas"
)

const goldenPath = "../../schemas/formats/batch-1.bin"

var update = flag.Bool("update", false, "write the golden file of a new format")

func golden(t testing.TB) []byte {
	data, err := os.ReadFile(goldenPath)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestGoldenBatch(t *testing.T) {
	at := time.Date(2026, 1, 2, 3, 4, 5, 678901000, time.UTC)
	run := schemas.Run{ID: "0123456789abcdefghjk", Tenant: "acme", Name: "golden", Status: schemas.StatusRunning, Seq: 40, DispatchedAt: at}
	events := []schemas.Event{
		{At: at, Type: schemas.EventOutput, Stream: schemas.StreamStdout, Text: "ok\n"},
		{At: at, Type: schemas.EventOutput, Stream: schemas.StreamStderr, Base64: []byte{0xff}},
		{At: at, Type: schemas.EventEnd, Status: schemas.StatusCompleted, Reason: schemas.ReasonExit, ExitCode: new(0)},
	}
	span, err := pack(&run, events)
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		summary, _ := json.Marshal(run)
		if err := os.WriteFile(goldenPath, (&message{Span: span, writer: 7, summary: summary, state: []byte("state")}).encode(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	m, err := decodeMessage(golden(t))
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(m.Span, span) || string(m.state) != "state" || !bytes.Equal(m.encode(), golden(t)) {
		t.Errorf("got %+v with state %q, want %+v", m.Span, m.state, span)
	}
	if got, err := m.run(); got.ID != run.ID || got.Seq != 43 || got.Status != schemas.StatusCompleted || !got.EndedAt.Equal(at) {
		t.Errorf("got the checkpoint %+v, %v", got, err)
	}
	if got, err := m.Events(); !reflect.DeepEqual(got, events) {
		t.Errorf("got %+v, %v; want %+v", got, err, events)
	}
}

func TestEveryCutAndEveryFlippedByteIsRefused(t *testing.T) {
	batch := golden(t)
	for i := range batch {
		flipped := bytes.Clone(batch)
		flipped[i] ^= 1
		for what, damaged := range map[string][]byte{"cut": batch[:i], "flipped": flipped} {
			if _, err := decodeMessage(damaged); err == nil {
				t.Errorf("a batch %s at byte %d was taken", what, i)
			}
		}
	}
	batch[len(magic)]++
	if _, err := decodeMessage(batch); err == nil || !strings.Contains(err.Error(), "newer version") {
		t.Errorf("a newer format: got %v", err)
	}
}

func FuzzDecodeMessage(f *testing.F) {
	f.Add(golden(f), uint8(1))
	f.Fuzz(func(t *testing.T, data []byte, skip uint8) {
		if len(data) > 8 { // Mend the checksum, so that the checks behind it are reached.
			data = bytes.Clone(data)
			binary.LittleEndian.PutUint32(data[4:], crc32.Checksum(data[8:], castagnoli))
		}
		m, err := decodeMessage(data)
		if err != nil {
			return
		}
		rest := m.After(m.First + schemas.Cursor(skip) - 1).Limit(2)
		if lines := bytes.Count(rest.Lines, newline); lines != rest.Count {
			t.Errorf("%d lines for %d events", lines, rest.Count)
		}
	})
}

func TestEventsAreWrittenAsEncodingJSONWritesThem(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "<&>\u2028\x7f\x1b\"\\\r\n"}),
		rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	rapid.Check(t, func(t *rapid.T) {
		e := schemas.Event{
			Run: schemas.RunID(text.Draw(t, "run")), Seq: schemas.Cursor(rapid.Uint64().Draw(t, "seq")),
			At:   time.UnixMicro(rapid.Int64Range(-7e16, 3e17).Draw(t, "at")).UTC(),
			Type: schemas.EventType(text.Draw(t, "type")), Stream: schemas.Stream(text.Draw(t, "stream")), Text: text.Draw(t, "text"),
			Base64: rapid.SampledFrom([][]byte{nil, {}, {0xff, 0, 1, 2}}).Draw(t, "base64"),
			More:   rapid.Bool().Draw(t, "more"), Continued: rapid.Bool().Draw(t, "continued"),
			Tool: rapid.SampledFrom([]string{"", "", "", "Bash"}).Draw(t, "tool"),
		}
		got, err := appendEvent(nil, &e)
		want, wantErr := json.Marshal(&e, lenient)
		if (err != nil) != (wantErr != nil) || err == nil && string(got) != string(want)+"\n" {
			t.Fatalf("got  %s, %v\nwant %s, %v", got, err, want, wantErr)
		}
	})
}

func BenchmarkAppendEvent(b *testing.B) {
	e := schemas.Event{
		Run: "0123456789abcdefghjk", Seq: 1000, At: time.Now().UTC(),
		Type: schemas.EventOutput, Stream: schemas.StreamStdout, Text: strings.Repeat("x", 99) + "\n",
	}
	var line []byte
	for b.Loop() {
		line, _ = appendEvent(line[:0], &e)
	}
}

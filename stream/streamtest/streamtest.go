// Package streamtest gives tests the real embedded JetStream, and runs to put in its log.
package streamtest

import (
	"crypto/rand"
	"io"
	"testing"
	"time"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/bus"
	"github.com/runwall/runwall/stream/runlog"
)

// Bus starts a bus that lasts as long as the test. No test cuts the power, so nothing waits for a sync.
func Bus(t testing.TB) *bus.Bus {
	t.Helper()
	b, err := bus.Start(t.Context(), bus.Config{Dir: t.TempDir()})
	keep(t, b, err).SyncDelay = 0
	return b
}

// Log opens a log on a bus of its own.
func Log(t testing.TB) *runlog.Log {
	t.Helper()
	return LogOn(t, Bus(t))
}

// LogOn opens a log on the bus. Its consumers wait less than a server's do.
func LogOn(t testing.TB, b *bus.Bus) *runlog.Log {
	t.Helper()
	log, err := runlog.Open(t.Context(), b, runlog.Config{Gather: 50 * time.Millisecond})
	return keep(t, log, err)
}

func keep[T io.Closer](t testing.TB, opened T, err error) T {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := opened.Close(); err != nil {
			t.Error(err)
		}
	})
	return opened
}

// ID returns a random id for a run.
func ID() schemas.RunID {
	id := make([]byte, schemas.IDLength)
	rand.Read(id)
	for i, c := range id {
		id[i] = schemas.IDAlphabet[int(c)%len(schemas.IDAlphabet)]
	}
	return schemas.RunID(id)
}

// Start returns the start event of a plain agent's run.
func Start(name string) schemas.Event {
	return schemas.Event{
		Type: schemas.EventStart,
		Summary: &schemas.Run{
			Name: name, Kind: schemas.KindAgent, Class: schemas.ClassSealed, Format: schemas.FormatText,
			Cols: schemas.DefaultCols, Rows: schemas.DefaultRows,
		},
		Spec:   &schemas.RunSpec{Name: name, Command: []string{"true"}},
		Origin: &schemas.Origin{},
	}
}

// Output returns an event of standard output.
func Output(text string) schemas.Event {
	return schemas.Event{Type: schemas.EventOutput, Stream: schemas.StreamStdout, Text: text}
}

// Running creates a run of two events, start and running, and returns its writer.
func Running(t testing.TB, log *runlog.Log, tenant schemas.TenantID, name string) *runlog.Writer {
	t.Helper()
	w, err := log.Create(t.Context(), tenant, ID(), Start(name), schemas.Event{Type: schemas.EventRunning})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// Append stores all of the events, in as many messages as they need.
func Append(t testing.TB, w *runlog.Writer, events ...schemas.Event) {
	t.Helper()
	for len(events) > 0 {
		n, err := w.Append(t.Context(), events, nil)
		if err != nil {
			t.Fatal(err)
		}
		events = events[n:]
	}
}

// Eventually polls until done is true, and fails the test after a minute.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

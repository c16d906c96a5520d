package runlog_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/sourcegraph/conc"
	"go.uber.org/goleak"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/runlog"
	"github.com/runwall/runwall/stream/streamtest"
)

const tenant = "acme"

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func rival(t *testing.T, log *runlog.Log, of *runlog.Writer) *runlog.Writer {
	t.Helper()
	w, err := log.Writer(t.Context(), tenant, of.Run().ID)
	must(t, err)
	return w
}

func appendOne(t *testing.T, w *runlog.Writer, e schemas.Event) error {
	_, err := w.Append(t.Context(), []schemas.Event{e}, nil)
	return err
}

func readAll(t *testing.T, log *runlog.Log, id schemas.RunID, after schemas.Cursor) (all []schemas.Event) {
	t.Helper()
	for {
		span, err := log.Read(t.Context(), tenant, id, after+schemas.Cursor(len(all)))
		must(t, err)
		events, err := span.Events()
		must(t, err)
		if all = append(all, events...); len(events) == 0 {
			return all
		}
	}
}

func TestRacingWritersLeaveNoHoleAndNoDouble(t *testing.T) {
	t.Parallel()
	log := streamtest.Log(t)
	first := streamtest.Running(t, log, tenant, "race")
	var stored, conflicts atomic.Int32
	var group conc.WaitGroup
	for _, w := range []*runlog.Writer{first, rival(t, log, first), rival(t, log, first), rival(t, log, first)} {
		group.Go(func() {
			for mine := 0; mine < 50; {
				switch err := appendOne(t, w, streamtest.Output(streamtest.Line(w.Run().Seq+1))); {
				case err == nil:
					mine++
					stored.Add(1)
				case errors.Is(err, runlog.ErrConflict):
					conflicts.Add(1)
				default:
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	streamtest.WantEvents(t, readAll(t, log, first.Run().ID, 0), 0, 2+schemas.Cursor(stored.Load()))
	if conflicts.Load() < 3 {
		t.Errorf("got %d conflicts, though three writers began at another's checkpoint", conflicts.Load())
	}
}

func TestARunIsCreatedClaimedAndEndedOnce(t *testing.T) {
	t.Parallel()
	log, id, ctx := streamtest.Log(t), streamtest.ID(), t.Context()
	w, err := log.Create(ctx, tenant, id, streamtest.Start("once"))
	must(t, err)
	_, err = log.Create(ctx, tenant, id, streamtest.Start("twice"))
	wantError(t, "a second start", err, runlog.ErrExists)

	late := rival(t, log, w)
	must(t, appendOne(t, w, schemas.Event{Type: schemas.EventRunning, Runner: "first"}))
	wantError(t, "a second claim", appendOne(t, late, schemas.Event{Type: schemas.EventRunning}), schemas.ErrRunClaimed)

	stop := schemas.Ending{Status: schemas.StatusStopped, Reason: schemas.ReasonUser}
	if run, err := log.End(ctx, tenant, id, stop, func(r schemas.Run) bool { return r.Status == schemas.StatusQueued }); run.Runner != "first" || run.Status.Ended() {
		t.Errorf("an end for a queued run only: got %+v, %v", run, err)
	}
	for _, ending := range []schemas.Ending{stop, schemas.Exited(0)} {
		if run, err := log.End(ctx, tenant, id, ending, nil); run.Status != schemas.StatusStopped || run.Seq != 3 || err != nil {
			t.Errorf("got %s at %d, %v; want stopped at 3", run.Status, run.Seq, err)
		}
	}
	wantError(t, "output after the end", appendOne(t, w, streamtest.Output("late")), schemas.ErrRunEnded)
	_, err = log.Writer(ctx, "other", id)
	wantError(t, "another tenant's writer", err, schemas.ErrRunNotFound)
}

// lossy is JetStream over a connection that loses one publish or its answer.
type lossy struct {
	jetstream.JetStream
	lose func(publish func())
}

func (l *lossy) Publish(ctx context.Context, subject string, data []byte, options ...jetstream.PublishOpt) (*jetstream.PubAck, error) {
	lose := l.lose
	if l.lose = nil; lose == nil {
		return l.JetStream.Publish(ctx, subject, data, options...)
	}
	lose(func() { _, _ = l.JetStream.Publish(ctx, subject, data, options...) })
	return nil, nats.ErrTimeout
}

func TestAnUnansweredAppendIsStoredOnce(t *testing.T) {
	t.Parallel()
	b := streamtest.Bus(t)
	connection := &lossy{JetStream: b.JS}
	b.JS = connection
	log, at := streamtest.LogOn(t, b), time.Now().Add(time.Hour)
	// The rival's event is the same to the byte, and still must not be taken for the writer's own.
	third := schemas.Event{At: at, Type: schemas.EventOutput, Text: streamtest.Line(3)}
	for name, c := range map[string]struct {
		happens func(publish func(), other *runlog.Writer)
		want    error
		last    schemas.Cursor
	}{
		"the answer is lost":  {func(publish func(), _ *runlog.Writer) { publish() }, nil, 3},
		"the request is lost": {func(func(), *runlog.Writer) {}, nil, 3},
		"the answer is lost and another follows": {func(publish func(), other *runlog.Writer) {
			publish()
			streamtest.Print(t, rival(t, log, other), 1)
		}, nil, 4},
		"the request is lost and another comes first": {func(_ func(), other *runlog.Writer) {
			streamtest.Append(t, other, third)
		}, runlog.ErrConflict, 3},
	} {
		w := streamtest.Running(t, log, tenant, name)
		connection.lose = func(publish func()) { c.happens(publish, rival(t, log, w)) }
		wantError(t, name, appendOne(t, w, third), c.want)
		streamtest.WantEvents(t, readAll(t, log, w.Run().ID, 0), 0, c.last)
	}
}

func TestABatchHoldsWhatFitsAndTheStateAfterIt(t *testing.T) {
	t.Parallel()
	log := streamtest.Log(t)
	w := streamtest.Running(t, log, tenant, "large")
	events := make([]schemas.Event, 20)
	for i := range events {
		events[i] = streamtest.Output(strings.Repeat("x", schemas.MaxEventText))
	}
	n, err := w.Append(t.Context(), events, func(n int) []byte { return fmt.Append(nil, "after ", n) })
	if n != 7 || err != nil || events[6].Seq != 9 || events[7].Seq != 0 {
		t.Fatalf("stored %d, %v; want 7, and the eighth untouched", n, err)
	}
	streamtest.Print(t, w, 1)
	if again := rival(t, log, w); string(again.State()) != "after 7" || again.Run().Seq != 10 {
		t.Errorf("got the checkpoint %q at %d", again.State(), again.Run().Seq)
	}
}

func TestTimesAreUTCMicrosecondsAndNeverGoBack(t *testing.T) {
	t.Parallel()
	w := streamtest.Running(t, streamtest.Log(t), tenant, "clock")
	late := time.Date(2100, 1, 1, 2, 0, 0, 1999, time.FixedZone("east", 7200))
	events := []schemas.Event{{Type: schemas.EventMarker, At: late}, {Type: schemas.EventMarker, At: late.Add(-time.Hour)}, {Type: schemas.EventMarker}}
	streamtest.Append(t, w, events...)
	for _, e := range events {
		if got := e.At.Format(time.RFC3339Nano); got != "2100-01-01T00:00:00.000001Z" {
			t.Errorf("event %d is at %s", e.Seq, got)
		}
	}
}

func TestEachLineOfAnAgentHasItsOwnMoment(t *testing.T) {
	t.Parallel()
	w := streamtest.Running(t, streamtest.Log(t), tenant, "lines")
	read := time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
	raw, message := schemas.Event{Type: schemas.EventRaw, At: read}, schemas.Event{Type: schemas.EventMessage, At: read}
	events := []schemas.Event{raw, message, raw, {Type: schemas.EventRaw, At: read, Continued: true}, message, raw}
	streamtest.Append(t, w, events...)
	for i, want := range []time.Duration{0, 0, 1, 1, 1, 2} {
		if got := events[i].At.Sub(read); got != want*time.Microsecond {
			t.Errorf("event %d is %v after the read, want %dµs", i, got, want)
		}
	}
}

func TestReadFromEveryCursor(t *testing.T) {
	t.Parallel()
	log := streamtest.Log(t)
	writers := []*runlog.Writer{streamtest.Running(t, log, tenant, "a"), streamtest.Running(t, log, tenant, "b"), streamtest.Running(t, log, tenant, "c")}
	streamtest.Scatter(t, 1, 150, writers...)
	for _, w := range writers {
		run := w.Run()
		for after := range run.Seq + 1 {
			streamtest.WantEvents(t, readAll(t, log, run.ID, after), after, run.Seq)
		}
		for name, found := range map[string]bool{
			run.ID.Short(): true, string(run.ID[:12]): true, run.ID.Short() + "i": false, string(run.ID[:7]): false,
			run.ID.Short() + ".*": false, string(run.ID[:8] + streamtest.ID()[8:19]): false, ">": false,
		} {
			if got, err := log.Run(t.Context(), tenant, name); (got.ID == run.ID) != found || !found && !errors.Is(err, schemas.ErrRunNotFound) {
				t.Errorf("run %s by the name %q: got %q, %v", run.ID, name, got.ID, err)
			}
		}
		_, err := log.Run(t.Context(), "*", string(run.ID))
		wantError(t, "a wildcard for a tenant", err, schemas.ErrRunNotFound)
	}
}

func BenchmarkAppend(b *testing.B) {
	for _, size := range []int{100, schemas.MaxEventText} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			w, event := streamtest.Running(b, streamtest.Log(b), tenant, "bench"), streamtest.Output(strings.Repeat("x", size))
			b.SetBytes(int64(size))
			for b.Loop() {
				streamtest.Append(b, w, event)
			}
		})
	}
}

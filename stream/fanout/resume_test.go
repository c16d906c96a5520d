//go:build linux

package fanout_test

import (
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/fanout"
	"github.com/runwall/runwall/stream/runlog"
	"github.com/runwall/runwall/stream/streamtest"
)

func withoutDescriptor(r *rig) { r.pair = net.Pipe }

func resumesFromEveryCursor(r *rig) {
	w, other := r.running("resumed"), r.running("other")
	streamtest.Scatter(r.T, 5, 20, w, other)
	r.Trim(r.T)
	streamtest.Scatter(r.T, 6, 20, w, other)
	var live []*screen
	for after := range w.Run().Seq + 1 {
		live = append(live, r.open(single(w, after)))
	}
	streamtest.Scatter(r.T, 7, 20, w, other)
	streamtest.Finish(r.T, w)
	last := w.Run().Seq
	for after, s := range live {
		streamtest.WantEvents(r.T, s.events(-1), schemas.Cursor(after), last)
	}
	for after := range last {
		streamtest.WantEvents(r.T, r.open(single(w, last-1-after)).events(-1), last-1-after, last)
	}
}

// hopsAbout mixes pages that overlap with live chunks, in a cache that keeps losing them.
func hopsAbout(r *rig) {
	w, random := r.running("hopped"), rand.New(rand.NewPCG(8, 0))
	stays := r.open(single(w, 0))
	for round := range uint64(100) {
		streamtest.Scatter(r.T, round, 2, w)
		after := schemas.Cursor(random.Uint64N(uint64(w.Run().Seq) + 1))
		s := r.open(single(w, after))
		streamtest.Scatter(r.T, round+100, 2, w)
		streamtest.WantEvents(r.T, s.events(int(w.Run().Seq-after)), after, w.Run().Seq)
		s.conn.Close()
	}
	streamtest.Finish(r.T, w)
	streamtest.WantEvents(r.T, stays.events(-1), 0, w.Run().Seq)
}

func catchesUpFromFarBehind(r *rig) {
	w := r.running("long")
	for i := range 100 {
		if streamtest.Print(r.T, w, 1000); i == 30 {
			r.Trim(r.T)
		}
	}
	s, caughtUp := r.open(single(w, 1)), make(chan struct{})
	var writes conc.WaitGroup
	writes.Go(func() {
		for {
			select {
			case <-caughtUp:
				streamtest.Finish(r.T, w)
				return
			case <-time.After(time.Millisecond):
				streamtest.Print(r.T, w, 3)
			}
		}
	})
	events := s.events(100_100)
	close(caughtUp)
	events = append(events, s.events(-1)...)
	writes.Wait()
	streamtest.WantEvents(r.T, events, 1, w.Run().Seq)
}

func outlastsDroppedMessages(r *rig) {
	w := r.running("lossy")
	s := r.open(single(w, 0))
	streamtest.Print(r.T, w, 10)
	streamtest.WantEvents(r.T, s.events(12), 0, 12)

	restore := streamtest.DropLive(r.T, r.Bus)
	streamtest.Print(r.T, w, 2)
	restore()
	streamtest.Print(r.T, w, 2)
	streamtest.WantEvents(r.T, s.events(4), 12, 16)

	// With no later message to show the gap, only the summary does.
	streamtest.DropLive(r.T, r.Bus)
	streamtest.Print(r.T, w, 2)
	streamtest.WantEvents(r.T, s.events(2), 16, 18)
	streamtest.Finish(r.T, w)
	streamtest.WantEvents(r.T, s.events(-1), 18, 19)
}

func catchesUpOnceForAll(r *rig) {
	w := r.running("popular")
	streamtest.Print(r.T, w, 50)
	streamtest.Finish(r.T, w)
	r.Trim(r.T)
	gate := make(chan error)
	r.history.gate.Store(&gate)
	var screens []*screen
	for after := range schemas.Cursor(20) {
		screens = append(screens, r.open(single(w, after)))
	}
	close(gate)
	for after, s := range screens {
		streamtest.WantEvents(r.T, s.events(-1), schemas.Cursor(after), 53)
	}
	if reads := r.history.reads.Load(); reads != 1 {
		r.Errorf("history was read %d times, want once", reads)
	}
}

func waitsForHistory(r *rig) {
	kept, deleted := r.running("kept"), r.running("deleted")
	streamtest.Finish(r.T, kept)
	streamtest.Finish(r.T, deleted)
	r.Trim(r.T)
	gate := make(chan error)
	r.history.gate.Store(&gate)

	s := r.open(single(kept, 0))
	gate <- schemas.Unavailablef("history is away")
	gate <- nil
	streamtest.WantEvents(r.T, s.events(-1), 0, 3)

	s = r.open(single(deleted, 0))
	gate <- schemas.ErrRunNotFound
	if notice := s.notice(schemas.NoticeError); notice.Status != http.StatusNotFound || len(s.events(-1)) > 0 {
		r.Errorf("got %+v, want a 404 and nothing after it", notice)
	}
}

func servesTheLogWhileHistoryHangs(r *rig) {
	var archived []*runlog.Writer
	for i := range 20 {
		archived = append(archived, r.running("archived"))
		streamtest.Finish(r.T, archived[i])
	}
	r.Trim(r.T)
	gate := make(chan error)
	defer close(gate)
	r.history.gate.Store(&gate)
	for _, w := range archived {
		r.open(single(w, 0))
	}
	streamtest.Eventually(r.T, "history has all the reads that it may", func() bool { return r.history.reads.Load() == 16 })
	streamtest.WantEvents(r.T, r.open(single(r.running("live"), 0)).events(2), 0, 2)
}

func skipsTheTick(r *rig) {
	w := r.running("quick")
	_, err := r.hub.Admit(r.Context(), r.caller, single(w, 0)) // It waits until the hub has started.
	r.must(err)
	streamtest.Consumed(r.T, r.Log)
	subscriptions := r.Bus.Conn.NumSubscriptions()
	s := r.open(single(w, 0))
	streamtest.WantEvents(r.T, s.events(2), 0, 2)
	streamtest.Eventually(r.T, "the run is followed", func() bool { return r.Bus.Conn.NumSubscriptions() > subscriptions })
	// Only the first tick comes at once.
	for seq := range schemas.Cursor(3) {
		streamtest.Print(r.T, w, 1)
		streamtest.WantEvents(r.T, s.events(1), 2+seq, 3+seq)
	}
	streamtest.Print(r.T, w, 20)
	streamtest.Finish(r.T, w)
	streamtest.WantEvents(r.T, s.events(-1), 5, 26)
}

func carriesManyRuns(r *rig) {
	a, b, ended := r.running("a"), r.running("b"), r.running("ended")
	foreign := streamtest.Running(r.T, r.Log, "stranger", "foreign")
	streamtest.Scatter(r.T, 9, 20, a, b)
	streamtest.Finish(r.T, ended)
	s := r.open(fanout.Request{Runs: []fanout.From{
		from(a, 0), {Run: b.Run().ID.Short(), After: 4}, from(ended, 3), from(foreign, 0), {Run: "no\nid"},
	}})
	for _, id := range []schemas.RunID{foreign.Run().ID, "no\nid"} {
		want := schemas.StreamNotice{Type: schemas.NoticeError, Run: id, Status: http.StatusNotFound, Error: "run not found"}
		if m, _ := s.next(); m.notice != want {
			r.Errorf("got %+v, want %+v", m.notice, want)
		}
	}
	streamtest.Scatter(r.T, 10, 40, a, b, foreign)
	streamtest.Finish(r.T, a)
	streamtest.Print(r.T, b, 1)
	byRun := map[schemas.RunID][]schemas.Event{}
	for _, e := range s.events(int(a.Run().Seq + b.Run().Seq - 4)) {
		byRun[e.Run] = append(byRun[e.Run], e)
	}
	streamtest.WantEvents(r.T, byRun[a.Run().ID], 0, a.Run().Seq)
	streamtest.WantEvents(r.T, byRun[b.Run().ID], 4, b.Run().Seq)
}

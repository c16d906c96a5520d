//go:build linux

package fanout_test

import (
	"errors"
	"net/http"
	"strings"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/fanout"
	"github.com/runwall/runwall/stream/runlog"
	"github.com/runwall/runwall/stream/streamtest"
)

// flood writes 4 MiB, which no socket's buffers hold, in 64 events.
func flood(r *rig, w *runlog.Writer, each func()) {
	for range 64 {
		streamtest.Append(r.T, w, schemas.Event{Type: schemas.EventRaw, Text: strings.Repeat("x", schemas.MaxEventText)})
		each()
	}
}

func stalledViewerSlowsNobody(r *rig) {
	w := r.running("flood")
	stalled, reading := r.open(single(w, 2)), r.open(single(w, 2))
	flood(r, w, func() { streamtest.WantEvents(r.T, reading.events(1), w.Run().Seq-1, w.Run().Seq) })
	streamtest.Finish(r.T, w)
	streamtest.WantEvents(r.T, reading.events(-1), 66, 67)
	if stats := r.hub.Stats(); stats.Blocked != 1 || stats.CacheBytes > int(schemas.MiB) {
		r.Errorf("got %+v, want one blocked and at most 1 MiB cached", stats)
	}
	streamtest.WantEvents(r.T, stalled.events(-1), 2, 67)
}

func stalledViewerIsCutOff(r *rig) {
	w := r.running("flood")
	stalled := r.open(single(w, 0))
	flood(r, w, func() {})
	r.until("the viewer is cut off", func(s fanout.Stats) bool { return s.Streams == 0 })
	events := stalled.events(-1)
	if streamtest.WantEvents(r.T, events, 0, schemas.Cursor(len(events))); len(events) == 66 {
		r.Error("it got every event")
	}
}

func sendsSummaries(r *rig) {
	before := r.running("before")
	streamtest.Running(r.T, r.Log, "stranger", "foreign")
	s := r.open(fanout.Request{Summaries: true})
	await := func(name string, seq schemas.Cursor) {
		for {
			if got := s.notice(schemas.NoticeSummary); got.Summary.Tenant != r.caller.Tenant || got.Run != got.Summary.ID {
				r.Fatalf("got %+v", got.Summary)
			} else if got.Summary.Name == name && got.Summary.Seq == seq {
				return
			}
		}
	}
	await("before", 2)
	streamtest.Print(r.T, before, 5)
	await("before", 7)
	streamtest.Running(r.T, r.Log, "stranger", "foreign")
	streamtest.Finish(r.T, r.running("after"))
	await("after", 3)
	if beat := s.notice(schemas.NoticeHeartbeat); beat.Now == 0 {
		r.Errorf("got %+v", beat)
	}

	// More summaries than one write holds all come before "synced".
	for range 400 {
		r.running("many")
	}
	r.running("last")
	await("last", 2)
	s, summaries := r.open(fanout.Request{Summaries: true}), 0
	for m, ok := s.next(); ok && m.notice.Type != schemas.NoticeSynced; m, ok = s.next() {
		summaries++
	}
	if summaries != 403 {
		r.Errorf("got %d summaries before synced, want 403", summaries)
	}
}

func freesSlots(r *rig) {
	w := r.running("quiet")
	racing, err := r.hub.Admit(r.Context(), r.caller, single(w, 2))
	r.must(err)
	s := r.open(single(w, 0))
	s.events(2)
	if _, err := r.hub.Admit(r.Context(), r.caller, single(w, 2)); schemas.StatusOf(err) != http.StatusTooManyRequests {
		r.Errorf("a second stream: got %v", err)
	}
	if notice := r.serve(racing, true).notice(schemas.NoticeError); notice.Status != http.StatusTooManyRequests {
		r.Errorf("a second stream that was admitted first: got %+v", notice)
	}
	_, err = r.hub.Admit(r.Context(), schemas.System("stranger"), fanout.Request{Summaries: true})
	r.must(err)
	for line := ""; line != ": heartbeat\n"; {
		line, err = s.lines.ReadString('\n')
		r.must(err)
	}
	s.conn.Close()
	r.until("nothing is held", func(s fanout.Stats) bool { return s == fanout.Stats{} })
	streamtest.WantEvents(r.T, r.open(single(w, 0)).events(2), 0, 2)
}

func refuses(r *rig) {
	open, ended := r.running("open"), r.running("ended")
	streamtest.Finish(r.T, ended)
	many := func(runs ...fanout.From) fanout.Request { return fanout.Request{Runs: runs} }
	for name, c := range map[string]struct {
		caller  schemas.Caller
		request fanout.Request
		status  int
	}{
		"beyond the head":     {r.caller, single(open, 3), http.StatusBadRequest},
		"beyond the end":      {r.caller, single(ended, 4), http.StatusBadRequest},
		"one of many beyond":  {r.caller, many(from(open, 0), from(ended, 4)), http.StatusBadRequest},
		"a run twice":         {r.caller, many(from(open, 0), fanout.From{Run: open.Run().ID.Short()}), http.StatusBadRequest},
		"beyond the live cap": {r.caller, many(from(open, 0), from(ended, 0), fanout.From{Run: "third"}), http.StatusBadRequest},
		"another tenant":      {schemas.System("stranger"), single(open, 0), http.StatusNotFound},
		"nobody":              {schemas.Caller{}, fanout.Request{Summaries: true}, http.StatusForbidden},
		"a reporter":          {schemas.Caller{Tenant: r.caller.Tenant, Role: schemas.RoleOwner, ReportOnly: true}, single(open, 0), http.StatusForbidden},
	} {
		if _, err := r.hub.Admit(r.Context(), c.caller, c.request); schemas.StatusOf(err) != c.status {
			r.Errorf("%s: got %v, want %d", name, err, c.status)
		}
	}
	if _, err := r.hub.Admit(r.Context(), r.caller, single(ended, 3)); !errors.Is(err, fanout.ErrFinished) {
		r.Errorf("from the end: got %v", err)
	}
}

func dropsRevoked(r *rig) {
	w := r.running("watched")
	request := single(w, 2)
	kept := r.open(request)
	request.Credential = "revoked"
	racing, err := r.hub.Admit(r.Context(), r.caller, request)
	r.must(err)
	dropped := r.open(request)
	r.hub.Drop("revoked")
	r.hub.Drop("")
	streamtest.Finish(r.T, w)
	for _, s := range []*screen{dropped, r.serve(racing, true)} {
		if m, _ := s.next(); m.notice.Status != http.StatusUnauthorized || len(s.events(-1)) > 0 {
			r.Errorf("got %+v, want a 401 and nothing after it", m)
		}
	}
	streamtest.WantEvents(r.T, kept.events(-1), 2, 3)
}

func spreadsReconnects(r *rig) {
	w := r.running("watched")
	var screens []*screen
	for range 50 {
		screens = append(screens, r.open(single(w, 2)))
	}
	r.stop()
	waits := map[string]bool{}
	for _, s := range screens {
		if s.events(-1); len(s.retry) != 2 {
			r.Fatalf("got the retry fields %q, want one at the start and one at the end", s.retry)
		}
		waits[s.retry[1]] = true
	}
	if len(waits) < 25 {
		r.Errorf("50 viewers come back at %d different times", len(waits))
	}
	if _, err := r.hub.Admit(r.Context(), r.caller, single(w, 2)); schemas.StatusOf(err) != http.StatusServiceUnavailable {
		r.Errorf("after the stop: got %v", err)
	}
}

// stopsDespiteStalls would get every event, and no end of its stream, if the hub waited for the viewer.
func stopsDespiteStalls(r *rig) {
	w := r.running("flood")
	stalled := r.open(single(w, 0))
	flood(r, w, func() {})
	r.until("the viewer is blocked", func(s fanout.Stats) bool { return s.Blocked == 1 })
	r.stop()
	if events := stalled.events(-1); len(events) == 66 {
		r.Error("it got every event")
	}
}

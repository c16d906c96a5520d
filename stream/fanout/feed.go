package fanout

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/bus"
	"github.com/runwall/runwall/stream/runlog"
)

const (
	// openingEvents is how many of a run's first events skip the tick. Its first output is among them.
	openingEvents = 8
	// loadPause is the wait before a read that failed is tried again.
	loadPause = time.Second
)

// feed is one run, for all of its viewers.
type feed struct {
	tenant *tenant
	id     schemas.RunID
	// head is the last event that is known to be stored, and ended says that it is the run's end.
	head  schemas.Cursor
	ended bool
	// chunks are in order, and none lies within another. There may be holes between them.
	chunks []*chunk
	// liveBytes is the size of the chunks that came live.
	liveBytes int

	watches []*watch
	// waiting holds the watches whose next event is in no chunk, first come first served.
	waiting     []*watch
	unsubscribe func()

	changed, loading, failing, unwatched, closed bool
}

// watch is one viewer's place in one run.
type watch struct {
	viewer *viewer
	feed   *feed // nil once the watch is over
	cursor schemas.Cursor
	// index is the watch's place in feed.watches.
	index   int32
	waiting bool
}

// feedOf returns a run's feed, and starts to follow the run if nobody does yet.
func (h *Hub) feedOf(t *tenant, known standing) *feed {
	f := t.feeds[known.id]
	if f == nil {
		f = &feed{tenant: t, id: known.id}
		t.feeds[f.id] = f
		if !known.ended {
			h.group.Go(func() { h.follow(f) })
		}
	}
	f.unwatched = false
	h.advance(f, known.head, known.ended)
	return f
}

// follow subscribes to a run, and then looks at what was stored before that. Where either fails,
// the feed still learns of new events from the run's summary.
func (h *Hub) follow(f *feed) {
	unsubscribe, err := h.log.Subscribe(h.life, f.tenant.id, f.id, func(span runlog.Span) {
		c := newChunk(span, false)
		h.do(func() { h.arrived(f, c) })
	})
	if err != nil {
		h.warn("cannot follow a run", f, err)
		return
	}
	run, err := h.record.Run(h.life, schemas.System(f.tenant.id), string(f.id))
	if err != nil {
		h.warn("cannot read a run", f, err)
	}
	taken := h.do(func() {
		if f.unsubscribe = unsubscribe; f.closed {
			unsubscribe()
		}
		h.advance(f, run.Seq, run.Status.Ended())
	})
	if !taken {
		unsubscribe()
	}
}

func (h *Hub) arrived(f *feed, c *chunk) {
	h.keep(f, c)
	h.advance(f, c.last, c.ended)
	// Who follows one run is waiting for just this. A wall of many is not, and would get a write for each.
	if c.ended || c.first <= openingEvents {
		for _, w := range f.watches {
			if w.viewer.single {
				h.atOnce(w.viewer)
			}
		}
	}
}

// advance notes that the run's events up to head are stored.
func (h *Hub) advance(f *feed, head schemas.Cursor, ended bool) {
	if head <= f.head {
		return
	}
	f.head, f.ended = head, ended
	if !f.changed && len(f.chunks)+len(f.watches) > 0 {
		if len(h.changedFeeds) == 0 {
			h.changedAt = time.Now()
		}
		f.changed, h.changedFeeds = true, append(h.changedFeeds, f)
		h.startTick()
	}
}

// catchUp reads the events after a watch's cursor. A feed has one read under way at a time, which
// serves every watch that it reaches.
func (h *Hub) catchUp(w *watch) {
	f, after := w.feed, w.cursor
	if !w.waiting {
		w.waiting, f.waiting = true, append(f.waiting, w)
	}
	if f.loading {
		return
	}
	f.loading = true
	h.group.Go(func() {
		c, err := h.load(f, after)
		if c == nil && !lasting(err) {
			_ = bus.Pause(h.life, loadPause) // if the hub has stopped, do finds that out
		}
		h.do(func() { h.loaded(f, c, err) })
	})
}

func (h *Hub) load(f *feed, after schemas.Cursor) (*chunk, error) {
	h.logLoads <- struct{}{}
	span, err := h.log.Read(h.life, f.tenant.id, f.id, after)
	<-h.logLoads
	if errors.Is(err, runlog.ErrTrimmed) {
		h.archiveLoads <- struct{}{}
		span, err = h.record.Span(h.life, schemas.System(f.tenant.id), f.id, after)
		<-h.archiveLoads
	}
	if span.Count == 0 {
		return nil, err
	}
	return newChunk(span, true), nil
}

// lasting reports whether a read that failed would fail again, as one of a deleted run does.
func lasting(err error) bool {
	status := schemas.StatusOf(err)
	return status != 0 && status != http.StatusServiceUnavailable
}

func (h *Hub) loaded(f *feed, c *chunk, err error) {
	if c != nil {
		h.keep(f, c)
		h.advance(f, c.last, c.ended)
	} else if err != nil && !lasting(err) && !f.failing {
		h.warn("viewers wait for events that cannot be read now", f, err)
	}
	first, others := f.waiting[0], f.waiting[1:]
	f.waiting, f.loading, f.failing = nil, false, err != nil
	if lasting(err) && first.feed != nil {
		first.viewer.notices = appendError(first.viewer.notices, f.id, err)
		first.end()
	}
	// The watch that was read for goes to the back, so that one far behind starves no other.
	for _, w := range append(others, first) {
		w.waiting = false
		h.atOnce(w.viewer)
	}
}

func (f *feed) add(w *watch) {
	w.feed, w.index, f.watches = f, int32(len(f.watches)), append(f.watches, w)
}

func (w *watch) end() {
	f := w.feed
	moved := f.watches[len(f.watches)-1]
	f.watches[w.index], moved.index = moved, w.index
	f.watches, w.feed = slices.Delete(f.watches, len(f.watches)-1, len(f.watches)), nil
}

func (h *Hub) closeFeed(f *feed) {
	if f.unsubscribe != nil {
		f.unsubscribe()
	}
	for len(f.chunks) > 0 {
		h.cache.Remove(f.chunks[len(f.chunks)-1])
	}
	f.closed = true
	delete(f.tenant.feeds, f.id)
}

func (h *Hub) warn(message string, f *feed, err error) {
	if h.life.Err() == nil {
		h.config.Logger.Warn(message, "tenant", f.tenant.id, "run", f.id, "error", err)
	}
}

//go:build linux

package fanout_test

import (
	"bufio"
	"context"
	"encoding/json/v2"
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/archive"
	"github.com/runwall/runwall/stream/fanout"
	"github.com/runwall/runwall/stream/record"
	"github.com/runwall/runwall/stream/record/recordtest"
	"github.com/runwall/runwall/stream/runlog"
	"github.com/runwall/runwall/stream/streamtest"
)

// rig is a hub over a log of its own, with a tenant of its own.
type rig struct {
	*testing.T
	*recordtest.Parts
	caller  schemas.Caller
	hub     *fanout.Hub
	stop    func()
	history *countedHistory
	// pair connects a viewer to the hub.
	pair func() (client, server net.Conn)
}

// countedHistory counts the reads of events, and lets a test hold them up.
type countedHistory struct {
	*archive.Archive
	reads atomic.Int32
	gate  atomic.Pointer[chan error]
}

func (h *countedHistory) Events(ctx context.Context, tenant schemas.TenantID, id schemas.RunID, after schemas.Cursor, limit int) ([]schemas.Event, error) {
	if h.reads.Add(1); h.gate.Load() != nil {
		if err := <-*h.gate.Load(); err != nil {
			return nil, err
		}
	}
	return h.Archive.Events(ctx, tenant, id, after, limit)
}

func newRig(t *testing.T, history *archive.Archive, config fanout.Config) *rig {
	r := &rig{T: t, Parts: recordtest.OpenOn(t, history), history: &countedHistory{Archive: history}}
	r.caller = schemas.Caller{Tenant: schemas.TenantID(streamtest.ID()), Role: schemas.RoleViewer}
	r.hub = fanout.New(r.Log, record.Open(r.Log, r.history), config)
	ctx, cancel := context.WithCancel(t.Context())
	var group conc.WaitGroup
	group.Go(func() {
		if err := r.hub.Run(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("the hub stopped: %v", err)
		}
	})
	r.stop = func() { cancel(); group.Wait() }
	t.Cleanup(r.stop)
	r.pair = loopback(t)
	return r
}

// loopback returns a maker of TCP connections whose sending side has a small buffer.
func loopback(t testing.TB) func() (client, server net.Conn) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return func() (net.Conn, net.Conn) {
		client, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		server, err := listener.AcceptTCP()
		if err != nil {
			t.Fatal(err)
		}
		if err := server.SetWriteBuffer(64 << 10); err != nil {
			t.Fatal(err)
		}
		return client, server
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) running(name string) *runlog.Writer {
	return streamtest.Running(r.T, r.Log, r.caller.Tenant, name)
}

func (r *rig) until(what string, done func(fanout.Stats) bool) {
	r.Helper()
	streamtest.Eventually(r.T, what, func() bool { return done(r.hub.Stats()) })
}

func from(w *runlog.Writer, after schemas.Cursor) fanout.From {
	return fanout.From{Run: string(w.Run().ID), After: after}
}

func single(w *runlog.Writer, after schemas.Cursor) fanout.Request {
	return fanout.Request{Runs: []fanout.From{from(w, after)}, Single: true}
}

// screen is the far end of a stream.
type screen struct {
	*rig
	conn   net.Conn
	lines  *bufio.Reader
	single bool
	retry  []string
}

// message is an event or a notice.
type message struct {
	schemas.Event
	notice schemas.StreamNotice
}

func (r *rig) open(request fanout.Request) *screen {
	r.Helper()
	stream, err := r.hub.Admit(r.Context(), r.caller, request)
	r.must(err)
	return r.serve(stream, request.Single)
}

func (r *rig) serve(stream *fanout.Stream, single bool) *screen {
	client, server := r.pair()
	r.Cleanup(func() { client.Close() })
	r.must(client.SetDeadline(time.Now().Add(2 * time.Minute)))
	stream.Serve(server, nil)
	return &screen{rig: r, conn: client, lines: bufio.NewReader(client), single: single}
}

// next returns the next message, or false at the stream's end. It checks that only a single run's events have an id.
func (s *screen) next() (m message, ok bool) {
	s.Helper()
	for id := ""; ; {
		line, err := s.lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return m, false
		}
		s.must(err)
		switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); field {
		case "":
		case "id":
			id = value
		case "retry":
			s.retry = append(s.retry, value)
		case "data":
			if strings.HasPrefix(value, `{"type"`) {
				s.must(json.Unmarshal([]byte(value), &m.notice))
			} else {
				s.must(json.Unmarshal([]byte(value), &m.Event))
			}
			if wantID := s.single && m.Seq > 0; wantID && id != m.Seq.String() || !wantID && id != "" {
				s.Fatalf("event %d has the id %q", m.Seq, id)
			}
			return m, true
		default:
			s.Fatalf("got the line %.80q", line)
		}
	}
}

// events returns the next n events, or all up to the stream's end if n is negative.
func (s *screen) events(n int) (events []schemas.Event) {
	s.Helper()
	for len(events) != n {
		m, ok := s.next()
		if !ok {
			break
		} else if m.Seq == 0 {
			s.Fatalf("got the notice %+v", m.notice)
		}
		events = append(events, m.Event)
	}
	return events
}

// notice returns the next notice of a type, and passes over all before it.
func (s *screen) notice(kind schemas.StreamNoticeType) schemas.StreamNotice {
	s.Helper()
	for {
		if m, ok := s.next(); !ok {
			s.Fatalf("the stream ended without a notice of the type %s", kind)
		} else if m.notice.Type == kind {
			return m.notice
		}
	}
}

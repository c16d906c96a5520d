package peers

import (
	"net"
	"net/http"
	"sync"
	"time"
)

// floor does the least that a server can: at each tick it writes the same bytes to all who watch
// the same runs. It keeps nothing, checks nothing, and waits for a slow viewer.
type floor struct {
	mu     sync.Mutex
	groups map[string]*group   // by query; guarded by mu
	byRun  map[string][]*group // guarded by mu
}

// group is the viewers of one set of runs.
type group struct {
	conns   []net.Conn
	pending []byte
}

func newFloor() *floor {
	f := &floor{groups: map[string]*group{}, byRun: map[string][]*group{}}
	go f.write() // for as long as the process lives
	return f
}

func (f *floor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	g := f.groups[r.URL.RawQuery]
	if g == nil {
		g = new(group)
		f.groups[r.URL.RawQuery] = g
		for _, run := range runsOf(r) {
			f.byRun[run] = append(f.byRun[run], g)
		}
	}
	g.conns = append(g.conns, conn)
	_, _ = conn.Write([]byte("HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"))
}

func (f *floor) publish(run string, event []byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, g := range f.byRun[run] {
		g.pending = append(append(append(g.pending, "data: "...), event...), "\n\n"...)
	}
	return nil
}

func (f *floor) write() {
	for range time.Tick(tick) {
		for _, g := range f.take() {
			for _, conn := range g.conns {
				_, _ = conn.Write(g.pending) // a viewer finds out by itself what it lacks
			}
		}
	}
}

func (f *floor) take() (due []group) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, g := range f.groups {
		if len(g.pending) > 0 {
			due, g.pending = append(due, *g), nil
		}
	}
	return due
}

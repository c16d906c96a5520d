// Package peers holds the servers that Runwall is measured beside. Each takes events at
// POST /publish/RUN, as Runwall takes them at its events route, and streams them at GET /events.
package peers

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// The peers' names.
const (
	Centrifuge        = "centrifuge"
	CentrifugeBatched = "centrifuge, batched"
	R3labs            = "r3labs"
	Floor             = "floor"
)

// tick is how long the peers that batch gather events.
const tick = 25 * time.Millisecond

// peer streams the runs that a request names as ?stream=A,B.
type peer interface {
	http.Handler
	publish(run string, event []byte) error
}

// Serve serves the named peer until the listener fails.
func Serve(name string, listener net.Listener) (err error) {
	var p peer
	switch name {
	case Centrifuge:
		p, err = newCentrifuge(0)
	case CentrifugeBatched:
		p, err = newCentrifuge(tick)
	case R3labs:
		p = newR3labs()
	case Floor:
		p = newFloor()
	default:
		err = fmt.Errorf("there is no peer %q", name)
	}
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /events", p)
	mux.HandleFunc("POST /publish/{run}", func(w http.ResponseWriter, r *http.Request) {
		event, err := io.ReadAll(r.Body)
		if err == nil {
			err = p.publish(r.PathValue("run"), event)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	return http.Serve(listener, mux)
}

// StreamPath returns the path and query at which the named peer streams runs.
func StreamPath(name string, runs []string) string {
	path := "/events?stream=" + strings.Join(runs, ",")
	if name == Centrifuge || name == CentrifugeBatched {
		path += "&cf_connect=" + url.QueryEscape(`{"id":1,"connect":{}}`)
	}
	return path
}

// Greeting returns what the named peer has sent by the time that a viewer can miss no new event.
func Greeting(name string) string {
	if name == Centrifuge || name == CentrifugeBatched {
		return `"connect"`
	}
	return "\r\n\r\n"
}

func runsOf(r *http.Request) []string { return strings.Split(r.URL.Query().Get("stream"), ",") }

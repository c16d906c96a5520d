package peers

import "github.com/r3labs/sse/v2"

// r3labsPeer keeps every event for replay, as it does by default. A connection carries one run.
type r3labsPeer struct{ *sse.Server }

func newR3labs() r3labsPeer { return r3labsPeer{sse.New()} }

func (p r3labsPeer) publish(run string, event []byte) error {
	if !p.StreamExists(run) {
		p.CreateStream(run)
	}
	p.Publish(run, &sse.Event{Data: event})
	return nil
}

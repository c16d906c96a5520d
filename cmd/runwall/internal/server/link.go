//go:build linux

package server

import (
	"context"
	"os"

	"github.com/runwall/runwall/runner/control/fleet"
	"github.com/runwall/runwall/stream/link"
	"github.com/runwall/runwall/wall/route"
)

// linkSocket, in the data directory, is where the runner listens on one machine.
const linkSocket = "link.sock"

// linkPart is the register of runners, and both ends of the streams from walls to them.
type linkPart struct {
	transport link.Transport
	server    *link.Server
	dialer    *link.Dialer
	fleet     *fleet.Fleet
}

func (p *linkPart) open(ctx context.Context, s *server) (err error) {
	if p.transport, err = p.choose(s); err != nil {
		return err
	}
	if p.fleet, err = fleet.Open(ctx, s.bus.bus, s.bus.leases, p.transport); err != nil {
		return err
	}
	s.onClose(p.fleet.Close)
	p.server, p.dialer = new(link.Server), p.fleet.Dialer
	return nil
}

func (p *linkPart) choose(s *server) (link.Transport, error) {
	dir, err := os.Open(s.dir.Path())
	if err != nil {
		return nil, err
	}
	s.onClose(dir.Close)
	return link.Sockets(dir), nil
}

func (p *linkPart) routes(*server) []route.Route { return nil }

//go:build linux

package runner

import (
	"context"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/runwall/runwall/runner/sandbox/internal/wire"
)

const (
	// portsAge is how long it can take a running tool to learn of a port that another has opened.
	portsAge = 250 * time.Millisecond
	// portsPatience is how long a tool's start waits for the guest of one in the background.
	portsPatience = 2 * time.Second
)

// portCache is what a tool in the background last said that it listens on.
type portCache struct {
	mu    sync.Mutex // held while the guest is asked, so that many askers make one question
	ports wire.Ports // guarded by mu
	at    time.Time  // guarded by mu; when the answer came
}

// listensOn returns the ports of a tool, as they were no longer than age ago.
func (x *execution) listensOn(ctx context.Context, age time.Duration) wire.Ports {
	oldest := time.Now().Add(-age)
	x.ports.mu.Lock()
	defer x.ports.mu.Unlock()
	if x.ports.at.After(oldest) {
		return x.ports.ports
	}
	ctx, cancel := context.WithTimeout(ctx, portsPatience)
	defer cancel()
	if stream := x.open(ctx, wire.KindPorts, nil); stream != nil {
		defer stream.Close()
		defer interrupt(ctx, stream)()
		var ports wire.Ports
		if wire.NewConn(stream).Expect(wire.KindPorts, wire.MaxReport, &ports) == nil {
			x.ports.ports = slices.Clone(ports[:min(len(ports), wire.MaxPorts)])
		}
	}
	x.ports.at = time.Now()
	return x.ports.ports
}

// open starts a stream to the run's guest. It returns nil if the guest is not there to be asked before ctx ends.
func (x *execution) open(ctx context.Context, kind wire.Kind, message any) net.Conn {
	// A guest that takes no streams blocks yamux until its session ends, which must not hold up another run.
	opened := make(chan net.Conn)
	x.runner.group.Go(func() {
		defer close(opened)
		stream := x.dial(ctx)
		if stream == nil {
			return
		}
		if wire.NewConn(stream).Send(kind, message) == nil {
			select {
			case opened <- stream:
				return
			case <-ctx.Done():
			}
		}
		stream.Close()
	})
	select {
	case stream := <-opened:
		return stream
	case <-ctx.Done():
		return nil
	}
}

// dial waits for a guest that has yet to connect, as after a restart.
func (x *execution) dial(ctx context.Context) net.Conn {
	for {
		if session := x.session.Load(); session != nil {
			if stream, err := session.Open(); err == nil {
				return stream
			}
		}
		if x.runner.find(x.runKey) != x || !sleep(ctx, reconnectPause) {
			return nil
		}
	}
}

// backgroundRelatives returns none in a workspace, where all have one network anyway.
func (x *execution) backgroundRelatives() []*execution {
	return x.relatives(func(tool *execution) bool { return tool.background.Load() && tool != x && x.family.workspace == nil })
}

// reachablePorts returns the ports of the family's other tools in the background.
func (x *execution) reachablePorts(ctx context.Context, age time.Duration) (ports wire.Ports) {
	for _, tool := range x.backgroundRelatives() {
		ports = append(ports, tool.listensOn(ctx, age)...)
	}
	slices.Sort(ports)
	ports = slices.Compact(ports)
	return ports[:min(len(ports), wire.MaxPorts)]
}

// announcePorts keeps a tool's guest listening on the ports that it can reach.
func (x *execution) announcePorts(ctx context.Context, conn *wire.Conn) {
	for told := (wire.Ports{0}); sleep(ctx, portsAge); { // no list is that one, so the first is always sent
		if ports := x.reachablePorts(ctx, portsAge); !slices.Equal(ports, told) {
			if told = ports; conn.Send(wire.KindForward, ports) != nil {
				return
			}
		}
	}
}

// dialRelative joins a stream to the tool in the background that listens on a port.
func (x *execution) dialRelative(ctx context.Context, stream net.Conn, port uint16) {
	for _, tool := range x.backgroundRelatives() {
		if !slices.Contains(tool.listensOn(ctx, portsAge), port) {
			continue
		}
		if other := tool.open(ctx, wire.KindDial, port); other != nil {
			defer interrupt(ctx, other)()
			wire.Splice(stream, other)
		}
		return
	}
}

//go:build linux

package localcluster

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"

	"github.com/sourcegraph/conc"
)

const loopback = "127.0.0.1"

// ports hands out free ports below the kernel's own range, so that no connection takes that of a member which is down.
type ports struct{ last int }

func (p *ports) next() string {
	if p.last == 0 {
		p.last = 12_000 + rand.N(20_000)
	}
	for {
		p.last++
		port := strconv.Itoa(p.last)
		if probe, err := net.Listen("tcp", net.JoinHostPort(loopback, port)); err == nil {
			_ = probe.Close()
			return port
		}
	}
}

func (p *ports) address() string { return net.JoinHostPort(loopback, p.next()) }

type dialFunc func(context.Context) (net.Conn, error)

// inTurn dials each address in turn, and passes over those that refuse.
func inTurn(addresses ...string) dialFunc {
	var turn atomic.Uint32
	return func(ctx context.Context) (conn net.Conn, err error) {
		first := int(turn.Add(1))
		for i := range addresses {
			if conn, err = new(net.Dialer).DialContext(ctx, "tcp", addresses[(first+i)%len(addresses)]); err == nil {
				break
			}
		}
		return conn, err
	}
}

// relay joins each connection of a listener to one that it dials, until the listener is closed and ctx has ended.
func relay(ctx context.Context, listener net.Listener, dial dialFunc) {
	var group conc.WaitGroup
	defer group.Wait()
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		group.Go(func() {
			defer client.Close()
			defer context.AfterFunc(ctx, func() { _ = client.Close() })()
			server, err := dial(ctx)
			if err != nil {
				return
			}
			defer server.Close()
			group.Go(func() {
				_, _ = io.Copy(server, client)
				_ = server.Close()
			})
			_, _ = io.Copy(client, server)
		})
	}
}

package egress

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/sourcegraph/conc"
)

// RelayConfig connects a Relay to the rest of the guest.
type RelayConfig struct {
	// Allow only steers connections. The runner enforces its own copy.
	Allow List
	// Runner opens a stream that the runner hands to Proxy.Serve.
	Runner func(context.Context) (net.Conn, error)
	// Local connects to a port inside the sandbox. Left out, it dials localhost.
	Local func(ctx context.Context, port uint16) (net.Conn, error)
}

// Relay is the proxy as programs in a sandbox see it. To them, a loopback port is the runner's if
// the allow-list names it, and else the sandbox's own.
type Relay struct {
	config RelayConfig
	proxy  net.Listener
	// direct has a listener for each allowed port of the runner's loopback, for clients that never use a proxy for loopback.
	direct map[net.Listener]target
}

// Listen opens the relay's ports on the sandbox's loopback. Serve closes them.
func Listen(config RelayConfig) (*Relay, error) {
	if config.Local == nil {
		config.Local = dialLocal
	}
	r := &Relay{config: config, direct: map[net.Listener]target{}}
	for _, rule := range config.Allow {
		to := target{rule.Host, rule.FirstPort}
		if !isLoopback(to.host) || rule.FirstPort != rule.LastPort {
			continue
		}
		// A port that is taken, or privileged, is still reached through the proxy.
		if listener, err := net.Listen("tcp", strings.Replace(to.String(), "localhost", "127.0.0.1", 1)); err == nil {
			r.direct[listener] = to
		}
	}
	var err error
	if r.proxy, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		for listener := range r.direct {
			_ = listener.Close()
		}
		return nil, fmt.Errorf("listen for the proxy's clients: %w", err)
	}
	return r, nil
}

// Env returns the variables that send programs to the relay.
func (r *Relay) Env() []string { return Env(r.proxy.Addr().String()) }

// Serve relays connections until ctx ends.
func (r *Relay) Serve(ctx context.Context) {
	var group conc.WaitGroup
	defer group.Wait()
	for listener, to := range r.direct {
		group.Go(func() { accept(ctx, listener, func(conn net.Conn) { r.tunnel(ctx, conn, to) }) })
	}
	accept(ctx, r.proxy, func(conn net.Conn) { r.route(ctx, conn) })
}

func accept(ctx context.Context, listener net.Listener, handle func(net.Conn)) {
	var group conc.WaitGroup
	defer group.Wait()
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for ctx.Err() == nil {
		conn, err := listener.Accept()
		if err != nil {
			time.Sleep(10 * time.Millisecond) // Out of descriptors, for now.
			continue
		}
		group.Go(func() {
			defer closeWith(ctx, conn)()
			handle(conn)
		})
	}
}

// route serves a request for one of the sandbox's own ports, and passes any other to the runner as it came.
func (r *Relay) route(ctx context.Context, conn net.Conn) {
	recorded := &recordingConn{Conn: conn, record: new(bytes.Buffer)}
	request, err := readRequest(recorded)
	if err != nil {
		return
	}
	alreadyRead := recorded.record
	recorded.record = nil
	if to := request.target; isLoopback(to.host) && !r.config.Allow.Allows(to.host, to.port) {
		if local, err := r.config.Local(ctx, to.port); err == nil {
			defer closeWith(ctx, local)()
			request.carryOut(local)
			return
		}
	}
	runner, err := r.config.Runner(ctx)
	if err != nil {
		request.answer(http.StatusBadGateway, request.unreachable(err.Error()))
		return
	}
	defer closeWith(ctx, runner)()
	splice(bufferedConn{conn, bufio.NewReader(io.MultiReader(alreadyRead, conn))}, runner)
}

// tunnel asks the runner for a connection on behalf of a client that knows of no proxy.
func (r *Relay) tunnel(ctx context.Context, conn net.Conn, to target) {
	stream, err := r.config.Runner(ctx)
	if err != nil {
		return
	}
	defer closeWith(ctx, stream)()
	runner := bufferedConn{stream, bufio.NewReader(stream)}
	_, _ = fmt.Fprintf(runner, "CONNECT %s HTTP/1.1\r\n\r\n", to) // A failure shows in the read.
	response, err := http.ReadResponse(runner.reader, nil)        //nolint:bodyclose // Its body is the tunnel.
	if err != nil {
		return
	}
	if response.StatusCode == http.StatusOK {
		splice(conn, runner)
		return
	}
	// The client most likely speaks HTTP, and takes an answer only once it has asked.
	refused := request{client: bufferedConn{conn, bufio.NewReader(conn)}}
	_ = conn.SetReadDeadline(time.Now().Add(lingerTimeout))
	_, _ = refused.client.reader.Peek(1)
	_, why, _ := strings.Cut(response.Status, " ")
	refused.answer(response.StatusCode, why)
}

// recordingConn keeps what is read, while it has a record.
type recordingConn struct {
	net.Conn
	record *bytes.Buffer
}

func (c *recordingConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.record != nil {
		c.record.Write(p[:n])
	}
	return n, err
}

func (c *recordingConn) CloseWrite() error {
	closeWrite(c.Conn)
	return nil
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

func dialLocal(ctx context.Context, port uint16) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", target{"localhost", port}.String())
}

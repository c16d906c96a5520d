package mcpserver

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// patientTransport holds the end of its input back until every request has its answer, so that a
// script can pipe requests in. The SDK alone would drop them.
type patientTransport struct{ mcp.Transport }

func (t patientTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	c := &patientConn{Connection: conn, unanswered: map[jsonrpc.ID]bool{}}
	c.changed.L = &c.mu
	return c, nil
}

type patientConn struct {
	mcp.Connection

	mu         sync.Mutex
	changed    sync.Cond
	unanswered map[jsonrpc.ID]bool // guarded by mu
}

func (c *patientConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	// A subscription is answered only when it ends.
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		c.unanswered[request.ID] = true
	}
	for errors.Is(err, io.EOF) && len(c.unanswered) > 0 {
		c.changed.Wait()
	}
	return message, err
}

func (c *patientConn) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		defer c.settle(func() { delete(c.unanswered, response.ID) })
	}
	return c.Connection.Write(ctx, message)
}

func (c *patientConn) Close() error {
	c.settle(func() { clear(c.unanswered) })
	return c.Connection.Close()
}

func (c *patientConn) settle(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	c.changed.Broadcast()
}

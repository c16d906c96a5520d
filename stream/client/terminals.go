package client

import (
	"context"
	"encoding/json/v2"
	"net/http"
	"net/url"

	"github.com/coder/websocket"

	"github.com/runwall/runwall/schemas"
)

func insidePath(workspace, what string) string {
	return workspacePath(workspace) + "/" + what
}

// OpenTerminal starts a terminal in a running workspace. It is a run, and StopRun closes it.
func (c *Client) OpenTerminal(ctx context.Context, workspace string, request schemas.TerminalRequest) (schemas.Run, error) {
	return send[schemas.Run](ctx, c, http.MethodPost, insidePath(workspace, "terminals"), request)
}

// Terminals returns the caller's open terminals in a workspace, the oldest first.
func (c *Client) Terminals(ctx context.Context, workspace string) ([]schemas.Run, error) {
	return get[[]schemas.Run](ctx, c, insidePath(workspace, "terminals"), nil)
}

// Terminal is one connection to a terminal. One goroutine may Receive while others Send.
type Terminal struct{ ws *websocket.Conn }

// AttachTerminal connects to one of the caller's terminals, whose output then comes from after a cursor.
func (c *Client) AttachTerminal(ctx context.Context, id schemas.RunID, after schemas.Cursor) (*Terminal, error) {
	ws, err := c.dial(ctx, runPath(id)+"/terminal", url.Values{"after": {after.String()}})
	if err != nil {
		return nil, err
	}
	return &Terminal{ws}, nil
}

// Send types keys, or resizes the terminal.
func (t *Terminal) Send(ctx context.Context, input schemas.TerminalInput) error {
	message, err := json.Marshal(input)
	if err != nil {
		return err
	}
	return t.ws.Write(ctx, websocket.MessageText, message)
}

// Receive returns the next output. The server's refusal to go on is the error.
func (t *Terminal) Receive(ctx context.Context) (output schemas.TerminalOutput, _ error) {
	_, message, err := t.ws.Read(ctx)
	if err == nil {
		err = json.Unmarshal(message, &output)
	}
	if output.Problem != nil {
		err = output.Problem
	}
	return output, err
}

// Close leaves the terminal running.
func (t *Terminal) Close() error { return t.ws.CloseNow() }

func (c *Client) dial(ctx context.Context, path string, query url.Values) (*websocket.Conn, error) {
	options := websocket.DialOptions{HTTPClient: c.http, HTTPHeader: http.Header{"Authorization": {"Bearer " + c.token}}}
	ws, resp, err := websocket.Dial(ctx, c.endpoint(path, query), &options) //nolint:bodyclose // Dial closes it.
	switch {
	case err == nil:
		ws.SetReadLimit(maxMessage)
		return ws, nil
	case resp != nil && resp.StatusCode >= http.StatusMultipleChoices:
		return nil, readProblem(resp)
	}
	return nil, c.unreachable(err)
}

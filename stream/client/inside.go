package client

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"

	"github.com/coder/websocket"

	"github.com/runwall/runwall/schemas"
)

// Files lists a folder of a running workspace, depth levels down. A path is relative to /work, or absolute.
func (c *Client) Files(ctx context.Context, workspace, path string, depth int) (schemas.FileList, error) {
	return get[schemas.FileList](ctx, c, insidePath(workspace, "files"), url.Values{"path": {path}, "depth": {strconv.Itoa(depth)}})
}

func fileRequest(method, workspace, path string, body io.Reader) request {
	return request{method: method, path: insidePath(workspace, "file"), query: url.Values{"path": {path}}, body: body}
}

// ReadFile opens a file of a running workspace.
func (c *Client) ReadFile(ctx context.Context, workspace, path string) (io.ReadCloser, error) {
	return c.open(ctx, fileRequest(http.MethodGet, workspace, path, nil))
}

// WriteFile replaces a file of a running workspace, or makes it with its folders.
func (c *Client) WriteFile(ctx context.Context, workspace, path string, content io.Reader) (file schemas.File, err error) {
	err = c.do(ctx, fileRequest(http.MethodPut, workspace, path, content), &file)
	return file, err
}

// RemoveFile deletes a file of a running workspace, or a folder with all that is in it.
func (c *Client) RemoveFile(ctx context.Context, workspace, path string) error {
	return c.do(ctx, fileRequest(http.MethodDelete, workspace, path, nil), nil)
}

// Ports returns the ports of a running workspace that are listened on or exposed.
func (c *Client) Ports(ctx context.Context, workspace string) ([]schemas.Port, error) {
	return get[[]schemas.Port](ctx, c, insidePath(workspace, "ports"), nil)
}

func portPath(workspace string, port uint16) string {
	return insidePath(workspace, "ports/"+strconv.Itoa(int(port)))
}

// Expose gives a port a link, or changes whether the one that it has is public.
func (c *Client) Expose(ctx context.Context, workspace string, port uint16, request schemas.ExposeRequest) (schemas.Port, error) {
	return send[schemas.Port](ctx, c, http.MethodPut, portPath(workspace, port), request)
}

// Unexpose removes a port's link.
func (c *Client) Unexpose(ctx context.Context, workspace string, port uint16) error {
	return c.do(ctx, request{method: http.MethodDelete, path: portPath(workspace, port)}, nil)
}

// StartDesktop returns once a workspace's desktop runs.
func (c *Client) StartDesktop(ctx context.Context, workspace string) (schemas.Desktop, error) {
	return send[schemas.Desktop](ctx, c, http.MethodPost, insidePath(workspace, "desktop"), nil)
}

// DialDesktop returns a VNC connection to a workspace's desktop, which lasts no longer than ctx.
func (c *Client) DialDesktop(ctx context.Context, workspace string) (net.Conn, error) {
	ws, err := c.dial(ctx, insidePath(workspace, "desktop"), nil)
	if err != nil {
		return nil, err
	}
	return websocket.NetConn(ctx, ws, websocket.MessageBinary), nil
}

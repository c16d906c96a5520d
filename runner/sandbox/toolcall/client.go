// Package toolcall asks the runner for tool runs, from inside a sandbox.
package toolcall

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/runwall/runwall/runner/sandbox/internal/wire"
	"github.com/runwall/runwall/schemas"
)

const retryPause = 200 * time.Millisecond

// Result is the answer to a call. Refusal says why nothing ran. Otherwise Run is the tool's run,
// and Ending is how it ended: nil for a tool that goes on in the background.
type Result = wire.Result

// Client reaches the runner through the sandbox's guest. The zero Client is ready, and safe for
// concurrent use. While the runner is away its calls wait, and go on when it is back.
type Client struct{}

// List returns the tools that this run may call.
func (Client) List(ctx context.Context) (tools []schemas.ToolInfo, err error) {
	err = converse(ctx, func(conn *wire.Conn) error {
		if err := conn.Send(wire.KindList, nil); err != nil {
			return err
		}
		return conn.Expect(wire.KindList, wire.MaxPayload, &tools)
	})
	return tools, err
}

// Run calls a tool once, however often the runner restarts, and copies each byte of its output
// once. A request without an id gets one. Cancelling ctx stops a tool that is not in the background.
func (Client) Run(ctx context.Context, request schemas.ToolRequest, stdout, stderr io.Writer) (result Result, err error) {
	if request.ID == "" {
		request.ID = rand.Text()
	}
	call := wire.Call{Request: request}
	sinks := map[schemas.Stream]*sink{schemas.StreamStdout: {to: stdout}, schemas.StreamStderr: {to: stderr}}
	err = converse(ctx, func(conn *wire.Conn) error {
		err := conn.Send(wire.KindCall, call)
		for err == nil {
			var frame wire.Frame
			if frame, err = conn.Receive(wire.MaxPayload); err != nil {
				break
			}
			switch frame.Kind {
			case wire.KindAccepted:
				err = frame.Decode(&call.Run)
			case wire.KindOutput:
				var out wire.Output
				if out, err = frame.Output(); err == nil {
					err = sinks[out.Stream].write(out)
				}
			case wire.KindResult:
				return frame.Decode(&result)
			}
		}
		return err
	})
	return result, err
}

var errSink = errors.New("pass on the tool's output")

// sink drops the output that a repeated call brings again.
type sink struct {
	to      io.Writer
	written int64
}

func (s *sink) write(out wire.Output) error {
	seen := min(max(s.written-out.Offset, 0), int64(len(out.Data)))
	n, err := s.to.Write(out.Data[seen:])
	s.written += int64(n)
	if err != nil {
		return fmt.Errorf("%w: %w", errSink, err)
	}
	return nil
}

// converse repeats talk, each time on a new connection, for as long as it is the connection that fails.
func converse(ctx context.Context, talk func(*wire.Conn) error) error {
	for {
		conn, err := dialGuest(ctx)
		if err != nil {
			return fmt.Errorf("tools can be called only from inside a Runwall sandbox: %w", err)
		}
		release := context.AfterFunc(ctx, func() { conn.Close() })
		err = talk(wire.NewConn(conn))
		release()
		conn.Close()
		if err == nil || errors.Is(err, wire.ErrProtocol) || errors.Is(err, errSink) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(retryPause):
		}
	}
}

//go:build linux

package gvisor

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/runwall/runwall/runner/sandbox/internal/socket"
	"github.com/runwall/runwall/runner/sandbox/internal/wire"
	"github.com/runwall/runwall/runner/sandbox/trace"
)

func (s *Sandbox) controlDir() string { return s.Path(sharedDir, filepath.Base(wire.ControlDir)) }

func (s *Sandbox) listen() (err error) {
	if s.listener, err = socket.Listen("unix", s.controlDir(), wire.SocketName); err != nil {
		return err
	}
	s.tap, err = trace.Listen(s.dir)
	return err
}

// Accept waits for the guest's next connection. It fails when ctx ends, and once Wait has seen the sandbox die.
func (s *Sandbox) Accept(ctx context.Context) (net.Conn, error) {
	if s.listener == nil {
		return nil, net.ErrClosed
	}
	return Accept(ctx, s.listener)
}

// Accept waits for a guest's next connection, or until ctx ends.
func Accept(ctx context.Context, listener *net.UnixListener) (net.Conn, error) {
	_ = listener.SetDeadline(time.Time{})
	defer context.AfterFunc(ctx, func() { _ = listener.SetDeadline(time.Now()) })()
	return listener.Accept()
}

// ListenForSeat makes the socket for a further guest, in a folder of that name beside the first guest's socket.
func (s *Sandbox) ListenForSeat(name string) (*net.UnixListener, error) {
	dir := filepath.Join(s.controlDir(), name)
	if err := os.Mkdir(dir, 0o755); err != nil && !os.IsExist(err) {
		return nil, err
	}
	return socket.Listen("unix", dir, wire.SocketName)
}

// RemoveSeat removes that folder, which tells its guest to go.
func (s *Sandbox) RemoveSeat(name string) error {
	return os.RemoveAll(filepath.Join(s.controlDir(), name))
}

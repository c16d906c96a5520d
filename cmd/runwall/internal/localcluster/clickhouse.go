//go:build linux

package localcluster

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"github.com/runwall/runwall/stream/clickhouse"
)

// history is the ClickHouse that ships with Runwall. It can have no password and listens only on a Unix
// socket, so a relay in front of it asks each client for its certificate.
type history struct {
	dir, libexec string
	child        atomic.Pointer[clickhouse.Child]
}

// addClickHouse returns its DSN. The relay lasts until ctx ends.
func (c *Cluster) addClickHouse(ctx context.Context) (string, error) {
	config, err := c.mutualTLS()
	if err != nil {
		return "", err
	}
	listener, err := tls.Listen("tcp", c.ports.address(), config)
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	h := &history{dir: c.Path("clickhouse"), libexec: filepath.Join(filepath.Dir(c.Runwall), "libexec")}
	c.Members = append(c.Members, h)
	c.fronts.Go(func() { relay(ctx, listener, h.dial) })
	return "clickhouse://" + listener.Addr().String() + "/runwall?secure=true", nil
}

func (h *history) dial(ctx context.Context) (net.Conn, error) {
	child := h.child.Load()
	if child == nil {
		return nil, errors.New("ClickHouse is down")
	}
	return child.Options().DialContext(ctx, "")
}

func (h *history) Name() string { return "clickhouse" }

func (h *history) Start(ctx context.Context) error {
	child, err := clickhouse.Start(ctx, h.dir, h.libexec, slog.New(slog.DiscardHandler))
	h.child.Store(child)
	return err
}

func (h *history) Kill() {
	if child := h.child.Load(); child != nil {
		_ = syscall.Kill(child.PID(), syscall.SIGKILL)
	}
	h.Stop()
}

func (h *history) Stop() {
	if child := h.child.Swap(nil); child != nil {
		_ = child.Close()
	}
}

//go:build linux

package gvisor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/runwall/runwall/runner/sandbox/internal/wire"
	"github.com/runwall/runwall/schemas"
)

// layerAnnotation names, to runsc, the archive that a sandbox's own layer starts from.
const layerAnnotation = "dev.gvisor.tar.rootfs.upper"

// Identity returns the sandbox's id.
func (s *Sandbox) Identity() string { return s.ID }

// ExportLayer writes what a running sandbox has changed in its root, for a later Spec.Layer. Sparse files
// could make that any length, so it fails beyond most bytes.
func (r *Runtime) ExportLayer(ctx context.Context, s *Sandbox, to io.Writer, most schemas.ByteSize) error {
	layer, written, err := os.Pipe()
	if err != nil {
		return err
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, Runsc(r.libexec), s.marker(), "tar", "rootfs-upper", "--file=/proc/self/fd/3", s.name)
	cmd.Env, cmd.ExtraFiles, cmd.Stderr = []string{}, []*os.File{written}, &complaint
	if err := errors.Join(cmd.Start(), written.Close()); err != nil {
		return errors.Join(err, layer.Close())
	}
	defer context.AfterFunc(ctx, func() { layer.Close() })()
	size, copyErr := io.Copy(to, io.LimitReader(layer, int64(most)))
	layer.Close()
	switch err = cmd.Wait(); {
	case size == int64(most):
		return fmt.Errorf("the files in its root are longer than %s", most)
	case copyErr == nil && err != nil:
		return fmt.Errorf("read the sandbox's root (%w): %.500s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	return copyErr
}

// ListenForSeat makes the socket for a further guest, in a folder of that name beside the first guest's socket.
func (s *Sandbox) ListenForSeat(name string) (*net.UnixListener, error) {
	dir := filepath.Join(s.controlDir(), name)
	if err := os.Mkdir(dir, 0o755); err != nil && !os.IsExist(err) {
		return nil, err
	}
	return listenIn(dir)
}

// RemoveSeat removes that folder, which tells its guest to go.
func (s *Sandbox) RemoveSeat(name string) error {
	return os.RemoveAll(filepath.Join(s.controlDir(), name))
}

func listenIn(folder string) (*net.UnixListener, error) {
	dir, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	// A socket's address holds about 100 bytes, so it is named by way of its folder's descriptor.
	path := fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), wire.SocketName)
	_ = os.Remove(path) // an earlier runner's, if there is one
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, fmt.Errorf("listen for the guest: %w", err)
	}
	listener.SetUnlinkOnClose(false)
	return listener, nil
}

// Memory returns what a sandbox has now, less files that the host merely caches for it. Without cgroups it is 0.
func (s *Sandbox) Memory() schemas.ByteSize {
	c, all, cached := s.cgroup, "memory.usage_in_bytes", "total_inactive_file "
	if c.unified() {
		all, cached = "memory.current", "inactive_file "
	}
	return schemas.ByteSize(figure(c.read(all), "") - figure(c.read("memory.stat"), cached))
}

// figure returns the number on the first line of a text that begins with prefix, or 0.
func figure(text, prefix string) int64 {
	for line := range strings.Lines(text) {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			n, _ := strconv.ParseInt(strings.TrimSpace(rest), 10, 64)
			return n
		}
	}
	return 0
}

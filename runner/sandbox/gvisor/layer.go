//go:build linux

package gvisor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/runwall/runwall/schemas"
)

// layerAnnotation names, to runsc, the archive that a sandbox's own layer starts from.
const layerAnnotation = "dev.gvisor.tar.rootfs.upper"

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

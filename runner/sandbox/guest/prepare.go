//go:build linux

package guest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/runwall/runwall/runner/sandbox/internal/wire"
)

// hideControlDir opens the folder of the runner's socket and covers it, so that only this process has a way to it.
func hideControlDir() (*os.File, error) {
	dir, err := os.Open(wire.ControlDir)
	if err != nil {
		return nil, fmt.Errorf("only a runner starts this, as the first process of a sandbox: %w", err)
	}
	if err := unix.Mount("tmpfs", wire.ControlDir, "tmpfs", unix.MS_RDONLY, "mode=0"); err != nil {
		dir.Close()
		return nil, fmt.Errorf("cover %s: %w", wire.ControlDir, err)
	}
	return dir, nil
}

// prepare does what needs no command.
func prepare(rootless bool) error {
	// gVisor puts a tmpfs on an empty /tmp. Beneath it is the root's layer, which counts as disk, not as memory.
	if err := unix.Unmount("/tmp", 0); err != nil && !errors.Is(err, unix.EINVAL) {
		return fmt.Errorf("uncover /tmp: %w", err)
	}
	if err := unix.Chmod("/tmp", 0o1777); err != nil {
		return fmt.Errorf("open /tmp to all: %w", err)
	}
	if !rootless {
		return os.Chown(wire.HomeDir, wire.UserID, wire.UserID)
	}
	return shield()
}

// shield keeps a command that is this same user underneath, as it is without root, from signalling this process and from reading it.
func shield() error {
	signal.Notify(make(chan os.Signal, 1))
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

// mountAll puts the run's mounts where it asked for them. Done from in here, that makes their mount
// points in the sandbox's own layer, not in an image that other runs share.
func (g *guest) mountAll(destinations []string) error {
	for i, destination := range destinations {
		source := filepath.Join(wire.MountsDir, strconv.Itoa(i))
		info, err := os.Stat(source)
		if err == nil {
			err = g.makeMountPoint(destination, info.IsDir())
		}
		if err == nil {
			err = unix.Mount(source, destination, "", unix.MS_BIND, "")
		}
		if err != nil {
			return fmt.Errorf("mount at %s: %w", destination, err)
		}
	}
	return nil
}

func (g *guest) makeMountPoint(path string, dir bool) error {
	_, err := os.Stat(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := g.makeMountPoint(filepath.Dir(path), true); err != nil {
		return err
	}
	if dir {
		err = os.Mkdir(path, 0o755)
	} else {
		err = unix.Mknod(path, unix.S_IFREG|0o644, 0)
	}
	if err != nil || g.rootless {
		return err
	}
	return os.Lchown(path, wire.UserID, wire.UserID)
}

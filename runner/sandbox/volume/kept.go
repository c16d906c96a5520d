//go:build linux

package volume

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/runwall/runwall/schemas"
)

// Files is the host's path of the folder that holds Work and Home.
func (v *Volume) Files() string { return v.files() }

// Reopen makes a volume usable that may have been there since before the machine restarted.
// It returns fs.ErrNotExist for one that is gone.
func (v *Volume) Reopen(ctx context.Context) error {
	if _, err := os.Stat(v.Work()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	image, err := os.OpenFile(filepath.Join(v.dir, "disk"), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer image.Close()
	// It has no journal. The status says what was mended; whether that was enough, the mount shows.
	_ = exec.CommandContext(ctx, filepath.Join(filepath.Dir(findMkfs()), "e2fsck"), "-y", image.Name()).Run()
	if err := mountImage(image, v.files()); err != nil {
		return fmt.Errorf("open the volume again: %w", err)
	}
	return nil
}

// Used returns how much a volume holds. That is known only where its size is enforced.
func (s *Store) Used(v *Volume) (_ schemas.ByteSize, known bool) {
	var stat unix.Statfs_t
	if s.Unlimited != nil || unix.Statfs(v.files(), &stat) != nil {
		return 0, false
	}
	return schemas.ByteSize(stat.Blocks-stat.Bfree) * schemas.ByteSize(stat.Bsize), true
}

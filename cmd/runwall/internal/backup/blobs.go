//go:build linux

package backup

import (
	"errors"
	"io/fs"
	"os"
	"strings"
)

const blobsDir = "blobs"

// holdBlobs links each large file into the staging folder, where its deletion cannot reach it. A blob is only ever
// replaced whole, so a link is as good as a copy.
func (s *Source) holdBlobs() error {
	return fs.WalkDir(os.DirFS(s.Dir.Path()), blobsDir, func(name string, entry fs.DirEntry, err error) error {
		switch held := s.Dir.Path(stagingDir, filesDir, name); {
		case err != nil:
		case entry.IsDir():
			err = os.MkdirAll(held, 0o700)
		case entry.Type().IsRegular() && !strings.HasSuffix(name, ".tmp"): // which is still being written
			err = hold(s.Dir.Path(name), held)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// hold makes do with a symbolic link where the blobs have a file system of their own.
func hold(blob, held string) error {
	draft := held + ".tmp"
	err := os.Link(blob, draft)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		err = os.Symlink(blob, draft)
	}
	if err != nil {
		return err
	}
	defer os.Remove(draft) // A rename onto a link of the same file leaves both.
	return os.Rename(draft, held)
}

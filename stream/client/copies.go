package client

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"github.com/sourcegraph/conc"

	"github.com/runwall/runwall/schemas"
)

// StageCopy sends a folder to the server, and returns the id that a RunSpec's Copy takes. Links are
// sent as links. Sockets, pipes, devices and a server's data directory are left out.
func (c *Client) StageCopy(ctx context.Context, dir string) (id string, _ error) {
	entries, err := listFolder(dir)
	if err != nil {
		return "", fmt.Errorf("copy %s: %w", dir, err)
	}
	archive, sink := io.Pipe()
	var packer conc.WaitGroup
	var packErr error
	packer.Go(func() {
		packErr = pack(sink, entries)
		sink.CloseWithError(packErr)
	})
	var staged schemas.Copy
	err = c.do(ctx, request{method: http.MethodPost, path: "/copies", header: http.Header{"Content-Type": {"application/x-tar"}}, body: archive}, &staged)
	_ = archive.Close()
	packer.Wait()
	if packErr != nil && !errors.Is(packErr, io.ErrClosedPipe) {
		return "", fmt.Errorf("copy %s: %w", dir, packErr)
	}
	return staged.ID, err
}

type folderEntry struct {
	path   string
	header *tar.Header
}

// listFolder refuses a folder that is too large before any of it is sent.
func listFolder(dir string) (entries []folderEntry, _ error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	var size schemas.ByteSize
	err = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		switch root, data := path == dir, info.IsDir() && isDataDirectory(path); {
		case root && !info.IsDir():
			return errors.New("it is not a folder")
		case root && data:
			return errors.New("it is a Runwall data directory, whose keys no sandbox may have")
		case root:
			return nil
		case data:
			return filepath.SkipDir
		}
		header := &tar.Header{Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
		if header.Name, err = filepath.Rel(dir, path); err != nil {
			return err
		}
		switch info.Mode().Type() {
		case fs.ModeDir:
			header.Typeflag = tar.TypeDir
		case fs.ModeSymlink:
			header.Typeflag = tar.TypeSymlink
			header.Linkname, err = os.Readlink(path)
		case 0:
			header.Typeflag, header.Size = tar.TypeReg, info.Size()
		default:
			return nil
		}
		entries, size = append(entries, folderEntry{path, header}), size+schemas.ByteSize(header.Size)
		if len(entries) > schemas.MaxCopyEntries || size > schemas.MaxCopySize {
			return fmt.Errorf("a copy may have %d files, of %s in all; mount a larger folder with --mount", schemas.MaxCopyEntries, schemas.MaxCopySize)
		}
		return err
	})
	return entries, err
}

// isDataDirectory recognizes the folder of `runwall serve --data`, which holds the owner's token and the key to all secrets.
func isDataDirectory(dir string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	return has("format") && has("lock") && (has("owner.token") || has("secrets.key") || has("runner"))
}

func pack(out io.Writer, entries []folderEntry) error {
	buffered := bufio.NewWriterSize(out, 256<<10)
	archive := tar.NewWriter(buffered)
	for _, entry := range entries {
		if err := archive.WriteHeader(entry.header); err != nil {
			return err
		}
		if entry.header.Typeflag == tar.TypeReg {
			if err := packFile(archive, entry); err != nil {
				return err
			}
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

// packFile sends as much of a growing file as there was when it was listed.
func packFile(out io.Writer, entry folderEntry) error {
	file, err := os.Open(entry.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err = io.CopyN(out, file, entry.header.Size); errors.Is(err, io.EOF) {
		return fmt.Errorf("%s shrank while it was being copied: try again", entry.path)
	}
	return err
}

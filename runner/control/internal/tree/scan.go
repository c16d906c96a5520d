package tree

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/runwall/runwall/schemas"
)

// maxScanSize bounds what Scan reads. A sparse file can be far larger than its disk.
const maxScanSize = 10 * schemas.MaxCopySize

// Scan describes a folder that nothing is changing. It leaves out sockets, pipes and devices. A folder
// that its owner may not read or enter is opened up, and stays so.
func Scan(ctx context.Context, root *os.Root) (Tree, error) {
	s := scanner{root: root, tree: Tree{}}
	return s.tree, s.folder(ctx, ".")
}

type scanner struct {
	root  *os.Root
	tree  Tree
	tally Tally
}

func (s *scanner) folder(ctx context.Context, dir string) error {
	file, err := s.root.Open(dir)
	if err != nil {
		return err
	}
	names, err := file.Readdirnames(schemas.MaxCopyEntries + 1)
	_ = file.Close()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	for _, base := range names {
		if dir == "." && base == "lost+found" {
			continue // It belongs to the file system that bounds the folder's size.
		}
		if err := s.entry(ctx, path.Join(dir, base)); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) entry(ctx context.Context, name string) error {
	info, err := s.root.Lstat(name)
	if err != nil {
		return err
	}
	if err := errors.Join(ctx.Err(), checkPath(name), s.tally.add(name, info.Size(), maxScanSize)); err != nil {
		return err
	}
	mode := info.Mode().Perm()
	switch info.Mode().Type() {
	case fs.ModeDir:
		s.tree[name] = Node{Kind: Folder, Mode: mode}
		if mode&0o500 != 0o500 {
			if err := s.root.Chmod(name, mode|0o500); err != nil {
				return err
			}
		}
		return s.folder(ctx, name)
	case fs.ModeSymlink:
		target, err := s.root.Readlink(name)
		sum := sha256.Sum256([]byte(target))
		s.tree[name] = Node{Kind: Link, Digest: hex.EncodeToString(sum[:])}
		return err
	case 0:
		digest, err := digestFile(s.root, name, info)
		s.tree[name] = Node{Kind: File, Mode: mode, Digest: digest}
		return err
	}
	return nil
}

func digestFile(root *os.Root, name string, info fs.FileInfo) (string, error) {
	file, err := openFile(root, name, info.Mode().Perm())
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if strings.HasSuffix("/"+name, "/.git/index") && info.Size() <= int64(maxGitIndex) {
		index, err := io.ReadAll(file)
		if err != nil {
			return "", err
		}
		hash.Write(stagedIn(index))
	} else if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// openFile also opens a file that its owner may not read.
func openFile(root *os.Root, name string, mode fs.FileMode) (*os.File, error) {
	if mode&0o400 != 0 {
		return root.Open(name)
	}
	if err := root.Chmod(name, mode|0o400); err != nil {
		return nil, err
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	if err := file.Chmod(mode); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Pack writes the named files and links of a scanned folder as an archive.
func Pack(out io.Writer, root *os.Root, names []string) error {
	archive := tar.NewWriter(out)
	var tally Tally
	for _, name := range names {
		info, err := root.Lstat(name)
		if err != nil {
			return err
		}
		if err := tally.add(name, info.Size(), schemas.MaxCopySize); err != nil {
			return err
		}
		if err := packEntry(archive, root, name, info); err != nil {
			return err
		}
	}
	return archive.Close()
}

func packEntry(archive *tar.Writer, root *os.Root, name string, info fs.FileInfo) (err error) {
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
	if info.Mode().Type() == fs.ModeSymlink {
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = root.Readlink(name); err != nil {
			return err
		}
		return archive.WriteHeader(header)
	}
	file, err := openFile(root, name, info.Mode().Perm())
	if err != nil {
		return err
	}
	defer file.Close()
	header.Typeflag, header.Size = tar.TypeReg, info.Size()
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

//go:build linux

package pack

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
)

// holeSize is the length of the runs of zeros that are left unwritten, so that a sparse file stays so.
const holeSize = 64 << 10

// Owner is whom unpacked files are given to.
type Owner struct{ UID, GID int }

// Read copies the archive of the root's layer to layer, and unpacks the files under dir, unless that is "".
func Read(in io.Reader, layer io.Writer, dir string, owner Owner) error {
	archive := tar.NewReader(in)
	header, err := archive.Next()
	if err != nil {
		return err
	}
	if found := header.PAXRecords[formatKey]; found != format {
		return fmt.Errorf("it has the format %.20q, and this version of Runwall reads %s: upgrade", found, format)
	}
	if _, err := io.Copy(layer, archive); err != nil || dir == "" {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	u := unpacker{root: root, owner: owner, block: make([]byte, holeSize), hole: make([]byte, holeSize)}
	for header, err = archive.Next(); err == nil; header, err = archive.Next() {
		if err := u.entry(header, archive); err != nil {
			return err
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	// Last, since filling a folder changes its time, and its mode may forbid that.
	for _, folder := range slices.Backward(u.folders) {
		if err := u.finish(folder); err != nil {
			return err
		}
	}
	return nil
}

type unpacker struct {
	root        *os.Root
	owner       Owner
	folders     []*tar.Header
	block, hole []byte
}

func (u *unpacker) entry(header *tar.Header, content io.Reader) (err error) {
	header.Name = strings.TrimPrefix(header.Name, filesDir)
	switch header.Typeflag {
	case tar.TypeDir:
		if err = u.root.Mkdir(header.Name, 0o700); errors.Is(err, fs.ErrExist) {
			err = nil
		}
		u.folders = append(u.folders, header)
	case tar.TypeSymlink:
		err = u.root.Symlink(header.Linkname, header.Name)
	case tar.TypeLink:
		err = u.root.Link(strings.TrimPrefix(header.Linkname, filesDir), header.Name)
	case tar.TypeReg:
		if err = u.file(header, content); err == nil {
			err = u.finish(header)
		}
	default:
		err = fmt.Errorf("%.200s is of the unknown kind %q", header.Name, header.Typeflag)
	}
	if err != nil {
		return err
	}
	return u.root.Lchown(header.Name, u.owner.UID, u.owner.GID)
}

func (u *unpacker) file(header *tar.Header, content io.Reader) error {
	file, err := u.root.OpenFile(header.Name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	for at := int64(0); at < header.Size && err == nil; at += holeSize {
		block := u.block[:min(holeSize, header.Size-at)]
		if _, err = io.ReadFull(content, block); err == nil && !bytes.Equal(block, u.hole) {
			_, err = file.WriteAt(block, at)
		}
	}
	return errors.Join(err, file.Truncate(header.Size), file.Close())
}

func (u *unpacker) finish(header *tar.Header) error {
	return errors.Join(u.root.Chtimes(header.Name, time.Time{}, header.ModTime), u.root.Chmod(header.Name, fs.FileMode(header.Mode).Perm()))
}

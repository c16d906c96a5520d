//go:build linux

// Package pack writes and reads the contents of a snapshot, as schemas/formats/workspaces.md describes
// them. The files that it reads and the archives that it is given are a sandbox's work, and not trusted.
package pack

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/runwall/runwall/schemas"
)

const (
	format = "1"
	// formatKey is a record of the first entry, which is layerName. The others lie under filesDir.
	formatKey = "RUNWALL.format"
	layerName = "layer.tar"
	filesDir  = "files/"
)

// packer walks files that may change as it goes.
type packer struct {
	out *tar.Writer
	// room is how many more bytes of files it takes. Sparse ones could hold any number.
	room, most schemas.ByteSize
	// linked names the first entry of each file that has several names, by its inode.
	linked map[uint64]string
}

// Write packs the archive of a root's layer, and the folders, files and links under dir, which may hold up to most bytes.
func Write(out io.Writer, layer *os.File, dir string, most schemas.ByteSize) error {
	p := &packer{out: tar.NewWriter(out), room: most, most: most, linked: map[uint64]string{}}
	info, err := layer.Stat()
	if err != nil {
		return err
	}
	if err := p.write(&tar.Header{Name: layerName, Mode: 0o600, Size: info.Size(), PAXRecords: map[string]string{formatKey: format}}, layer); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := p.folder(root, filesDir); err != nil {
		return err
	}
	return p.out.Close()
}

func (p *packer) folder(root *os.Root, prefix string) error {
	dir, err := root.Open(".")
	if err != nil {
		return err
	}
	names, err := dir.Readdirnames(0)
	err = errors.Join(err, dir.Close())
	for i := 0; i < len(names) && err == nil; i++ {
		if prefix+names[i] == filesDir+"lost+found" {
			continue
		}
		if err = p.entry(root, names[i], prefix+names[i]); errors.Is(err, fs.ErrNotExist) {
			err = nil // It was removed meanwhile.
		}
	}
	return err
}

func (p *packer) entry(root *os.Root, name, packedName string) error {
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	if len(packedName) > syscall.PathMax {
		return fmt.Errorf("the path %.100s… is longer than %d bytes", packedName[len(filesDir):], syscall.PathMax)
	}
	header := &tar.Header{Name: packedName, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
	switch info.Mode().Type() {
	case fs.ModeDir:
		inner, err := root.OpenRoot(name)
		if err != nil {
			return err
		}
		defer inner.Close()
		header.Typeflag = tar.TypeDir
		if err := p.out.WriteHeader(header); err != nil {
			return err
		}
		return p.folder(inner, packedName+"/")
	case fs.ModeSymlink:
		if header.Linkname, err = root.Readlink(name); err != nil {
			return err
		}
		header.Typeflag = tar.TypeSymlink
		return p.out.WriteHeader(header)
	case 0:
		return p.file(root, name, header)
	}
	return nil // A socket or a pipe means nothing without its process.
}

func (p *packer) file(root *os.Root, name string, header *tar.Header) error {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return fmt.Errorf("read %s: %w", path.Join("/", header.Name[len(filesDir):]), err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Nlink > 1 {
		if header.Linkname = p.linked[stat.Ino]; header.Linkname != "" {
			header.Typeflag = tar.TypeLink
			return p.out.WriteHeader(header)
		}
		p.linked[stat.Ino] = header.Name
	}
	if header.Size, p.room = info.Size(), p.room-schemas.ByteSize(info.Size()); p.room < 0 {
		return fmt.Errorf("with %s, the files are longer than the %s that a snapshot of this workspace may hold", path.Join("/", header.Name[len(filesDir):]), p.most)
	}
	return p.write(header, file)
}

// write fills up with zeros a file that has shrunk since its size was read.
func (p *packer) write(header *tar.Header, content io.Reader) error {
	if err := p.out.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.CopyN(p.out, io.MultiReader(content, zeros{}), header.Size)
	return err
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

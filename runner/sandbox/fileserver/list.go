package fileserver

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/runwall/runwall/schemas"
)

// folder is where relative paths begin.
type folder string

func (f folder) resolve(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(string(f), path)
}

// name undoes resolve, and reports whether the path lies in the folder.
func (f folder) name(path string) (_ string, inside bool) {
	if relative, err := filepath.Rel(string(f), path); err == nil && filepath.IsLocal(relative) {
		return relative, true
	}
	return path, false
}

// holds reports whether a path stays in the folder when its links are followed.
func (f folder) holds(path string) bool {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	_, inside := f.name(path)
	return inside
}

// list goes depth levels down, and never through a link.
func (f folder) list(dir string, depth int) (list schemas.FileList, _ error) {
	list.Path, _ = f.name(dir)
	return list, f.gather(&list, dir, depth)
}

func (f folder) gather(list *schemas.FileList, dir string, depth int) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if list.Truncated = len(list.Entries) == schemas.MaxFileEntries; list.Truncated {
			break
		}
		path := filepath.Join(dir, entry.Name())
		file, err := f.describe(path)
		if err != nil {
			continue // it has just been removed
		}
		if list.Entries = append(list.Entries, file); entry.IsDir() && depth > 1 {
			_ = f.gather(list, path, depth-1) // a folder that cannot be read is listed, and says why when it is opened
		}
	}
	return err
}

func (f folder) describe(path string) (schemas.File, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return schemas.File{}, err
	}
	name, _ := f.name(path)
	file := schemas.File{Name: readable(info.Name()), Path: readable(name), Type: schemas.FileOther}
	if target, err := os.Readlink(path); err == nil {
		file.Link = readable(target)
		if followed, err := os.Stat(path); err == nil {
			info = followed
		}
	}
	file.ModifiedAt, file.Version = info.ModTime().UTC(), version(info)
	if info.IsDir() {
		file.Type = schemas.FileDir
	} else if info.Mode().IsRegular() {
		file.Type, file.Size = schemas.FileRegular, schemas.ByteSize(info.Size())
	}
	return file, nil
}

func readable(name string) string { return strings.ToValidUTF8(name, "\ufffd") }

func version(info fs.FileInfo) string {
	return fmt.Sprintf(`"%x-%x"`, info.ModTime().UnixNano(), info.Size())
}

package apply

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
)

// carryOut does a plan that was just fitted. Each file is replaced whole or not at all.
func (p plan) carryOut(root *os.Root, from contents) error {
	for name, s := range p.Steps {
		if s.To != nil {
			continue
		}
		if err := checkParents(root, name.Name()); err != nil {
			return err
		}
		if err := root.Remove(name.Name()); err != nil {
			return err
		}
	}
	for _, name := range slices.Backward(sorted(p.Removed)) {
		_ = root.Remove(name.Name()) // One that holds something else stays.
	}
	for _, name := range sorted(p.Made) {
		if err := checkParents(root, name.Name()); err != nil {
			return err
		}
		if err := root.Mkdir(name.Name(), p.Made[name]|0o700); err != nil {
			return err
		}
	}
	for _, name := range sorted(p.Steps) {
		if s := p.Steps[name]; s.To != nil {
			if err := put(root, name.Name(), s, from); err != nil {
				return fmt.Errorf("write %s: %w", name, err)
			}
		}
	}
	return nil
}

// checkParents looks again, since a file system may take two names of a plan for one.
func checkParents(root *os.Root, name string) error {
	for _, dir := range parents(name) {
		if info, err := root.Lstat(dir); err != nil {
			return err
		} else if !info.IsDir() {
			return fmt.Errorf("%q is no longer a folder", dir)
		}
	}
	return nil
}

func put(root *os.Root, name string, s step, from contents) error {
	if err := checkParents(root, name); err != nil {
		return err
	}
	content, err := from.open(s.To.SHA256)
	if err != nil {
		return err
	}
	defer content.Close()
	draft := path.Join(path.Dir(name), ".runwall-"+rand.Text())
	if s.To.Link {
		err = writeLink(root, draft, content)
	} else {
		err = writeFile(root, draft, fs.FileMode(s.To.Mode).Perm(), content)
	}
	if err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft) // It may never have been made.
	}
	return err
}

func writeLink(root *os.Root, name string, content io.Reader) error {
	target, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	return root.Symlink(string(target), name)
}

func writeFile(root *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close())
}

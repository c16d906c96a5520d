package filetool

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/runwall/runwall/schemas"
)

// maxEdited bounds a file that edit takes into memory.
const maxEdited = 64 * schemas.MiB

func write(path string, given options, out *bufio.Writer) error {
	content, ok := given["content"]
	if !ok {
		return errors.New("content is required")
	}
	if err := replace(path, content); err != nil {
		return err
	}
	fmt.Fprintf(out, "Wrote %d bytes to %s.\n", len(content), path)
	return nil
}

func edit(path string, given options, out *bufio.Writer) error {
	before, after := given["old_string"], given["new_string"]
	if before == "" {
		return errors.New("old_string is empty; to make a file, use write_file")
	}
	if err := checkRegular(path); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Size() > int64(maxEdited) {
		return fmt.Errorf("%s is larger than %s, the most that can be edited", path, maxEdited)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text := string(content)
	// A model sees lines without their ends, so in a file with CRLF it means CRLF.
	if crlf := strings.Count(text, "\r\n"); crlf > 0 && (crlf == strings.Count(text, "\n") || !strings.Contains(text, before)) {
		toCRLF := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		before, after = toCRLF.Replace(before), toCRLF.Replace(after)
	}
	count := strings.Count(text, before)
	switch {
	case count == 0:
		return fmt.Errorf("old_string does not occur in %s; it must match exactly, white space included", path)
	case count > 1 && given["replace_all"] != "true":
		return fmt.Errorf("old_string occurs %d times in %s; add the lines around it, or set replace_all", count, path)
	}
	if err := replace(path, strings.ReplaceAll(text, before, after)); err != nil {
		return err
	}
	fmt.Fprintf(out, "Edited %s: %d replaced.\n", path, count)
	return nil
}

// replace writes beside the file and renames, so that a full disk or a stop leaves what was there.
// The file keeps its mode, and a link to it stays a link.
func replace(path, content string) error {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
		if err := checkRegular(path); err != nil {
			return err
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	} else if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".runwall-")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(content)
	if err := errors.Join(err, f.Chmod(mode), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// Package libexec finds the programs that ship with runwall: the server, runsc, the guest, and ClickHouse.
package libexec

import (
	"fmt"
	"os"
	"path/filepath"
)

const name = "libexec"

// Dir returns their folder: RUNWALL_LIBEXEC, else the libexec that the running program lies in or beside, wherever links to it lie.
func Dir() (string, error) {
	if dir := os.Getenv("RUNWALL_LIBEXEC"); dir != "" {
		return filepath.Abs(dir)
	}
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return "", fmt.Errorf("find the running program: %w", err)
	}
	if dir := filepath.Dir(program); filepath.Base(dir) == name {
		return dir, nil
	}
	return filepath.Join(filepath.Dir(program), name), nil
}

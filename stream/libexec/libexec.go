// Package libexec finds the programs that ship with runwall: runsc, the guest, and ClickHouse.
package libexec

import (
	"fmt"
	"os"
	"path/filepath"
)

// Dir returns their folder: RUNWALL_LIBEXEC, else libexec beside the running program, wherever links to it lie.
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
	return filepath.Join(filepath.Dir(program), "libexec"), nil
}

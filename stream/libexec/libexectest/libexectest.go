// Package libexectest gives tests the programs that `./task build` has made.
package libexectest

import (
	"os"
	"path/filepath"
	"testing"
)

// Checkout returns the top folder of the source tree.
func Checkout(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "Taskfile.yml")); err == nil {
			return dir
		}
	}
	t.Fatalf("the test runs outside the checkout: %v", err)
	return ""
}

// Dir returns bin/libexec. Without it the test fails. It lists the folder, so that `go test` keeps no result
// from before a program in it was built again.
func Dir(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(Checkout(t), "bin", "libexec")
	if _, err := os.ReadDir(dir); err != nil {
		t.Fatalf("run `./task build` first: %v", err)
	}
	return dir
}

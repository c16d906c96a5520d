//go:build linux

package gvisor

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/runwall/runwall/schemas"
	"github.com/runwall/runwall/stream/libexec/libexectest"
)

func openRuntime(t *testing.T, dir string) *Runtime {
	t.Helper()
	r, err := Open(libexectest.Dir(t), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

// A restored backup has the same ids and process ids as the server that is still running.
func TestCopiedFolderCannotTouchTheOriginalsSandbox(t *testing.T) {
	original := openRuntime(t, t.TempDir())
	s, err := original.Start(t.Context(), &Spec{Root: t.TempDir(), Limits: schemas.Limits{CPUs: 1, Memory: 256 * schemas.MiB, Disk: schemas.MiB}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Destroy() })
	copied := t.TempDir()
	pid, _ := os.ReadFile(s.Path(pidFile))
	if os.Mkdir(filepath.Join(copied, s.ID), 0o700) != nil || os.WriteFile(filepath.Join(copied, s.ID, pidFile), pid, 0o600) != nil {
		t.Fatal("cannot copy the sandbox's folder")
	}
	found, err := openRuntime(t, copied).Recover()
	if err != nil || len(found) != 1 || found[0].Alive() {
		t.Fatalf("got %v, %v; want one dead sandbox", found, err)
	}
	if err := found[0].Destroy(); err != nil || !s.Alive() {
		t.Errorf("destroying the copy gave %v; the original is alive: %t", err, s.Alive())
	}
	if err := s.Destroy(); err != nil || s.cgroup.exists() || len(processesWith(s.marker())) > 0 {
		t.Errorf("destroying the original gave %v, or left something", err)
	}
}

func TestASandboxKnowsWhatItStandsOn(t *testing.T) {
	r, root, bound := openRuntime(t, t.TempDir()), t.TempDir(), t.TempDir()
	s := r.sandbox(newID())
	if err := r.writeBundle(s, &Spec{Root: root, Binds: []Bind{{Source: bound, Destination: "/opt"}}}); err != nil {
		t.Fatal(err)
	}
	if got, err := s.Sources(); !slices.Contains(got, root) || !slices.Contains(got, bound) {
		t.Errorf("got %q, %v; want %s and %s among them", got, err, root, bound)
	}
}

//go:build linux

package images

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// unpacked applies layers, each of entries separated by spaces, to a tree that has a file beside it.
func unpacked(t *testing.T, prepare func(*tree), layers ...string) (_ *tree, err error) {
	dir := t.TempDir()
	check(os.WriteFile(filepath.Join(dir, "beside"), []byte("safe"), 0o600))
	made := must(newTree(filepath.Join(dir, "root")))
	t.Cleanup(made.close)
	prepare(made)
	for _, entries := range layers {
		if err == nil {
			err = made.applyLayer(t.Context(), bytes.NewReader(tarOf(strings.Fields(entries)...)))
		}
	}
	if len(must(os.ReadDir(dir))) != 2 || string(must(os.ReadFile(filepath.Join(dir, "beside")))) != "safe" {
		t.Errorf("%q reached outside the root", layers)
	}
	return made, err
}

func TestLayers(t *testing.T) {
	for want, layers := range map[string][]string{
		"a/new=2 b=1":          {"a/ a/old=1 a/d/deep=1 b=1", "a/new=2 a/.wh..wh..opq="},
		"keep=1":               {"a/b/c=1 keep=1", ".wh.a= .wh.never= no/.wh.such="},
		"a=file b/c=dir":       {"a/x=1 b=1", "a=file b/ b/c=dir"},
		"a=2 b=1":              {"a=1 b=>a", "a=2"},
		"lib->/usr usr/so=1":   {"usr/ lib->/usr", "lib/so=1"},
		"":                     {"dev/null!"},
		"abs=1 beside=2":       {"/abs=1 ../beside=2"},
		"beside=2 up->..":      {"up->.. up/beside=2"},
		"link=replaced":        {"link->../beside", "link=replaced"},
		"far->../..":           {"far->../..", "far/.wh.beside="},
		"a->b b/x=1 c=1 d->a/": {"b/x=1 a->b d->a/ c=>d/x"},
	} {
		for _, owned := range []bool{false, os.Geteuid() == 0} {
			made, err := unpacked(t, func(made *tree) { made.owned = owned }, layers...)
			if got := strings.Join(listing(made.root.Name()), " "); err != nil || got != want {
				t.Errorf("%q: got %q (%v), want %q", layers, got, err, want)
			}
		}
	}
}

func TestBadLayers(t *testing.T) {
	for layer, cause := range map[string]string{
		"a=>../beside":      "no such file",
		"a->b b->a a/x=1":   "too many levels",
		"a/.wh..=":          "names no file",
		"a=12345 b=123456":  "larger than 10B",
		"a/ b/ c/ d/ e/ f/": "more than 5 files",
	} {
		_, err := unpacked(t, func(made *tree) { made.maxSize, made.maxFiles = 10, 5 }, layer)
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", layer, err, cause)
		}
	}
}

func TestModesWithoutRoot(t *testing.T) {
	made, err := unpacked(t, func(made *tree) { made.owned = false }, "locked/ setuid=1")
	check(err)
	must(made.put(&tar.Header{Name: "home", Typeflag: tar.TypeDir, Mode: 0o700, Uid: agentID}, nil))
	for name, want := range map[string]fs.FileMode{"locked": fs.ModeDir | 0o755, "setuid": 0o755, "home": fs.ModeDir | 0o707} {
		if got := must(made.root.Stat(name)).Mode(); got != want {
			t.Errorf("%s has the mode %v, want %v", name, got, want)
		}
	}
}

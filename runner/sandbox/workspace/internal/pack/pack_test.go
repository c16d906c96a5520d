//go:build linux

package pack

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/runwall/runwall/schemas"
)

func me() Owner { return Owner{os.Geteuid(), os.Getegid()} }

// archive has a layer of the given format, and then empty entries.
func archive(t testing.TB, format string, entries ...tar.Header) []byte {
	t.Helper()
	var packed bytes.Buffer
	out := tar.NewWriter(&packed)
	for _, header := range append([]tar.Header{{Name: layerName, PAXRecords: map[string]string{formatKey: format}}}, entries...) {
		if err := out.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
	}
	if err := out.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestANewerFormatIsRefused(t *testing.T) {
	if err := Read(bytes.NewReader(archive(t, "2")), io.Discard, t.TempDir(), me()); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func TestOddNamesAndLinksComeBackAsTheyWere(t *testing.T) {
	from, to, name := t.TempDir(), t.TempDir(), "caf\xe9 \n"+strings.Repeat("n", 200)
	layer, err := os.Create(filepath.Join(t.TempDir(), "layer"))
	if err != nil || os.WriteFile(filepath.Join(from, name), []byte("text"), 0o640) != nil || os.Symlink("../..", filepath.Join(from, "up")) != nil {
		t.Fatal("cannot make the files")
	}
	defer layer.Close()
	var packed bytes.Buffer
	if err := Write(&packed, layer, from, schemas.KiB); err != nil {
		t.Fatal(err)
	}
	if err := Read(&packed, io.Discard, to, me()); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(filepath.Join(to, name))
	if target, _ := os.Readlink(filepath.Join(to, "up")); string(text) != "text" || target != "../.." {
		t.Errorf("got %q, and a link to %q", text, target)
	}
}

func FuzzReadWritesOnlyInItsFolder(f *testing.F) {
	f.Add(archive(f, format, tar.Header{Name: "files/../out"}))
	f.Add(archive(f, format, tar.Header{Name: "files/up", Typeflag: tar.TypeSymlink, Linkname: ".."}, tar.Header{Name: "files/up/out"}))
	f.Fuzz(func(t *testing.T, packed []byte) {
		outer := t.TempDir()
		inner := filepath.Join(outer, "inner")
		if err := os.Mkdir(inner, 0o700); err != nil {
			t.Fatal(err)
		}
		_ = Read(bytes.NewReader(packed), io.Discard, inner, me())
		if entries, _ := os.ReadDir(outer); len(entries) != 1 {
			t.Errorf("beside its folder there are now %v", entries)
		}
	})
}
